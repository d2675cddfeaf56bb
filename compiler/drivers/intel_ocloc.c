#include "compiler/drivers/intel_ocloc.h"

#include "cache/file.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define OUTPUT "ocloc.output"

/* With no sync, which can take longer than the compile. */
const char *ocloc_give(const char *folder, const char *name, struct kiln_bytes contents,
                       struct kiln_arena *arena)
{
    const char *path = FORMAT(arena, "%s/%s", folder, name), *problem = NULL;
    const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0 || !kiln_file_write(fd, contents.data, contents.size))
        problem = FORMAT(arena, "cannot write %s: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    return problem;
}

struct kiln_bytes ocloc_take(const char *folder, const char *name, struct kiln_arena *arena)
{
    const char *path = FORMAT(arena, "%s/%s", folder, name);
    struct kiln_bytes contents;
    if (kiln_file_read(&contents, path, arena, NULL) != KILN_OK)
        return kiln_text_bytes("");
    unlink(path);
    return contents;
}

static int spawn(pid_t *id, const char *folder, const char *const *arguments,
                 struct kiln_arena *arena)
{
    struct kiln_texts words = {0};
    PUSH(arena, words, "ocloc");
    for (; *arguments; arguments++)
        PUSH(arena, words, *arguments);
    PUSH(arena, words, NULL);

    /* With this, other variables would change its code. */
    unsetenv("NEOReadDebugKeys");
    posix_spawn_file_actions_t files;
    must_succeed(!posix_spawn_file_actions_init(&files) &&
                 !posix_spawn_file_actions_addchdir_np(&files, folder) &&
                 !posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, OUTPUT,
                                                   O_WRONLY | O_CREAT | O_TRUNC, 0600) &&
                 !posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO));
    const int result = posix_spawnp(id, "ocloc", &files, NULL, (char *const *)words.items, environ);
    posix_spawn_file_actions_destroy(&files);
    return result;
}

struct ocloc_run ocloc_run(const char *folder, const char *const *arguments,
                           struct kiln_arena *arena)
{
    pid_t id;
    int status = 0;
    struct ocloc_run run = {.spawn_error = spawn(&id, folder, arguments, arena), .output = ""};
    if (run.spawn_error)
        return run;
    while (waitpid(id, &status, 0) < 0 && errno == EINTR)
        ;
    run.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    run.succeeded = WIFEXITED(status) && !WEXITSTATUS(status);
    const struct kiln_bytes output = ocloc_take(folder, OUTPUT, arena);
    run.output = must(kiln_arena_text(arena, (const char *)output.data, output.size));
    return run;
}

const char *ocloc_problem(const struct ocloc_run *run, struct kiln_arena *arena)
{
    if (run->spawn_error)
        return FORMAT(arena, "cannot run ocloc: %s", strerror(run->spawn_error));
    if (run->signal)
        return FORMAT(arena, "ocloc crashed (%s)", strsignal(run->signal));
    return FORMAT(arena, "ocloc failed: %.*s", (int)strcspn(run->output, "\n"), run->output);
}
