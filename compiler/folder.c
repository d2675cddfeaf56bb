#include "compiler/folder.h"

#include "cache/fail.h"
#include "compiler/memory.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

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

kiln_status folder_make_scratch(const char **out, const char *parent, struct kiln_arena *arena,
                                kiln_error **error)
{
    if (!parent)
        parent = secure_getenv("TMPDIR");
    if (!parent || !*parent)
        parent = "/tmp";
    char absolute[PATH_MAX];
    *out = realpath(parent, absolute) ? mkdtemp(FORMAT(arena, "%s/kiln-XXXXXX", absolute)) : NULL;
    return *out ? KILN_OK : KILN_FAIL_ERRNO(error, "make a temporary folder in", parent);
}

static int remove_one(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info, (void)kind, (void)place;
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}
