/*
 * Under the name "NVIDIA CUDA" the fake driver treats its cache as that driver does. It chooses the
 * folder when it is loaded, and makes it. Each context then needs one entry, and the step `own`
 * stands for compiling it. A cache whose index cannot be written is not read either.
 * With FAKE_CUBINS, a source build that is read back leaves an entry too, from which Kiln finishes.
 */
#include "tests/fake/driver.h"

#include "cache/file.h"
#include "cache/unit/key.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char cache[PATH_MAX];

static void make_parents(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(path, 0700);
        *slash = '/';
    }
}

static bool has_own_code(void)
{
    return !strcmp(fake_setting("FAKE_PLATFORM", ""), "NVIDIA CUDA");
}

void fake_choose_cache(void)
{
    const char *chosen = getenv("CUDA_CACHE_PATH"), *home = getenv("HOME");
    if (!has_own_code() || atoi(fake_setting("CUDA_CACHE_DISABLE", "0")) ||
        (chosen ? !*chosen : !home))
        return;
    snprintf(cache, sizeof cache, chosen ? "%s/" : "%s/.nv/ComputeCache/", chosen ? chosen : home);
    make_parents(cache);
}

static void encode_entry(struct kiln_buffer *out, struct kiln_bytes key, struct kiln_bytes code)
{
    kiln_buffer_add32(out, 0x41);
    kiln_buffer_add64(out, key.size);
    kiln_buffer_add64(out, strlen(FAKE_CUBIN_PREFIX) + code.size);
    kiln_buffer_add64(out, 0);
    kiln_buffer_add(out, key.data, key.size);
    kiln_buffer_add_text(out, FAKE_CUBIN_PREFIX);
    kiln_buffer_add(out, code.data, code.size);
}

static bool write_file(const char *path, int flags, struct kiln_bytes bytes)
{
    const int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
    const bool written = fd >= 0 && kiln_file_write(fd, bytes.data, bytes.size);
    return fd >= 0 && !close(fd) && written;
}

void fake_need_own_code(const char *device)
{
    if (!has_own_code())
        return;
    struct kiln_arena arena = {0};
    struct kiln_buffer entry = {0};
    const char *key = kiln_arena_format(&arena, "%s %s", device, FAKE_VERSION);
    const struct kiln_key_text hash = kiln_key_to_text(kiln_key_of_text(key));
    char *path = kiln_arena_format(&arena, "%s%c/%c/%.14s", cache, hash.text[0], hash.text[1],
                                   hash.text + 2);
    const char *index = kiln_arena_format(&arena, "%sindex", cache);
    encode_entry(&entry, kiln_text_bytes(key), kiln_text_bytes(" and so on"));

    struct kiln_bytes found = {0};
    const bool usable = *cache && write_file(index, O_APPEND, found);
    if (!usable || kiln_file_read(&found, path, &arena, NULL) || found.size != entry.size ||
        memcmp(found.data, entry.data, entry.size)) {
        fake_step("own", device, "");
        if (usable) {
            make_parents(path);
            write_file(path, O_TRUNC, kiln_buffer_bytes(&entry));
            write_file(index, O_APPEND, kiln_text_bytes(hash.text));
        }
    }
    kiln_buffer_release(&entry);
    kiln_arena_release(&arena);
}

void fake_leave_cubin(struct kiln_bytes binary)
{
    if (!*cache || !getenv("FAKE_CUBINS"))
        return;
    struct kiln_arena arena = {0};
    struct kiln_buffer entry = {0};
    char *path = kiln_arena_format(&arena, "%sc/0/de", cache);
    encode_entry(&entry, binary, binary);
    make_parents(path);
    write_file(path, O_TRUNC, kiln_buffer_bytes(&entry));
    kiln_buffer_release(&entry);
    kiln_arena_release(&arena);
}
