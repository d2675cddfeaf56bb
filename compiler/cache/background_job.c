#include "compiler/cache/background_job.h"

#include "cache/system.h"
#include "compiler/cache/background_finish.h"
#include "compiler/cache/control_group.h"
#include "compiler/cache/learn_requests.h"
#include "compiler/cache/watchdog.h"
#include "compiler/code_folder.h"
#include "compiler/folder.h"
#include "compiler/idle.h"
#include "compiler/memory.h"
#include "runtime/layer/learn/work_queue.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define JOB_NAME "kiln-learn"
#define MOST_MEMORY ((uint64_t)4 << 30)

enum {
    MEMORY_PART = 4, /* of the machine's, if that is less */
    SCRATCH_BYTES = 512 << 20,
    STEP_SECONDS = 600,
    MOST_STEP_SECONDS = 86400,
    LIFETIME_STEPS = 6,
    QUIET_SECONDS = 5,
    PATIENCE_SECONDS = 300,
    MOST_ZOMBIES = 64
};

static struct caps read_caps(const char *purpose, struct kiln_arena *arena)
{
    const uint64_t part = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize() / MEMORY_PART;
    uint64_t memory = part < MOST_MEMORY ? part : MOST_MEMORY, seconds = 0;
    kiln_local_parse_size(&memory, getenv("KILN_LEARN_MEMORY"));
    kiln_local_parse_size(&seconds, getenv("KILN_LEARN_SECONDS"));
    const unsigned step = !seconds                      ? STEP_SECONDS
                          : seconds < MOST_STEP_SECONDS ? (unsigned)seconds
                                                        : MOST_STEP_SECONDS;
    return (struct caps){memory,
                         SCRATCH_BYTES,
                         step,
                         LIFETIME_STEPS * step + PATIENCE_SECONDS,
                         control_groups_find("/proc/self", arena),
                         !strcmp(purpose, KILN_JOB_FOR_MACHINE)};
}

static uint64_t size_of(const char *path)
{
    struct kiln_file_info info;
    return kiln_system_lstat(&info, path) ? info.size : 0;
}

/*
 * A program's start is left in peace, and its launches come after its builds. So the work begins
 * once it has ended, or has asked for nothing for a while.
 */
static void await_program(const struct background_job *job, const char *queue)
{
    const pid_t process = learn_requests_last_process(&job->local, job->target);
    struct pollfd program = {(int)syscall(SYS_pidfd_open, process, 0), POLLIN, 0};
    if (program.fd < 0 && errno == ESRCH)
        return;
    uint64_t size = size_of(queue);
    for (unsigned waited = 0, quiet = 0;
         waited < PATIENCE_SECONDS && quiet < QUIET_SECONDS && !poll(&program, 1, 1000); waited++) {
        const uint64_t now = size_of(queue);
        quiet = now == size ? quiet + 1 : 0;
        size = now;
    }
    if (program.fd >= 0)
        close(program.fd);
}

/* With no locks there is one job for the whole cache, and programs look for its turn. */
static bool hold_claim(const char **turn, const struct background_job *job,
                       struct kiln_arena *arena)
{
    *turn = NULL;
    return kiln_work_queue_has_locks(KILN_JOB_CLAIM) ||
           (*turn = folder_try_turn(must(kiln_work_queue_folder(&job->local, arena)), arena));
}

/* False if the work queue is beyond taking, as on a disk that has turned read-only. */
static bool work_once(const struct background_job *job, const char *queue, bool has_turn)
{
    await_program(job, queue);
    const bool asked = size_of(queue);
    return (has_turn || kiln_work_queue_take_turn(KILN_JOB_CLAIM)) &&
           (background_finish(job) || !asked);
}

static void work(const struct background_job *job, const char *turn, struct kiln_arena *arena)
{
    const char *queue = must(kiln_work_queue_path(&job->local, job->target, arena));
    bool taken;
    do {
        /* The claim is kept while work is left, or `kiln run` could take the job to have ended. */
        while ((taken = work_once(job, queue, turn != NULL)) && !turn && size_of(queue))
            kiln_work_queue_end_turn(KILN_JOB_CLAIM);
        /* A program that adds to the work queue from here on starts a job itself. */
        kiln_work_queue_unlock(KILN_JOB_CLAIM);
        if (turn)
            folder_remove(turn);
    } while (taken && size_of(queue) &&
             kiln_work_queue_claim(&job->local, KILN_JOB_CLAIM, job->target) &&
             hold_claim(&turn, job, arena));
}

/*
 * A path that leads to this very folder while the job runs, for its workers too. Once the folder is
 * removed nothing can be made under that path, so not even a driver that makes every missing parent
 * of its cache brings a home back. NULL if the folder is not there.
 */
