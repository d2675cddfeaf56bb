#include "tests/support/sandbox.h"

#include "cache/file.h"

#include <criterion/criterion.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

struct kiln_arena sandbox_arena;
static char *folder;

void sandbox_enter(void)
{
    const char *base = getenv("TMPDIR");
    folder = kiln_arena_format(&sandbox_arena, "%s/kiln-unit.XXXXXX", base ? base : "/tmp");
    cr_assert(folder && mkdtemp(folder) && !chdir(folder));
    /* PoCL deletes a file before it rewrites it, so tests that build one source cannot share it. */
    const char *cache = kiln_arena_format(&sandbox_arena, "%s/.driver", folder);
    cr_assert(cache && !setenv("POCL_CACHE_DIR", cache, 1));
}

static int remove_one(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    (void)info, (void)type, (void)walk;
    return remove(path);
}

void sandbox_leave(void)
{
    nftw(folder, remove_one, 16, FTW_DEPTH | FTW_PHYS);
    kiln_arena_release(&sandbox_arena);
}

void sandbox_write_bytes(const char *path, struct kiln_bytes bytes)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        mkdir(kiln_arena_text(&sandbox_arena, path, (size_t)(slash - path)), 0777);
    const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (fd < 0 || !kiln_file_write(fd, bytes.data, bytes.size) || close(fd))
        cr_assert_fail("cannot write %s: %s", path, strerror(errno));
}

void sandbox_write(const char *path, const char *text)
{
    sandbox_write_bytes(path, kiln_text_bytes(text));
}

struct kiln_bytes sandbox_read(const char *path)
{
    struct kiln_bytes bytes = {0};
    cr_assert_eq(kiln_file_read(&bytes, path, &sandbox_arena, NULL), KILN_OK, "reading %s", path);
    return bytes;
}

unsigned sandbox_count(void)
{
    struct dirent **names;
    const int count = scandir(".", &names, NULL, NULL);
    cr_assert_geq(count, 2);
    for (int i = 0; i < count; i++)
        free(names[i]);
    free(names);
    return (unsigned)count - 2;
}

const char *sandbox_run(const char *const *arguments)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 1, ".output", O_WRONLY | O_CREAT | O_TRUNC, 0666);
    pid_t child;
    const int failure =
        posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure == ENOENT)
        cr_skip_test("%s is not installed", arguments[0]);
    int status = -1;
    cr_assert(!failure && waitpid(child, &status, 0) == child && !status, "%s failed", *arguments);
    return (const char *)sandbox_read(".output").data;
}
