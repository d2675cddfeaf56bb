#include "compiler/folder.h"

#include "cache/fail.h"
#include "cache/output.h"
#include "compiler/memory.h"
#include "runtime/clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Kiln 0.1 locks none of its folders, and has other names for them. */
#define SCRATCH_PREFIX "kiln-tmp-"

enum {
    SCRATCH_DIGITS = 16
};

kiln_status folder_make_parents(const char *file, kiln_error **error)
{
    char *path = must(strdup(file));
    kiln_status status = KILN_OK;
    for (char *slash = path; status == KILN_OK && *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        if (mkdir(path, 0777) && errno != EEXIST)
            status = KILN_FAIL_ERRNO(error, "make the folder", path);
        *slash = '/';
    }
    free(path);
    return status;
}

static int remove_one(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info, (void)kind, (void)place;
    remove(path);
    return 0;
}

/* The scratch folders of this process. Each is locked for as long as its descriptor is open. */
static struct scratch {
    struct scratch *next;
    int lock;
    char path[];
} * scratches;

static struct scratch **find_scratch(const char *path)
{
    struct scratch **link = &scratches;
    while (*link && strcmp((*link)->path, path))
        link = &(*link)->next;
    return link;
}

void folder_remove(const char *path)
{
    nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS);
    struct scratch **link = find_scratch(path), *scratch = *link;
    if (!scratch)
        return;
    *link = scratch->next;
    close(scratch->lock);
    free(scratch);
}

static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static bool is_scratch(const char *name)
{
    const size_t prefix = strlen(SCRATCH_PREFIX);
    return !strncmp(name, SCRATCH_PREFIX, prefix) &&
           strspn(name + prefix, "0123456789abcdef") == SCRATCH_DIGITS &&
           !name[prefix + SCRATCH_DIGITS];
}

static void reclaim_scratch(const char *path)
{
    struct stat info;
    const int lock = open_folder(path);
    if (lock < 0)
        return;
    if (!fstat(lock, &info) && info.st_uid == geteuid() && !flock(lock, LOCK_EX | LOCK_NB))
        folder_remove(path);
    close(lock);
}

void folder_sweep(const char *folder)
{
    struct kiln_arena arena = {0};
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *item; (item = readdir(listing));)
        if (is_scratch(item->d_name))
            reclaim_scratch(FORMAT(&arena, "%s/%s", folder, item->d_name));
        else if (kiln_output_is_temporary(item->d_name))
            kiln_output_reclaim(FORMAT(&arena, "%s/%s", folder, item->d_name));
    closedir(listing);
    kiln_arena_release(&arena);
}

/* Returns the lock. Fails with EEXIST if the name is taken, or another command swept it away. */
static int make_locked(const char *path)
{
    if (mkdir(path, 0700))
        return -1;
    const int lock = open_folder(path);
    if (lock < 0 && errno != ENOENT)
        return -1;
    /* Where a file system has no locks, nobody sweeps. */
    if (lock >= 0 && (!flock(lock, LOCK_EX | LOCK_NB) || errno != EWOULDBLOCK) &&
        !access(path, F_OK))
        return lock;
    if (lock >= 0)
        close(lock);
    errno = EEXIST;
    return -1;
}

kiln_status folder_make_scratch(const char **out, const char *parent, struct kiln_arena *arena,
                                kiln_error **error)
{
    *out = NULL;
    if (!parent)
        parent = secure_getenv("TMPDIR");
    if (!parent || !*parent)
        parent = "/tmp";
    char absolute[PATH_MAX];
    if (!realpath(parent, absolute))
        return KILN_FAIL_ERRNO(error, "make a temporary folder in", parent);
    folder_sweep(absolute);
    const char *path;
    int lock;
    do {
        path = FORMAT(arena, "%s/" SCRATCH_PREFIX "%08" PRIx32 "%08" PRIx32, absolute,
                      (uint32_t)getpid(), (uint32_t)kiln_nanoseconds());
        lock = make_locked(path);
    } while (lock < 0 && errno == EEXIST);
    if (lock < 0)
        return KILN_FAIL_ERRNO(error, "make a temporary folder in", parent);

    struct scratch *scratch = must(malloc(sizeof *scratch + strlen(path) + 1));
    *scratch = (struct scratch){scratches, lock};
    memcpy(scratch->path, path, strlen(path) + 1);
    scratches = scratch;
    *out = path;
    return KILN_OK;
}

void folder_share_with_children(const char *scratch)
{
    const struct scratch *found = *find_scratch(scratch);
    if (found)
        fcntl(found->lock, F_SETFD, 0);
}
