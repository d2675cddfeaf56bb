/* The bundle's layout, for its reader and its writer. Start with docs/internals/format.md. */
#ifndef KILN_CACHE_BUNDLE_FORMAT_H
#define KILN_CACHE_BUNDLE_FORMAT_H

#include "cache/unit/key.h"

#define KILN_MAGIC "\x89KILN\r\n\x1a"

enum {
    KILN_FORMAT_VERSION = 2,
    KILN_MAX_SECTIONS = 64,
    KILN_SECTION_REQUIRED = 1, /* a flag: a reader that does not know the tag must refuse */

    KILN_HEADER_VERSION = 8,
    KILN_HEADER_SECTIONS = 12,
    KILN_HEADER_FILE_SIZE = 16,
    KILN_HEADER_ID = 24,
    KILN_HEADER_LEVEL = 32,
    KILN_HEADER_BYTES = 36,
    KILN_CHECKSUM_BYTES = 8,

    KILN_TABLE_FLAGS = 4,
    KILN_TABLE_OFFSET = 8,
    KILN_TABLE_COUNT = 16,
    KILN_TABLE_BYTES = 24,

    /* An item's row starts with its key. It holds no offset, so that an edit elsewhere leaves it.
     */
    KILN_ROW_BLOCK = 16,
    KILN_ROW_START = 24,
    KILN_ROW_SIZE = 28,
    KILN_ROW_BYTES = 36,

    /* A block's row starts with its name, which is the checksum of its stored bytes. */
    KILN_BLOCK_ROW_OFFSET = 8,
    KILN_BLOCK_ROW_SIZE = 16,
    KILN_BLOCK_ROW_BYTES = 24,

    KILN_ROW_CHECK_BYTES = 4, /* the end of either kind of row */

    KILN_DICTIONARY_BYTES = 32000, /* of a base; zlib's deflate reaches back 32,506 at most */
    KILN_SMALLEST_PIECE = 128,
    KILN_MOST_BESIDE_AN_ITEM = 256 << 10 /* in its block, so that a small item is cheap to read */
};

/* A block's first byte. */
enum kiln_method {
    KILN_METHOD_PLAIN,   /* its contents follow */
    KILN_METHOD_DEFLATE, /* their size, then a deflate stream */
    KILN_METHOD_BASED    /* their size, a base's name, then a stream with that as its dictionary */
};

enum {
    KILN_BLOCK_SIZE = 1,
    KILN_BLOCK_BASE = 5
};

static inline size_t kiln_block_head_bytes(enum kiln_method method)
{
    return method == KILN_METHOD_PLAIN     ? KILN_BLOCK_SIZE
           : method == KILN_METHOD_DEFLATE ? KILN_BLOCK_BASE
                                           : KILN_BLOCK_BASE + KILN_CHECKSUM_BYTES;
}

/* An item is a run of parts. Each starts with 4 bytes: its length times 4, plus its kind. */
enum kiln_part {
    KILN_PART_BYTES, /* that follow */
    KILN_PART_ZEROS,
    KILN_PART_PIECE, /* all the contents of another block, whose name follows */
    KILN_PART_KINDS = 4
};

enum {
    KILN_PART_HEAD_BYTES = 4
};

#define KILN_TAG(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (d) << 24)

/* Every section is a sorted index of items. The comments give the key, then the item. */
enum kiln_section {
    KILN_TARGETS = KILN_TAG('T', 'R', 'G', 'T'),     /* target key: struct kiln_target */
    KILN_KERNELS = KILN_TAG('K', 'E', 'R', 'N'),     /* key of the name: struct kiln_kernel_name */
    KILN_PROGRAMS = KILN_TAG('P', 'R', 'O', 'G'),    /* key of the name: struct kiln_program */
    KILN_VARIANTS = KILN_TAG('V', 'R', 'N', 'T'),    /* KILN_KEY_DECLARED: struct kiln_variant */
    KILN_TUNINGS = KILN_TAG('T', 'U', 'N', 'E'),     /* kiln_tuning_key(): struct kiln_tuning */
    KILN_SOURCES = KILN_TAG('S', 'R', 'C', 'E'),     /* key of the text: the text */
    KILN_DRIVER_CODE = KILN_TAG('D', 'R', 'V', 'C'), /* target or entry key: kiln_driver_code */
    KILN_ENTRIES = KILN_TAG('E', 'N', 'T', 'R'),     /* KILN_KEY_ENTRY: struct kiln_entry */
    KILN_BINARIES = KILN_TAG('C', 'O', 'D', 'E'),    /* KILN_KEY_ENTRY: the binary to load first */
    KILN_SPARES = KILN_TAG('S', 'P', 'A', 'R')       /* KILN_KEY_ENTRY: the one to try next (PTX) */
};

/* The index of blocks. It stands in the section table too, but has no items. */
#define KILN_BLOCKS ((enum kiln_section)KILN_TAG('B', 'L', 'C', 'K'))

/* A known section's place among the indexes, from 0; KILN_MAX_SECTIONS for any other. */
unsigned kiln_section_rank(enum kiln_section section);

/* XXH3-64. */
uint64_t kiln_checksum(struct kiln_bytes bytes, uint64_t seed);

/*
 * What the last bytes of a row must be. An item's row is seeded with its section's tag, and a
 * block's with the bundle's id plus the row's own offset.
 */
static inline uint32_t kiln_row_check(const uint8_t *row, size_t row_bytes, uint64_t seed)
{
    return (uint32_t)kiln_checksum((struct kiln_bytes){row, row_bytes - KILN_ROW_CHECK_BYTES},
                                   seed);
}

#endif
