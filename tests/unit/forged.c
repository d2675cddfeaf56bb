/* Bundles of both formats that no writer would make, though their checksums hold. */
#include "cache/bundle/format_1.h"
#include "cache/bundle/writer.h"
#include "cache/limits.h"
#include "tests/support/repair.h"
#include "tests/support/sandbox.h"

#include <criterion/criterion.h>
#include <zlib.h>

TestSuite(forged, .init = sandbox_enter, .fini = sandbox_leave);

#define BYTES(text) ((struct kiln_bytes){(const uint8_t *)(text), sizeof(text) - 1})

static void add_header(struct kiln_buffer *out, uint32_t version, uint32_t sections)
{
    kiln_buffer_add_text(out, KILN_MAGIC);
    kiln_buffer_add32(out, version);
    kiln_buffer_add32(out, sections);
    kiln_buffer_add64(out, UINT32_MAX);
    kiln_buffer_add64(out, 7);
    kiln_buffer_add32(out, 0);
}

static void add_table_row(struct kiln_buffer *out, uint32_t tag, uint64_t offset, uint64_t count)
{
    kiln_buffer_add64(out, tag);
    kiln_buffer_add64(out, offset);
    kiln_buffer_add64(out, count);
}

/* Reads the source under `key`, into `*text`. Releases the file. */
static kiln_status read_forged(struct kiln_bytes *text, struct kiln_buffer *file,
                               struct kiln_key key)
{
    struct kiln_bundle *bundle;
    repair_checksums(file->data, file->size);
    cr_assert(!kiln_bundle_open_memory(&bundle, kiln_buffer_bytes(file), NULL));
    const kiln_status status =
        kiln_bundle_get(text, bundle, KILN_SOURCES, key, &sandbox_arena, NULL);
    kiln_bundle_close(bundle);
    kiln_buffer_release(file);
    return status;
}

/* Format 2, with an item of `size` in the block NAMED-00. The next is NAMED-01, and so on. */
static kiln_status read_blocks(struct kiln_bytes *text, uint32_t size,
                               const struct kiln_bytes *blocks, unsigned count)
{
    const uint64_t rows = KILN_HEADER_BYTES + 2 * KILN_TABLE_BYTES + KILN_CHECKSUM_BYTES;
    uint64_t offset = rows + KILN_ROW_BYTES + count * (uint64_t)KILN_BLOCK_ROW_BYTES;
    const struct kiln_key key = {{1}};
    struct kiln_buffer file = {0};
    add_header(&file, 2, 2);
    add_table_row(&file, KILN_SOURCES, rows, 1);
    add_table_row(&file, KILN_BLOCKS, rows + KILN_ROW_BYTES, count);
    kiln_buffer_add64(&file, 0);
    kiln_buffer_add(&file, key.bytes, sizeof key.bytes);
    kiln_buffer_add_text(&file, "NAMED-00");
    kiln_buffer_add64(&file, (uint64_t)size << 32);
    kiln_buffer_add32(&file, 0);
    for (unsigned i = 0; i < count; offset += blocks[i++].size) {
        kiln_buffer_format(&file, "NAMED-0%u", i);
        kiln_buffer_add64(&file, offset);
        kiln_buffer_add64(&file, blocks[i].size);
    }
    for (unsigned i = 0; i < count; i++)
        kiln_buffer_add(&file, blocks[i].data, blocks[i].size);
    return read_forged(text, &file, key);
}

static kiln_status read_block(struct kiln_bytes *text, uint32_t size, struct kiln_bytes block,
                              struct kiln_bytes other)
{
    return read_blocks(text, size, (struct kiln_bytes[]){block, other}, 2);
}

/* A sound block, whose contents are `start` and then zeros. It takes nothing from its `base`. */
static struct kiln_bytes deflated(struct kiln_bytes start, uint32_t size, const char *base)
{
    enum {
        ZLIB_HEAD = 2,
        ZLIB_TAIL = 4
    };
    const enum kiln_method method = base ? KILN_METHOD_BASED : KILN_METHOD_DEFLATE;
    const size_t head = kiln_block_head_bytes(method);
    uLongf length = compressBound(size);
    uint8_t *contents = memcpy(kiln_arena_array(&sandbox_arena, size, 1), start.data, start.size);
    uint8_t *block = kiln_arena_array(&sandbox_arena, head + length, 1);
    cr_assert_eq(compress(block + head - ZLIB_HEAD, &length, contents, size), Z_OK);
    block[0] = (uint8_t)method;
    kiln_store32(block + KILN_BLOCK_SIZE, size);
    if (base)
        memcpy(block + KILN_BLOCK_BASE, base, KILN_CHECKSUM_BYTES);
    return (struct kiln_bytes){block, head + length - ZLIB_HEAD - ZLIB_TAIL};
}

#define SIXTEEN "0123456789abcdef"
#define PIECE SIXTEEN SIXTEEN SIXTEEN SIXTEEN SIXTEEN SIXTEEN SIXTEEN SIXTEEN

#define ABC "\14\0\0\0abc" /* a part of those three bytes */

/* A deflate stream of one stored block, which holds that part. */
#define STREAM "\1\7\0\370\377" ABC

Test(forged, parts_give_bytes_zeros_and_pieces)
{
    struct kiln_bytes text;
    cr_assert_eq(
        read_block(&text, 133, BYTES("\0\14\0\0\0abc\11\0\0\0\2\2\0\0NAMED-01"), BYTES("\0" PIECE)),
        KILN_OK);
    cr_expect(text.size == 133 && !memcmp(text.data, "abc\0\0" PIECE, 133));
}

