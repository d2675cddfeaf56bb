#include "compiler/modules.h"

#include "cache/fail.h"
#include "compiler/memory.h"

#include <stdlib.h>

#ifndef KILN_LIBDIR_FROM_BINDIR
#define KILN_LIBDIR_FROM_BINDIR "../lib"
#endif

kiln_status find_module(char path[PATH_MAX], const char *module, struct kiln_arena *arena,
                        kiln_error **error)
{
    char folder[PATH_MAX];
    if (!realpath("/proc/self/exe", folder))
        return KILN_FAIL_ERRNO(error, "read", "/proc/self/exe");
    *strrchr(folder, '/') = 0;
    const char *installed = FORMAT(arena, "%s/" KILN_LIBDIR_FROM_BINDIR "/%s", folder, module);
    if (realpath(installed, path) || realpath(FORMAT(arena, "%s/../lib/%s", folder, module), path))
        return KILN_OK;
    return KILN_FAIL(error, KILN_ERROR_NOT_FOUND, "%s is missing: install Kiln again", installed);
}
