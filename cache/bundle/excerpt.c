#include "cache/bundle/excerpt.h"

#include "cache/fail.h"

struct item {
    struct kiln_key key;
    struct kiln_bytes bytes;
};

/* An excerpt's `memory`. An index's offset is a position among the items. */
struct contents {
    uint64_t note;
    struct item items[];
};

static const struct contents *contents_of(const struct kiln_bundle *excerpt)
{
    return (const struct contents *)excerpt->memory.data;
}

static const struct item *item_at(const struct kiln_bundle *excerpt, uint64_t position)
{
    return &contents_of(excerpt)->items[position];
}

static kiln_status row_at(struct kiln_blob *out, const struct kiln_bundle *excerpt,
                          const struct kiln_index *index, uint64_t position, kiln_error **error)
{
    (void)error;
    const struct item *item = item_at(excerpt, index->offset + position);
    *out = (struct kiln_blob){item->key, (uint32_t)item->bytes.size, index->section,
                              .offset = index->offset + position};
    return KILN_OK;
}

static kiln_status find(struct kiln_blob *out, const struct kiln_bundle *excerpt,
                        const struct kiln_index *index, struct kiln_key key, kiln_error **error)
{
    return index->count && kiln_key_equal(item_at(excerpt, index->offset)->key, key)
               ? row_at(out, excerpt, index, 0, error)
               : KILN_ERROR_NOT_FOUND;
}

static kiln_status read_item(struct kiln_bytes *out, const struct kiln_bundle *excerpt,
                             const struct kiln_blob *blob, struct kiln_arena *arena,
                             kiln_error **error)
{
    const struct kiln_bytes bytes = item_at(excerpt, blob->offset)->bytes;
    const char *copy = kiln_arena_text(arena, (const char *)bytes.data, bytes.size);
    *out = (struct kiln_bytes){(const uint8_t *)copy, bytes.size};
    return copy ? KILN_OK : KILN_FAIL_MEMORY(error);
}

/* Its items were checked when they were taken, and are stored nowhere. */
static const struct kiln_reader reader = {.row = row_at, .find = find, .read = read_item};

kiln_status kiln_bundle_excerpt(const struct kiln_bundle **out, const struct kiln_bundle *bundle,
                                const enum kiln_section *sections, size_t count,
                                struct kiln_key key, uint64_t note, struct kiln_arena *arena,
                                kiln_error **error)
{
    const size_t path_size = strlen(bundle->path) + 1;
    struct kiln_bundle *excerpt = kiln_arena_array(arena, 1, sizeof *excerpt + path_size);
    struct contents *contents =
        kiln_arena_array(arena, 1, sizeof *contents + count * sizeof *contents->items);
    if (!excerpt || !contents)
        return KILN_FAIL_MEMORY(error);
    struct item *items = contents->items;
    contents->note = note;
    excerpt->reader = &reader;
    excerpt->fd = -1;
    excerpt->memory.data = (const uint8_t *)contents;
    memcpy(excerpt->path, bundle->path, path_size);
    for (size_t i = 0; i < count; i++) {
        items[i].key = key;
        const kiln_status status =
            kiln_bundle_get(&items[i].bytes, bundle, sections[i], key, arena, error);
        if (status == KILN_OK)
            excerpt->indexes[excerpt->index_count++] =
                (struct kiln_index){sections[i], .offset = i, .count = 1};
        else if (status != KILN_ERROR_NOT_FOUND)
            return status;
    }
    if (!excerpt->index_count)
        return KILN_ERROR_NOT_FOUND;
    *out = excerpt;
    return KILN_OK;
}

uint64_t kiln_excerpt_note(const struct kiln_bundle *excerpt)
{
    return contents_of(excerpt)->note;
}