Test(forged, blocks_and_parts_that_do_not_fit_are_damaged)
{
    const struct {
        const char *what;
        uint32_t size;
        struct kiln_bytes block, other;
    } cases[] = {
        {"too few parts", 4, BYTES("\0\14\0\0\0abc"), BYTES("\0")},
        {"a part past the item", 2, BYTES("\0\14\0\0\0abc"), BYTES("\0")},
        {"a part past the block", 4, BYTES("\0\20\0\0\0abc"), BYTES("\0")},
        {"an empty part", 3, BYTES("\0\0\0\0\0\14\0\0\0abc"), BYTES("\0")},
        {"an unknown part", 3, BYTES("\0\17\0\0\0abc"), BYTES("\0")},
        {"a short piece", 16, BYTES("\0\102\0\0\0NAMED-01"), BYTES("\0" SIXTEEN)},
        {"a piece of another size", 128, BYTES("\0\2\2\0\0NAMED-01"), BYTES("\0" PIECE "!")},
        {"an absent piece", 128, BYTES("\0\2\2\0\0NAMED-02"), BYTES("\0" PIECE)},
        {"an unknown method", 3, BYTES("\3\14\0\0\0abcdefghijklm"), BYTES("\0")},
        {"half a head", 3, BYTES("\2\14\0\0\0NAM"), BYTES("\0")},
        {"a stream that ends early", 3, BYTES("\1\20\0\0\0" STREAM), BYTES("\0")},
        {"more than a stream can hold", 3, BYTES("\1\0\0\0\1" STREAM), BYTES("\0")},
        {"a stream longer than its contents", 3, BYTES("\1\7\0\0\0" STREAM), BYTES("\0")},
        {"an absent base", 3, deflated(BYTES(ABC), 128, "NAMED-02"), BYTES("\0")},
    };
    for (size_t i = 0; i < KILN_COUNT(cases); i++) {
        struct kiln_bytes text;
        cr_expect_eq(read_block(&text, cases[i].size, cases[i].block, cases[i].other),
                     KILN_ERROR_FORMAT, "%s", cases[i].what);
    }
}

Test(forged, neither_a_base_nor_a_piece_may_have_a_base)
{
    const struct kiln_bytes users[] = {deflated(BYTES("\1\2\0\0"), 128, "NAMED-01"),
                                       BYTES("\0\2\2\0\0NAMED-01")};
    for (size_t i = 0; i < KILN_COUNT(users); i++) {
        struct kiln_bytes text,
            blocks[] = {users[i], deflated(BYTES(ABC), 128, NULL), BYTES("\0!")};
        cr_expect_eq(read_blocks(&text, 128, blocks, KILN_COUNT(blocks)), KILN_OK);
        blocks[1] = deflated(BYTES(ABC), 128, "NAMED-02");
        cr_expect_eq(read_blocks(&text, 128, blocks, KILN_COUNT(blocks)), KILN_ERROR_FORMAT);
    }
}

Test(forged, a_small_item_never_costs_a_large_block)
{
    struct kiln_bytes text;
    const uint32_t most = 3 + KILN_MOST_BESIDE_AN_ITEM;
    cr_assert_eq(read_block(&text, 3, deflated(BYTES(ABC), most, NULL), BYTES("\0")), KILN_OK);
    cr_expect_str_eq((const char *)text.data, "abc");
    cr_expect_eq(read_block(&text, 3, deflated(BYTES(ABC), most + 1, NULL), BYTES("\0")),
                 KILN_ERROR_FORMAT);
}

/* Format 1, with one row for the key of `text`. */
static kiln_status read_first_format(enum kiln_section section, const char *text,
                                     struct kiln_bytes blob, uint32_t size)
{
    const uint64_t rows = KILN_HEADER_BYTES + KILN_TABLE_BYTES + KILN_CHECKSUM_BYTES;
    const struct kiln_key key = kiln_key_of_text(text);
    struct kiln_buffer file = {0};
    add_header(&file, 1, 1);
    add_table_row(&file, section, rows, 1);
    kiln_buffer_add64(&file, 0);
    kiln_buffer_add(&file, key.bytes, sizeof key.bytes);
    kiln_buffer_add64(&file, rows + KILN_ROW_1_BYTES);
    kiln_buffer_add32(&file, (uint32_t)blob.size);
    kiln_buffer_add32(&file, size);
    kiln_buffer_add64(&file, 0);
    kiln_buffer_add64(&file, 0);
    kiln_buffer_add(&file, blob.data, blob.size);
    struct kiln_bytes read;
    return read_forged(&read, &file, key);
}

Test(forged, an_outline_that_gives_another_text_is_damaged)
{
    const char *text = "kernel void k() {}";
    const struct kiln_bytes outlines[] = {kiln_text_bytes(text), BYTES("other"),
                                          BYTES("kernel\0" SIXTEEN), BYTES("kernel\00001")};
    for (size_t i = 0; i < KILN_COUNT(outlines); i++)
        cr_expect_eq(
            read_first_format(KILN_OUTLINES, text, outlines[i], (uint32_t)outlines[i].size),
            i ? KILN_ERROR_FORMAT : KILN_OK);
}

Test(forged, impossible_sizes_in_the_first_format_are_refused)
{
    cr_expect_eq(read_first_format(KILN_SOURCES, "a", BYTES("abc"), 2), KILN_ERROR_FORMAT);
    cr_expect_eq(read_first_format(KILN_SOURCES, "a", BYTES("abc"), KILN_MAX_BLOB_BYTES),
                 KILN_ERROR_FORMAT);
    cr_expect_eq(read_first_format(KILN_SOURCES, "a", BYTES("abc"), KILN_MAX_BLOB_BYTES + 1),
                 KILN_ERROR_LIMIT);
}
