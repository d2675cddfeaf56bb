#include "compiler/overwrite.h"

#include "cache/fail.h"
#include "cache/file.h"
#include "cache/format.h"
#include "compiler/memory.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool same_file(const char *a, const char *b)
{
    struct stat first, second;
    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

kiln_status may_overwrite(const char *path, const char *start, const char *kind, kiln_error **error)
{
    struct stat info;
    if (stat(path, &info) || !S_ISREG(info.st_mode) || !info.st_size)
        return KILN_OK;
    struct kiln_arena arena = {0};
    const size_t length = strlen(start);
    uint8_t *head = NEW(&arena, uint8_t, length);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const bool ours =
        fd >= 0 && kiln_file_read_at(fd, head, length, 0) && !memcmp(head, start, length);
    if (fd >= 0)
        close(fd);
    kiln_arena_release(&arena);
    return ours ? KILN_OK
                : KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                            "%s exists and is not %s: remove it, or write to another file", path,
                            kind);
}

kiln_status may_write_bundle(const char *path, kiln_error **error)
{
    const char *dot = strrchr(path, '.');
    return dot && !strcmp(dot, ".kiln") ? KILN_OK
                                        : may_overwrite(path, KILN_MAGIC, "a bundle", error);
}
