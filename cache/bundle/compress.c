#include "cache/bundle/compress.h"

#include "cache/bundle/blocks.h"
#include "cache/fail.h"

#include <stdlib.h>

enum {
    SMALLEST_DEFLATED = 128, /* below this, inflating costs more than the bytes save */
    MEMORY_LEVEL = 8         /* zlib's default */
};

static const struct kiln_bundle *open_origin(struct kiln_compressor *compressor, const char *path)
{
    struct kiln_bundle **bundle = &compressor->previous;
    if (path == compressor->origin)
        return *bundle;
    compressor->origin = path;
    kiln_bundle_close(*bundle);
    if (kiln_bundle_open(bundle, path, NULL) == KILN_OK &&
        ((*bundle)->version != KILN_FORMAT_VERSION ||
         (*bundle)->level != compressor->draft->level)) {
        kiln_bundle_close(*bundle);
        *bundle = NULL;
    }
    return *bundle;
}

void kiln_compressor_close(struct kiln_compressor *compressor)
{
    if (compressor->started)
        deflateEnd(&compressor->stream);
    kiln_bundle_close(compressor->previous);
    kiln_buffer_release(&compressor->stored);
    kiln_map_release(&compressor->blocks);
}

static bool holds(const struct kiln_block *block, const struct kiln_block_contents *contents)
{
    return block->size == contents->bytes.size && block->based == (contents->base != NULL) &&
           (!block->based || block->base == contents->base->name) &&
           !memcmp(block->bytes, contents->bytes.data, block->size);
}

static bool take_previous(struct kiln_compressor *compressor,
                          const struct kiln_block_contents *contents)
{
    struct kiln_blob blob;
    struct kiln_block *block = NULL;
    struct kiln_extent extent;
    uint8_t *bytes = NULL;
    const struct kiln_draft_row *row = contents->first;
    const struct kiln_bundle *previous = row ? open_origin(compressor, row->item->origin) : NULL;
    if (!previous || kiln_bundle_find(&blob, previous, row->section, row->key, NULL))
        return false;
    const bool taken =
        !kiln_block_read(&block, previous, blob.checksum, contents->bytes.size, NULL) &&
        holds(block, contents) &&
        !kiln_block_read_stored(&bytes, &extent, previous, blob.checksum, NULL);
    if (taken)
        kiln_buffer_add(&compressor->stored, bytes, extent.size);
    kiln_block_release(previous, block);
    free(bytes);
    return taken;
}

static bool start_stream(struct kiln_compressor *compressor, struct kiln_bytes dictionary)
{
    z_stream *stream = &compressor->stream;
    const int result = compressor->started
                           ? deflateReset(stream)
                           : deflateInit2(stream, (int)compressor->draft->level, Z_DEFLATED,
                                          -MAX_WBITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
    compressor->started |= result == Z_OK;
    if (dictionary.size > KILN_DICTIONARY_BYTES)
        dictionary.size = KILN_DICTIONARY_BYTES;
    return result == Z_OK &&
           (!dictionary.size ||
            deflateSetDictionary(stream, dictionary.data, (uInt)dictionary.size) == Z_OK);
}

/* False if that does not make it smaller. A lack of memory marks the buffer as failed. */
static bool deflate_contents(struct kiln_compressor *compressor,
                             const struct kiln_block_contents *contents)
{
    struct kiln_buffer *stored = &compressor->stored;
    const enum kiln_method method = contents->base ? KILN_METHOD_BASED : KILN_METHOD_DEFLATE;
    uint8_t *bytes = kiln_buffer_extend(stored, contents->bytes.size);
    stored->failed |=
        !start_stream(compressor, contents->base ? contents->base_bytes : (struct kiln_bytes){0});
    if (stored->failed)
        return false;
    bytes[0] = (uint8_t)method;
    kiln_store32(bytes + KILN_BLOCK_SIZE, (uint32_t)contents->bytes.size);
    if (contents->base)
        kiln_store64(bytes + KILN_BLOCK_BASE, contents->base->name);
    z_stream *stream = &compressor->stream;
    stream->next_in = (Bytef *)contents->bytes.data;
    stream->avail_in = (uInt)contents->bytes.size;
    stream->next_out = bytes + kiln_block_head_bytes(method);
    stream->avail_out = (uInt)(contents->bytes.size - kiln_block_head_bytes(method));
    const bool smaller = deflate(stream, Z_FINISH) == Z_STREAM_END;
    stored->size = smaller ? stored->size - stream->avail_out : 0;
    return smaller;
}

static kiln_status add_block(const struct kiln_draft_block **out,
                             struct kiln_compressor *compressor, struct kiln_bytes stored,
                             kiln_error **error)
{
    struct kiln_draft *draft = compressor->draft;
    const struct kiln_key key = kiln_key_of_bytes(stored);
    if ((*out = kiln_map_get(&compressor->blocks, key)))
        return KILN_OK;
    struct kiln_draft_block *block = kiln_arena_array(&draft->arena, 1, sizeof *block);
    struct kiln_draft_block **blocks =
        kiln_arena_grow(&draft->arena, draft->blocks.items, draft->blocks.count, sizeof *blocks);
    if (!block || !blocks || !kiln_map_put(&compressor->blocks, key, block))
        return KILN_FAIL_MEMORY(error);
    draft->blocks.items = blocks;
    *out = blocks[draft->blocks.count++] = block;
    block->name = kiln_checksum(stored, 0);
    return kiln_draft_put(&block->stored, draft, stored, error);
}

kiln_status kiln_compress(const struct kiln_draft_block **out, struct kiln_compressor *compressor,
                          const struct kiln_block_contents *contents, kiln_error **error)
{
    struct kiln_buffer *stored = &compressor->stored;
    stored->size = 0;
    if (!compressor->draft->level || contents->bytes.size < SMALLEST_DEFLATED ||
        !(take_previous(compressor, contents) || deflate_contents(compressor, contents))) {
        kiln_buffer_add(stored, &(uint8_t){KILN_METHOD_PLAIN}, 1);
        kiln_buffer_add(stored, contents->bytes.data, contents->bytes.size);
    }
    return stored->failed ? KILN_FAIL_MEMORY(error)
                          : add_block(out, compressor, kiln_buffer_bytes(stored), error);
}
