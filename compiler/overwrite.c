#include "compiler/overwrite.h"

#include "cache/bundle/format.h"
#include "cache/fail.h"
#include "cache/file.h"
#include "cache/temporary.h"
#include "compiler/library/names.h"
#include "compiler/library/places.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40 /* as Linux follows */
};

/* The file that `path` leads to, or would lead to once that exists. */
static const char *follow_links(const char *path, struct kiln_arena *arena)
{
    for (unsigned hops = 0; hops < MOST_LINKS; hops++) {
        char target[PATH_MAX] = "";
        if (readlink(path, target, sizeof target - 1) < 0)
            break;
        path = path_from(base_of(path, arena), target, arena);
    }
    return path;
}

static const char *folder_of(const char *path, struct kiln_arena *arena)
{
    return FORMAT(arena, "%s.", base_of(path, arena));
}

static bool same_existing_file(const char *a, const char *b)
{
    struct stat first, second;
    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool same_file(const char *a, const char *b)
{
    if (!access(a, F_OK))
        return same_existing_file(a, b);
    struct kiln_arena arena = {0};
    a = follow_links(a, &arena);
    b = follow_links(b, &arena);
    const bool same = !strcmp(kiln_base_name(a), kiln_base_name(b)) &&
                      same_existing_file(folder_of(a, &arena), folder_of(b, &arena));
    kiln_arena_release(&arena);
    return same;
}

kiln_status output_prepare(const char *path, struct kiln_texts inputs, kiln_error **error)
{
    KILN_EACH (const char *, input, inputs)
        if (same_file(*input, path))
            return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                             "%s is one of the inputs: write to another file", path);
    struct kiln_arena arena = {0};
    kiln_temporary_sweep(folder_of(follow_links(path, &arena), &arena));
    kiln_arena_release(&arena);
    return KILN_OK;
}

static bool has_contents(const char *path)
{
    struct stat info;
    return !stat(path, &info) && S_ISREG(info.st_mode) && info.st_size;
}

static bool starts_with(const char *path, const char *start)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    const size_t length = strlen(start);
    uint8_t *head = must(malloc(length));
    const bool same = kiln_file_read_at(fd, head, length, 0) && !memcmp(head, start, length);
    free(head);
    close(fd);
    return same;
}

kiln_status may_overwrite(const char *path, const char *start, const char *kind, kiln_error **error)
{
    if (!has_contents(path) || starts_with(path, start))
        return KILN_OK;
    return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                     "%s exists and is not %s: remove it, or write to another file", path, kind);
}

/* The next build would read such a file as part of a library, and fail. */
static kiln_status check_name(const char *path, const char *kind, kiln_error **error)
{
    if (!name_is_source(path) && !name_is_manifest(path))
        return KILN_OK;
    return KILN_FAIL(error, KILN_ERROR_ARGUMENT, "%s is the name of a %s: give %s another", path,
                     name_is_source(path) ? "source" : "manifest", kind);
}

kiln_status may_write_bundle(const char *path, kiln_error **error)
{
    struct kiln_arena arena = {0};
    const char *file = follow_links(path, &arena);
    const kiln_status status = name_ends_with(file, ".kiln")
                                   ? KILN_OK
                                   : may_overwrite(path, KILN_MAGIC, "a bundle", error);
    kiln_arena_release(&arena);
    return status == KILN_OK ? check_name(path, "the bundle", error) : status;
}

/* What kind of work a file holds, as far as its name or its first bytes tell; or NULL. */
static const char *kind_of_work(const char *file)
{
    if (!has_contents(file))
        return NULL;
    if (starts_with(file, KILN_MAGIC) || name_ends_with(file, ".kiln"))
        return "a bundle";
    if (starts_with(file, "kiln-tuning") || name_ends_with(file, ".tuning"))
        return "a tuning file";
    if (name_is_manifest(file))
        return "a manifest";
    return name_is_source(file) || name_ends_with(file, ".h") || name_ends_with(file, ".c")
               ? "a source"
               : NULL;
}

kiln_status may_write_other(const char *path, const char *kind, kiln_error **error)
{
    struct kiln_arena arena = {0};
    const char *work = kind_of_work(follow_links(path, &arena));
    kiln_arena_release(&arena);
    if (work)
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                         "%s exists and is %s: remove it, or write %s to another file", path, work,
                         kind);
    return check_name(path, kind, error);
}
