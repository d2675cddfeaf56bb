/* The set of results, and merging it with its file. */
#include "runtime/tune/tunings.h"

#include "cache/fail.h"
#include "cache/file.h"
#include "cache/limits.h"
#include "cache/output.h"
#include "cache/rewrite.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    TURN_MILLISECONDS = 2000
};

const struct kiln_result *kiln_tunings_find(const struct kiln_tunings *tunings,
                                            const struct kiln_result *result)
{
    return kiln_map_get(&tunings->by_key, result->key);
}

/* Every save reads the file again, so an unchanged string must not be copied again. */
static bool keep_text(const char **text, const char *kept, struct kiln_arena *arena)
{
    *text = kept && !strcmp(kept, *text) ? kept : kiln_arena_text(arena, *text, strlen(*text));
    return *text != NULL;
}

bool kiln_tunings_put(struct kiln_tunings *tunings, const struct kiln_result *result)
{
    struct kiln_arena *arena = &tunings->arena;
    struct kiln_result *slot = kiln_map_get(&tunings->by_key, result->key), copy = *result;
    const struct kiln_result *like = slot             ? slot
                                     : tunings->count ? tunings->items[tunings->count - 1]
                                                      : &(struct kiln_result){0};
    if (!keep_text(&copy.tuning.platform_name, like->tuning.platform_name, arena) ||
        !keep_text(&copy.tuning.device_name, like->tuning.device_name, arena) ||
        !keep_text(&copy.tuning.kernel, like->tuning.kernel, arena) ||
        (copy.tuning.macros && !keep_text(&copy.tuning.macros, like->tuning.macros, arena)) ||
        !keep_text(&copy.note, like->note, arena))
        return false;
    if (!slot) {
        struct kiln_result **items =
            kiln_arena_grow(arena, tunings->items, tunings->count, sizeof *items);
        if (!items || !(slot = kiln_arena_array(arena, 1, sizeof *slot)) ||
            !kiln_map_put(&tunings->by_key, result->key, slot))
            return false;
        tunings->items = items;
        items[tunings->count++] = slot;
    }
    *slot = copy;
    return true;
}

void kiln_tunings_release(struct kiln_tunings *tunings)
{
    kiln_comments_release(&tunings->comments);
    kiln_map_release(&tunings->by_key);
    kiln_arena_release(&tunings->arena);
    *tunings = (struct kiln_tunings){0};
}

kiln_status kiln_tunings_load(struct kiln_tunings *tunings, const char *path, kiln_error **error)
{
    struct kiln_arena arena = {0};
    struct kiln_bytes text;
    kiln_status status = kiln_file_read(&text, path, &arena, error);
    if (status == KILN_OK)
        status = kiln_tunings_parse(tunings, text.data, text.size, path, error);
    kiln_arena_release(&arena);
    return status;
}

kiln_status kiln_tunings_load_if_present(struct kiln_tunings *tunings, const char *path,
                                         kiln_error **error)
{
    if (access(path, F_OK) && errno == ENOENT)
        return KILN_OK;
    return kiln_tunings_load(tunings, path, error);
}

/* The sync is the slow part, so the check comes after it. */
static kiln_status replace(const struct kiln_rewrite *rewrite, struct kiln_bytes text,
                           kiln_error **error)
{
    struct kiln_output output;
    kiln_status status = kiln_output_open(&output, rewrite->path, 0666, error);
    if (status == KILN_OK &&
        !(kiln_file_write(output.fd, text.data, text.size) && kiln_system_sync(output.fd)))
        status = KILN_FAIL_ERRNO(error, "write", rewrite->path);
    if (status == KILN_OK)
        status = kiln_rewrite_check(rewrite, error);
    if (status == KILN_OK)
        status = kiln_output_commit(&output, false, error);
    kiln_output_close(&output);
    return status;
}

static kiln_status save(struct kiln_tunings *tunings, const struct kiln_rewrite *rewrite,
                        kiln_error **error)
{
    struct kiln_buffer text = {0};
    kiln_tunings_print(&text, tunings);
    kiln_status status;
    if (text.failed)
        status = KILN_FAIL_MEMORY(error);
    else if (text.size > KILN_MAX_FILE_BYTES)
        status = KILN_FAIL(error, KILN_ERROR_LIMIT, "%s would be larger than the limit of %d MiB",
                           rewrite->path, KILN_MAX_FILE_BYTES >> 20);
    else
        status = replace(rewrite, kiln_buffer_bytes(&text), error);
    kiln_buffer_release(&text);
    return status;
}

/* The map cannot remove, so it is made anew. */
static bool take_out(struct kiln_tunings *tunings, struct kiln_key key)
{
    const size_t count = tunings->count;
    kiln_map_release(&tunings->by_key);
    tunings->by_key = (struct kiln_map){0};
    tunings->count = 0;
    bool mapped = true;
    for (size_t i = 0; i < count; i++) {
        struct kiln_result *result = tunings->items[i];
        if (kiln_key_equal(result->key, key))
            continue;
        tunings->items[tunings->count++] = result;
        mapped &= kiln_map_put(&tunings->by_key, result->key, result);
    }
    return mapped;
}

static kiln_status update(struct kiln_tunings *tunings, const struct kiln_result *added,
                          const struct kiln_key *removed, const char *path, kiln_error **error)
{
    struct kiln_rewrite rewrite = {0};
    if (path)
        kiln_rewrite_begin(&rewrite, path, TURN_MILLISECONDS);
    kiln_status status = path ? kiln_tunings_load_if_present(tunings, path, error) : KILN_OK;
    const bool changed =
        (!added || kiln_tunings_put(tunings, added)) && (!removed || take_out(tunings, *removed));
    if (!changed && status == KILN_OK)
        status = KILN_FAIL_MEMORY(error);
    if (path && status == KILN_OK)
        status = save(tunings, &rewrite, error);
    kiln_rewrite_end(&rewrite);
    return status;
}

kiln_status kiln_tunings_record(struct kiln_tunings *tunings, const struct kiln_result *result,
                                const char *path, kiln_error **error)
{
    const char *flaw = result && path ? kiln_tuning_flaw(&result->tuning) : NULL;
    if (flaw)
        return KILN_FAIL(error, KILN_ERROR_LIMIT, "%s cannot hold the result for %s: %s", path,
                         result->tuning.kernel, flaw);
    return update(tunings, result, NULL, path, error);
}

kiln_status kiln_tunings_forget(struct kiln_tunings *tunings, struct kiln_key key, const char *path,
                                kiln_error **error)
{
    return update(tunings, NULL, &key, path, error);
}
