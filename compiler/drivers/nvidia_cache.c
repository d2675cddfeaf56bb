/*
 * A source build leaves its cubin in the driver's cache, in a file X/Y/NAME that holds a header, a
 * key and a value. The key has the PTX and the options; the value is the cubin.
 */
#include "cache/file.h"
#include "compiler/drivers/nvidia.h"

#include <ctype.h>
#include <elf.h>
#include <fts.h>
#include <unistd.h>

enum {
    KEY_SIZE_AT = 4,
    VALUE_SIZE_AT = 12,
    HEADER_BYTES = 28
};

static bool read_cubin(struct kiln_bytes *out, const char *path, struct kiln_bytes ptx,
                       struct kiln_arena *arena)
{
    struct kiln_bytes file;
    if (kiln_file_read(&file, path, arena, NULL) != KILN_OK || file.size < HEADER_BYTES)
        return false;
    const uint8_t *key = file.data + HEADER_BYTES;
    const uint64_t rest = file.size - HEADER_BYTES, key_size = kiln_load64(file.data + KEY_SIZE_AT);
    if (key_size > rest || kiln_load64(file.data + VALUE_SIZE_AT) != rest - key_size)
        return false;
    *out = (struct kiln_bytes){key + key_size, (size_t)(rest - key_size)};
    return out->size > SELFMAG && !memcmp(out->data, ELFMAG, SELFMAG) &&
           memmem(key, (size_t)key_size, ptx.data, ptx.size);
}

bool nvidia_take_cubin(struct kiln_bytes *out, struct kiln_bytes ptx, const char *cache,
                       struct kiln_arena *arena)
{
    ptx.size = strnlen((const char *)ptx.data, ptx.size);
    while (ptx.size && isspace(ptx.data[ptx.size - 1]))
        ptx.size--;

    /* Each file is removed once seen: other options can give the same PTX, and another cubin. */
    size_t found = 0;
    FTS *walk = fts_open((char *[]){(char *)cache, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        struct kiln_bytes cubin;
        if (entry->fts_info != FTS_F || entry->fts_level != 3)
            continue;
        if (read_cubin(&cubin, entry->fts_path, ptx, arena) && !found++)
            *out = cubin;
        unlink(entry->fts_path);
    }
    if (walk)
        fts_close(walk);
    return found == 1;
}
