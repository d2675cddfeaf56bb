#include "compiler/machine/builder.h"

#include "cache/fail.h"
#include "cache/file.h"
#include "cache/output.h"
#include "cache/system.h"
#include "compiler/code_folder.h"
#include "compiler/folder.h"
#include "compiler/idle.h"
#include "compiler/interrupt.h"
#include "compiler/machine/store.h"
#include "compiler/print.h"
#include "runtime/host/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <pwd.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* Debian reserves these, and they lie between systemd's dynamic users and `nobody`. */
    FIRST_FREE_ID = 65520,
    LAST_FREE_ID = 65531,
    WATCH_MILLISECONDS = 200
};

kiln_status builder_choose_id(struct builder *builder, kiln_error **error)
{
    for (builder->id = FIRST_FREE_ID; builder->id <= LAST_FREE_ID; builder->id++)
        if (!getpwuid(builder->id) && !getgrgid(builder->id))
            return KILN_OK;
    return KILN_FAIL(error, KILN_ERROR_NOT_FOUND,
                     "drivers need a user id with no account, and %d to %d are all taken",
                     FIRST_FREE_ID, LAST_FREE_ID);
}

static bool give_up_root(uid_t id)
{
    static const char *const device_groups[] = {"render", "video"};
    gid_t groups[KILN_COUNT(device_groups)];
    size_t count = 0;
    for (size_t i = 0; i < KILN_COUNT(device_groups); i++) {
        const struct group *group = getgrnam(device_groups[i]);
        if (group)
            groups[count++] = group->gr_gid;
    }
    return !setgroups(count, groups) && !setresgid(id, id, id) && !setresuid(id, id, id);
}

/* Loaders take the folder for their list of drivers, and for an empty list of layers. */
static kiln_status show_one_driver(const char *library, const char *folder,
                                   struct kiln_arena *arena, kiln_error **error)
{
    static const char *const moved[] = {"OCL_ICD_VENDORS", "OPENCL_LAYER_PATH", "HOME", "TMPDIR"};
    static const char *const dropped[] = {"OCL_ICD_FILENAMES", "OPENCL_LAYERS"};
    for (size_t i = 0; i < KILN_COUNT(moved); i++)
        must_succeed(!setenv(moved[i], folder, 1));
    for (size_t i = 0; i < KILN_COUNT(dropped); i++)
        unsetenv(dropped[i]);
    return kiln_output_save(FORMAT(arena, "%s/driver.icd", folder),
                            kiln_text_bytes(FORMAT(arena, "%s\n", library)), error);
}

/* llvmpipe's code is for a number of processors, and programs have those of the first process. */
static void take_usual_processors(void)
{
    cpu_set_t usual;
    if (!sched_getaffinity(1, sizeof usual, &usual))
        sched_setaffinity(0, sizeof usual, &usual);
}

static kiln_status become_builder(const struct builder *builder, const char *folder,
                                  kiln_error **error)
{
    const pid_t parent = getppid();
    close(builder->lock);
    setsid(); /* away from root's terminal */
    keep_priority_in_session();
    take_usual_processors();
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (!freopen("/dev/null", "r", stdin) || chdir(folder) || !give_up_root(builder->id))
        return KILN_FAIL_ERRNO(error, "give up root's rights in", folder);
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* only now: a change of user clears it */
    return getppid() == parent ? KILN_OK : KILN_FAIL(error, KILN_ERROR_IO, "interrupted");
}

static _Noreturn void run_child(const struct builder *builder, struct builder_job *job,
                                const char *folder, int channel)
{
    struct kiln_arena arena = {0};
    kiln_error *error = NULL;
    if (become_builder(builder, folder, &error) != KILN_OK ||
        show_one_driver(job->library, folder, &arena, &error) != KILN_OK)
        _exit(print_error(error));
    job->run(job, folder, &arena);
    struct kiln_buffer report = {0};
    kiln_fields_encode(&report, job->schema, job->report);
    _exit(!report.failed && kiln_file_write(channel, report.data, report.size) ? EXIT_DONE
                                                                               : EXIT_FAILED);
}

/* Returns why it gave up, or NULL. */
static const char *receive(struct kiln_buffer *report, int channel, const struct builder *builder,
                           unsigned timeout)
{
    const uint64_t deadline = kiln_system_nanoseconds() + (uint64_t)timeout * 1000000000;
    while (!interrupted() && !store_is_gone(builder->lock)) {
        if (timeout && kiln_system_nanoseconds() > deadline)
            return "the driver gave no answer in time";
        struct pollfd watched[] = {{channel, POLLIN, 0}, {interrupt_descriptor(), POLLIN, 0}};
        if (poll(watched, KILN_COUNT(watched), WATCH_MILLISECONDS) <= 0 || !watched[0].revents)
            continue;
        uint8_t bytes[4096];
        const ssize_t got = read(channel, bytes, sizeof bytes);
        if (got <= 0)
            return NULL;
        kiln_buffer_add(report, bytes, (size_t)got);
    }
    return "interrupted";
}

static const char *attend(pid_t child, int channel, const struct builder *builder,
                          struct builder_job *job, struct kiln_arena *arena)
{
    struct kiln_buffer report = {0};
    const char *problem = receive(&report, channel, builder, job->timeout);
    if (problem)
        kill(child, SIGKILL);
    int ending = 0;
    waitpid(child, &ending, 0);
    const struct kiln_bytes bytes = keep_buffer(&report, arena);
    if (problem)
        return problem;
    if (WIFSIGNALED(ending))
        return FORMAT(arena, "it crashed: %s", strsignal(WTERMSIG(ending)));
    if (WEXITSTATUS(ending) || !bytes.size)
        return FORMAT(arena, "it ended early, with status %d", WEXITSTATUS(ending));
    return kiln_fields_decode(job->report, job->schema, bytes, arena) ? "its report is damaged"
                                                                      : NULL;
}

static const char *run_in(const char *folder, const struct builder *builder,
                          struct builder_job *job, struct kiln_arena *arena)
{
    int ends[2];
    if (chown(folder, builder->id, builder->id))
        return FORMAT(arena,
                      "cannot give a folder to user %u, who runs the drivers for `kiln update`: %s",
                      (unsigned)builder->id, strerror(errno));
    if (pipe2(ends, O_CLOEXEC))
        return strerror(errno);
    signal(SIGCHLD, SIG_DFL);
    fflush(NULL);
    const pid_t child = fork();
    if (!child)
        run_child(builder, job, folder, ends[1]);
    const char *problem = child < 0 ? strerror(errno) : NULL;
    close(ends[1]);
    if (!problem)
        problem = attend(child, ends[0], builder, job, arena);
    close(ends[0]);
    return problem;
}

const char *builder_run(const struct builder *builder, struct builder_job *job,
                        struct kiln_arena *arena)
{
    const char *folder, *parent = code_folder_choose_public(KILN_MACHINE_FOLDER);
    if (folder_make_scratch(&folder, parent, arena, NULL) != KILN_OK)
        return FORMAT(arena, "cannot write in %s: %s", parent, strerror(errno));
    const char *problem = run_in(folder, builder, job, arena);
    folder_remove(folder);
    return problem;
}
