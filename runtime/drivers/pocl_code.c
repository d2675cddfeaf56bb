#include "runtime/drivers/pocl_code.h"

#include "runtime/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* PoCL makes this file at every build. Here it also shows where PoCL takes the place to be. */
#define WITNESS "/last_accessed"

enum {
    /* About a millisecond, in which PoCL cannot have loaded the 128 files that push one out. */
    CHECK_PERIOD_BITS = 20
};

static bool is_code(const struct kiln_pocl_file *file)
{
    return strcmp(file->name, KILN_POCL_BITCODE) && strcmp(file->name, KILN_POCL_NO_BITCODE);
}

/* The root entries, then each kernel's files. NULL after the last. */
static const struct kiln_pocl_files *files_at(const struct kiln_pocl_binary *binary, size_t index)
{
    if (index < binary->roots.count)
        return &binary->roots.items[index];
    index -= binary->roots.count;
    return index < binary->kernels.count ? &binary->kernels.items[index].files : NULL;
}

/* Skips those that `previous`, the last path that was made, has too. */
static void make_parents(int folder, char *path, const char *previous)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        if (!strncmp(path, previous, (size_t)(slash + 1 - path)))
            continue;
        *slash = 0;
        mkdirat(folder, path, 0700);
        *slash = '/';
    }
}

static bool write_new(int folder, const char *path, struct kiln_bytes contents)
{
    const int fd = openat(folder, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700);
    if (fd < 0)
        return false;
    ssize_t written;
    while (contents.size && ((written = write(fd, contents.data, contents.size)) > 0 ||
                             (written < 0 && errno == EINTR)))
        if (written > 0)
            contents =
                (struct kiln_bytes){contents.data + written, contents.size - (size_t)written};
    return !close(fd) && !contents.size;
}

/* PoCL may be looking, so the file appears whole. */
static bool put_back(int folder, const char *path, struct kiln_bytes contents)
{
    if (!faccessat(folder, path, R_OK, 0))
        return true;
    char partial[32];
    snprintf(partial, sizeof partial, "partial.%d", (int)gettid());
    if (write_new(folder, partial, contents) && !renameat(folder, partial, folder, path))
        return true;
    unlinkat(folder, partial, 0);
    return false;
}

/* Into a place that is new, or else only those that it lacks. */
static bool write_files(const struct kiln_pocl_code *code, bool is_new)
{
    const int folder = kiln_pocl_place_open(&code->place, is_new);
    if (folder < 0)
        return false;
    bool written = true;
    const char *previous = "";
    const struct kiln_pocl_files *files;
    for (size_t i = 0; written && (files = files_at(&code->binary, i)); i++) {
        KILN_EACH (const struct kiln_pocl_file, file, *files) {
            char path[PATH_MAX];
            if (!written || !is_code(file))
                continue;
            snprintf(path, sizeof path, "%s", file->name + 1);
            make_parents(folder, path, previous);
            previous = file->name + 1;
            written = (is_new ? write_new : put_back)(folder, previous, file->contents);
        }
    }
    close(folder);
    return written;
}

bool kiln_pocl_code_unpack(struct kiln_pocl_code *code, enum kiln_pocl_medium medium)
{
    if (!kiln_pocl_place_choose(&code->place, medium))
        return false;
    if (write_files(code, true))
        return true;
    kiln_pocl_place_remove(&code->place);
    return false;
}

bool kiln_pocl_code_reuse(const struct kiln_pocl_code *code)
{
    if (!code->place.folder)
        return true;
    /* Where a release deletes the place, its absence shows that the last program is gone. */
    return write_files(code, !kiln_pocl_keeps_folders());
}

struct kiln_bytes kiln_pocl_code_binary(const struct kiln_pocl_code *code, struct kiln_arena *arena)
{
    struct kiln_pocl_binary binary = code->binary;
    if (!code->place.folder) {
        /* Another program's release would delete a folder that the two shared. */
        if (!kiln_pocl_keeps_folders())
            snprintf(binary.folder, sizeof binary.folder, "_UNCACHED_%x_%llx", (unsigned)gettid(),
                     (unsigned long long)kiln_nanoseconds());
        return kiln_pocl_binary_write(&binary, arena);
    }
    struct kiln_pocl_file witness = {WITNESS, {0}};
    struct kiln_pocl_files root = {&witness, 1};
    memcpy(binary.folder, code->place.route, sizeof binary.folder);
    binary.roots.items = &root;
    binary.roots.count = 1;
    binary.kernels.items =
        kiln_arena_array(arena, binary.kernels.count, sizeof *binary.kernels.items);
    if (!binary.kernels.items)
        return (struct kiln_bytes){0};
    for (size_t i = 0; i < binary.kernels.count; i++) {
        binary.kernels.items[i] = code->binary.kernels.items[i];
        binary.kernels.items[i].files.count = 0;
    }
    return kiln_pocl_binary_write(&binary, arena);
}

bool kiln_pocl_code_arrived(const struct kiln_pocl_code *code, struct kiln_bytes handed)
{
    if (code->place.folder)
        return kiln_pocl_place_has(&code->place, WITNESS);
    char path[PATH_MAX];
    if (!kiln_pocl_cache_path(path))
        return true;
    const size_t length = strlen(path);
    snprintf(path + length, sizeof path - length, "/%s", kiln_pocl_folder_of(handed));
    /* If the folder is not there, the variables have changed since PoCL read them. */
    const int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return true;
    bool arrived = true;
    const struct kiln_pocl_files *files;
    for (size_t i = 0; (files = files_at(&code->binary, i)); i++)
        KILN_EACH (const struct kiln_pocl_file, file, *files)
            arrived = arrived && !faccessat(folder, file->name + 1, R_OK, 0);
    close(folder);
    return arrived;
}

/* The generic code is enough for any launch. The root entries have a kernel that sets variables. */
static bool has_generic_code(const struct kiln_pocl_code *code, const struct kiln_pocl_files *files)
{
    KILN_EACH (const struct kiln_pocl_file, file, *files)
        if (strstr(file->name, KILN_POCL_GENERIC) && !kiln_pocl_place_has(&code->place, file->name))
            return false;
    return true;
}

bool kiln_pocl_code_ensure(const struct kiln_pocl_code *code, const char *kernel_name,
                           uint64_t shape)
{
    if (!code->place.folder)
        return true;
    const struct kiln_pocl_binary *binary = &code->binary;
    size_t index = 0;
    while (index < binary->kernels.count && strcmp(binary->kernels.items[index].name, kernel_name))
        index++;
    if (index == binary->kernels.count)
        return write_files(code, false);

    /* PoCL has the code of a launch like the last in memory, so a loop of them is spared. */
    const uint64_t check = shape + (kiln_nanoseconds() >> CHECK_PERIOD_BITS);
    if (code->last_checks[index] == check)
        return true;
    bool present = has_generic_code(code, &binary->kernels.items[index].files);
    KILN_EACH (const struct kiln_pocl_files, root, binary->roots)
        present = present && has_generic_code(code, root);
    if (!present && !write_files(code, false))
        return false;
    code->last_checks[index] = check;
    return true;
}
