#include "compiler/idle.h"

#include "cache/file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LOWEST_PRIORITY = 19,
    /* As ioprio_set(2) gives them. */
    IO_OF_PROCESS = 1,
    IO_IDLE = 3 << 13,
    GROUP_TRIES = 20,
    GROUP_MICROSECONDS = 110000
};

/* Returns 0, or the error's number. */
static int set_own(const char *path, const char *value)
{
    const int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    const int result = kiln_file_write(fd, (const uint8_t *)value, strlen(value)) ? 0 : errno;
    close(fd);
    return result;
}

/*
 * With autogroups a priority counts only inside its session. The kernel takes one change of a
 * session's own in a tenth of a second, from all users together.
 */
void keep_priority_in_session(void)
{
    char priority[16];
    snprintf(priority, sizeof priority, "%d", getpriority(PRIO_PROCESS, 0));
    for (int tries = GROUP_TRIES; tries && set_own("/proc/self/autogroup", priority) == EAGAIN;
         tries--)
        usleep(GROUP_MICROSECONDS);
}

/* What the kernel refuses is left as it is: each of the others still helps. */
void become_idle(void)
{
    setpriority(PRIO_PROCESS, 0, LOWEST_PRIORITY);
    pthread_setschedparam(pthread_self(), SCHED_IDLE, &(struct sched_param){0});
    syscall(SYS_ioprio_set, IO_OF_PROCESS, 0, IO_IDLE);
    set_own("/proc/self/oom_score_adj", "1000");
    keep_priority_in_session();
}
