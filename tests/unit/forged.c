/* Bundles of both formats that no writer would make, though their checksums hold. */
#include "cache/bundle/format_1.h"
#include "cache/bundle/writer.h"
#include "cache/limits.h"
#include "tests/support/repair.h"
#include "tests/support/sandbox.h"

#include <criterion/criterion.h>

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

/* Format 2, with an item of `size` in the block NAMED-00. NAMED-01 is the other block. */
static kiln_status read_block(struct kiln_bytes *text, uint32_t size, struct kiln_bytes block,
                              struct kiln_bytes other)
{
    const uint64_t rows = KILN_HEADER_BYTES + 2 * KILN_TABLE_BYTES + KILN_CHECKSUM_BYTES;
    const uint64_t blocks = rows + KILN_ROW_BYTES + 2 * (uint64_t)KILN_BLOCK_ROW_BYTES;
    const struct kiln_key key = {{1}};
    struct kiln_buffer file = {0};
    add_header(&file, 2, 2);
    add_table_row(&file, KILN_SOURCES, rows, 1);
    add_table_row(&file, KILN_BLOCKS, rows + KILN_ROW_BYTES, 2);
    kiln_buffer_add64(&file, 0);
    kiln_buffer_add(&file, key.bytes, sizeof key.bytes);
    kiln_buffer_add_text(&file, "NAMED-00");
    kiln_buffer_add64(&file, (uint64_t)size << 32);
    kiln_buffer_add32(&file, 0);
    for (unsigned i = 0; i < 2; i++) {
        kiln_buffer_format(&file, "NAMED-0%u", i);
        kiln_buffer_add64(&file, blocks + i * block.size);
        kiln_buffer_add64(&file, i ? other.size : block.size);
    }
    kiln_buffer_add(&file, block.data, block.size);
    kiln_buffer_add(&file, other.data, other.size);
    return read_forged(text, &file, key);
}

#define SIXTEEN "0123456789abcdef"
#define PIECE SIXTEEN SIXTEEN SIXTEEN SIXTEEN SIXTEEN SIXTEEN SIXTEEN SIXTEEN

/* A deflate stream of one stored block, which holds a part of the three bytes "abc". */
#define STREAM "\1\7\0\370\377\14\0\0\0abc"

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
        {"a block that is its own base", 3, BYTES("\2\20\0\0\0NAMED-00" STREAM), BYTES("\0")},
        {"a base with a base", 3, BYTES("\2\20\0\0\0NAMED-01" STREAM),
         BYTES("\2\20\0\0\0NAMED-02" STREAM)},
    };
    for (size_t i = 0; i < KILN_COUNT(cases); i++) {
        struct kiln_bytes text;
        cr_expect_eq(read_block(&text, cases[i].size, cases[i].block, cases[i].other),
                     KILN_ERROR_FORMAT, "%s", cases[i].what);
    }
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
