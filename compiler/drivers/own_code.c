#include "compiler/drivers/own_code.h"

#include "cache/file.h"
#include "runtime/driver_code.h"
#include "runtime/drivers/code_cache.h"
#include "runtime/drivers/traits.h"

#include <fts.h>

static int by_name(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

void serve_driver_code(struct reply *reply, const struct session *session, struct kiln_arena *arena)
{
    const struct kiln_code_cache *cache =
        kiln_code_cache_of(kiln_traits_of(&session->device.target));
    struct kiln_driver_code code = {0};
    FTS *walk =
        fts_open((char *[]){(char *)session->cache, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, by_name);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_info != FTS_F)
            continue;
        struct kiln_code_file file = {
            .name = FORMAT(arena, "%s", entry->fts_path + strlen(session->cache) + 1)};
        if (kiln_file_read(&file.contents, entry->fts_path, arena, NULL) == KILN_OK &&
            cache->is_entry(file.name, file.contents))
            PUSH(arena, code.files, file);
    }
    if (walk)
        fts_close(walk);
    struct kiln_buffer blob = {0};
    kiln_fields_encode(&blob, &kiln_driver_code_schema, &code);
    reply->binary = keep_buffer(&blob, arena);
}
