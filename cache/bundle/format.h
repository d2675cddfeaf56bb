/* The bundle's layout, shared by its reader and its writer. docs/format.md describes it. */
#ifndef KILN_CACHE_BUNDLE_FORMAT_H
#define KILN_CACHE_BUNDLE_FORMAT_H

#include "cache/unit/key.h"

#define KILN_MAGIC "\x89KILN\r\n\x1a"

enum {
    KILN_FORMAT_VERSION = 1,
    KILN_MAX_SECTIONS = 64,
    KILN_SECTION_REQUIRED = 1, /* a flag: a reader that does not know the tag must refuse */

    KILN_HEADER_VERSION = 8,
    KILN_HEADER_SECTIONS = 12,
    KILN_HEADER_FILE_SIZE = 16,
    KILN_HEADER_ID = 24,
    KILN_HEADER_LEVEL = 32,
    KILN_HEADER_BYTES = 36,

    KILN_TABLE_FLAGS = 4,
    KILN_TABLE_OFFSET = 8,
    KILN_TABLE_COUNT = 16,
    KILN_TABLE_BYTES = 24,

    KILN_ROW_OFFSET = 16,
    KILN_ROW_STORED_SIZE = 24,
    KILN_ROW_SIZE = 28,
    KILN_ROW_BLOB_CHECKSUM = 32,
    KILN_ROW_CHECKSUM = 40,
    KILN_ROW_BYTES = 48,

    KILN_CHECKSUM_BYTES = 8,
    KILN_SMALLEST_PIECE = 256 /* that an outline may refer to */
};

#define KILN_TAG(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (d) << 24)

/* Every section is a sorted index of blobs. The comments give the key, then the blob. */
enum kiln_section {
    KILN_TARGETS = KILN_TAG('T', 'R', 'G', 'T'),     /* target key: struct kiln_target */
    KILN_KERNELS = KILN_TAG('K', 'E', 'R', 'N'),     /* key of the name: struct kiln_kernel_name */
    KILN_PROGRAMS = KILN_TAG('P', 'R', 'O', 'G'),    /* key of the name: struct kiln_program */
    KILN_VARIANTS = KILN_TAG('V', 'R', 'N', 'T'),    /* KILN_KEY_DECLARED: struct kiln_variant */
    KILN_TUNINGS = KILN_TAG('T', 'U', 'N', 'E'),     /* kiln_tuning_key(): struct kiln_tuning */
    KILN_SOURCES = KILN_TAG('S', 'R', 'C', 'E'),     /* key of the text: the text */
    KILN_OUTLINES = KILN_TAG('O', 'U', 'T', 'L'),    /* key of a text: its outline (sharing.h) */
    KILN_FORMS = KILN_TAG('F', 'O', 'R', 'M'),       /* one empty row, if a program is not plain */
    KILN_DRIVER_CODE = KILN_TAG('D', 'R', 'V', 'C'), /* target key: struct kiln_driver_code */
    KILN_ENTRIES = KILN_TAG('E', 'N', 'T', 'R'),     /* KILN_KEY_ENTRY: struct kiln_entry */
    KILN_BINARIES = KILN_TAG('C', 'O', 'D', 'E'),    /* KILN_KEY_ENTRY: the binary to load first */
    KILN_SPARES = KILN_TAG('S', 'P', 'A', 'R')       /* KILN_KEY_ENTRY: the one to try next (PTX) */
};

/* A known section's place in the file, from 0; KILN_MAX_SECTIONS for any other. */
unsigned kiln_section_rank(enum kiln_section section);

/* One row of an index. The blob is zlib-compressed unless its two sizes are equal. */
struct kiln_blob {
    struct kiln_key key;
    uint64_t offset;
    uint32_t stored_size;
    uint32_t size;
    uint64_t checksum; /* of the stored bytes */
};

/* XXH3-64. A row's seed is the bundle's id plus the row's offset; every other seed is 0. */
uint64_t kiln_checksum(struct kiln_bytes bytes, uint64_t seed);

void kiln_row_encode(uint8_t row[KILN_ROW_BYTES], const struct kiln_blob *blob, uint64_t seed);

/* Returns false if the row is damaged. */
bool kiln_row_decode(struct kiln_blob *out, const uint8_t row[KILN_ROW_BYTES], uint64_t seed);

#endif
