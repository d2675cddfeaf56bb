/*
 * For each context the driver needs some code of its own, which it compiles unless its cache has
 * it. With no cache that it can write, it does so many times over, on every run. It may delete a
 * file that Kiln has added when it starts a new index, and the next run then adds that file again.
 */
#include "runtime/host/drivers/nvidia.h"

#include "cache/file.h"
#include "cache/output.h"
#include "cache/temporary.h"

#include <elf.h>
#include <stdlib.h>

#define PATH_VARIABLE "CUDA_CACHE_PATH"

enum {
    KEY_SIZE_AT = 4,
    VALUE_SIZE_AT = 12,
    HEADER_BYTES = 28,
    NAME_BYTES = 18, /* a hash of 16 hex digits, with a slash after each of the first two */
    LEAST_USEFUL_SIZE = 1 << 20 /* Kiln adds nothing to a cache that the user has capped lower */
};

bool kiln_nvidia_entry_read(struct kiln_nvidia_entry *out, struct kiln_bytes file)
{
    if (file.size < HEADER_BYTES)
        return false;
    const uint64_t rest = file.size - HEADER_BYTES;
    const uint64_t key_size = kiln_load64(file.data + KEY_SIZE_AT);
    if (key_size > rest || kiln_load64(file.data + VALUE_SIZE_AT) != rest - key_size)
        return false;
    out->key = (struct kiln_bytes){file.data + HEADER_BYTES, (size_t)key_size};
    out->cubin = (struct kiln_bytes){out->key.data + key_size, (size_t)(rest - key_size)};
    return out->cubin.size > SELFMAG && !memcmp(out->cubin.data, ELFMAG, SELFMAG);
}

static const char *device_of(const char *name, struct kiln_bytes contents)
{
    size_t length = 0;
    for (; name[length]; length++) {
        const bool slash = length == 1 || length == 3;
        if (!strchr(slash ? "/" : "0123456789abcdef", name[length]))
            return NULL;
    }
    struct kiln_nvidia_entry entry;
    const bool named = length > strlen("X/Y/") && length <= NAME_BYTES;
    return named && kiln_nvidia_entry_read(&entry, contents) ? "" : NULL;
}

static bool is_off(void)
{
    const char *disable = getenv("CUDA_CACHE_DISABLE");
    const char *cap = getenv("CUDA_CACHE_MAXSIZE");
    return (disable && strcmp(disable, "0")) ||
           (cap && strtoull(cap, NULL, 10) < LEAST_USEFUL_SIZE);
}

/* An empty variable does not fall back to the home, and XDG_CACHE_HOME counts for nothing. */
static const char *find_root(const char *version, struct kiln_arena *arena)
{
    (void)version;
    const char *chosen = getenv(PATH_VARIABLE);
    const char *home = getenv("HOME");
    if (chosen)
        return *chosen ? chosen : NULL;
    return home ? kiln_arena_format(arena, "%s/.nv/ComputeCache", home) : NULL;
}

static const char *find_folder(const char *root, const char *version, struct kiln_arena *arena)
{
    (void)version, (void)arena;
    return root;
}

/* The driver is not known to check a cubin, so one must be on the disk before it has its name. */
static size_t add(const char *folder, struct kiln_code_files files, struct kiln_arena *arena)
{
    size_t added = 0;
    KILN_EACH (const struct kiln_code_file, file, files) {
        char *path = kiln_arena_format(arena, "%s/%s", folder, file->name);
        if (!path || kiln_code_is_in(path, file->contents))
            continue;
        kiln_file_make_parents(path, strlen(folder), 0700);
        const char *parent = kiln_arena_text(arena, path, (size_t)(kiln_base_name(path) - path));
        if (parent)
            kiln_temporary_sweep(parent);
        kiln_system_unlink(path); /* the writer would follow a link, and keep the permissions */
        struct kiln_output output;
        added += kiln_output_open(&output, path, 0644, NULL) == KILN_OK &&
                 kiln_file_write(output.fd, file->contents.data, file->contents.size) &&
                 kiln_output_commit(&output, true, NULL) == KILN_OK;
        kiln_output_close(&output);
    }
    return added;
}

const struct kiln_code_cache kiln_nvidia_cache = {
    .variable = PATH_VARIABLE,
    .is_off = is_off,
    .root = find_root,
    .folder = find_folder,
    .device_of = device_of,
    .add = add,
};