static char *pin_folder(const char *folder, struct kiln_arena *arena)
{
    char self[32] = "";
    const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || readlink("/proc/self", self, sizeof self - 1) < 0)
        return NULL;
    return FORMAT(arena, "/proc/%s/fd/%d", self, fd);
}

static bool pin_folders(struct background_job *job, struct kiln_arena *arena)
{
    const char *own = must(kiln_work_queue_folder(&job->local, arena));
    const char *cache = pin_folder(job->local.folder, arena);
    job->workplace = pin_folder(code_folder_choose(own, arena), arena);
    return cache && job->workplace && kiln_local_configure(&job->local, cache, 0);
}

/* PoCL runs a linker, even if the program got by on a warm cache with none in its PATH. */
static void complete_path(struct kiln_arena *arena)
{
    const char *path = getenv("PATH");
    must_succeed(!setenv(
        "PATH", FORMAT(arena, "%s%s/usr/bin:/bin", path ? path : "", path && *path ? ":" : ""), 1));
}

static void close_inherited_files(void)
{
    struct dirent **names;
    const int count = scandir("/proc/self/fd", &names, NULL, NULL);
    must_succeed(count >= 0);
    for (int i = 0; i < count; i++) {
        const long fd = strtol(names[i]->d_name, NULL, 10);
        if (fd > KILN_JOB_CLAIM)
            close((int)fd);
        free(names[i]);
    }
    free(names);
}

/* A container's first process may reap no orphans. Each job then leaves a zombie for good. */
static bool has_too_many_zombies(void)
{
    FILE *children = fopen("/proc/1/task/1/children", "re");
    if (!children)
        return false;
    unsigned zombies = 0;
    for (char id[16], path[32], line[64]; fscanf(children, "%15s", id) == 1;) {
        snprintf(path, sizeof path, "/proc/%s/stat", id);
        FILE *status = fopen(path, "re");
        if (!status)
            continue;
        zombies += fgets(line, sizeof line, status) && strstr(line, "(" JOB_NAME ") Z");
        fclose(status);
    }
    fclose(children);
    return zombies >= MOST_ZOMBIES;
}

/*
 * The program waits for this process, which ends here. The job goes on as an orphan, in a session
 * of its own: the watchdog takes all else in that for a worker.
 */
static void leave_program(void)
{
    close_inherited_files();
    setsid(); /* or the terminal could signal the job before it has its own */
    if (has_too_many_zombies())
        _exit(EXIT_FAILURE);
    const pid_t child = fork();
    if (child)
        _exit(child < 0);
    setsid();
}

/*
 * llvmpipe's code is for the number of processors that the program started with. The job has
 * inherited those of one thread, which may have been pinned since.
 */
static void take_processors(long wanted)
{
    cpu_set_t set;
    if (sched_getaffinity(0, sizeof set, &set) || CPU_COUNT(&set) == wanted)
        return;
    memset(&set, UINT8_MAX, sizeof set);
    if (sched_setaffinity(0, sizeof set, &set) || sched_getaffinity(0, sizeof set, &set))
        return;
    for (size_t i = CPU_SETSIZE; i-- && CPU_COUNT(&set) > wanted;)
        CPU_CLR(i, &set);
    sched_setaffinity(0, sizeof set, &set);
}

void learn_if_job(int argc, char **argv)
{
    if (argc < 5 || argc > 7 || strcmp(argv[1], KILN_JOB_ARGUMENT))
        return;
    if (argv[5])
        take_processors(strtol(argv[5], NULL, 10));
    const char *purpose = argc > 6 ? argv[6] : "";
    static struct background_job job; /* the watchdog reads it to the last */
    job = (struct background_job){.library = argv[4], .vendors = getenv("OCL_ICD_VENDORS")};
    if (fcntl(KILN_JOB_CLAIM, F_SETFD, FD_CLOEXEC) || !kiln_key_from_text(&job.target, argv[3]) ||
        !kiln_local_configure(&job.local, argv[2], 0) || !job.local.folder)
        return;
    leave_program();
    umask(077);
    /* Before it is idle: until it holds the claim, each miss may start another job. */
    struct kiln_arena arena = {0};
    const char *turn;
    if (!pin_folders(&job, &arena) || !hold_claim(&turn, &job, &arena)) {
        prctl(PR_SET_NAME, JOB_NAME); /* it may become a zombie too */
        _exit(EXIT_SUCCESS);
    }
    if (strcmp(purpose, KILN_JOB_FOR_RUN))
        become_idle();
    prctl(PR_SET_NAME, JOB_NAME);
    signal(SIGXFSZ, SIG_IGN); /* a failure that counts, and no interruption */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){SCRATCH_BYTES, SCRATCH_BYTES});

    complete_path(&arena);
    if (watchdog_start(read_caps(purpose, &arena), &job.local))
        work(&job, turn, &arena);
    kiln_work_queue_unlock(KILN_JOB_CLAIM);
    _exit(EXIT_SUCCESS);
}
