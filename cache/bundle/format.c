#include "cache/bundle/format.h"

#include "cache/arena.h"

#include <xxhash.h>

unsigned kiln_section_rank(enum kiln_section section)
{
    /* Binaries come last, so that a bundle that is cut short still has its sources. */
    static const enum kiln_section order[] = {
        KILN_TARGETS,  KILN_KERNELS, KILN_PROGRAMS, KILN_VARIANTS, KILN_TUNINGS, KILN_SOURCES,
        KILN_OUTLINES, KILN_FORMS,   KILN_ENTRIES,  KILN_BINARIES, KILN_SPARES,  KILN_DRIVER_CODE};
    for (unsigned i = 0; i < KILN_COUNT(order); i++)
        if (order[i] == section)
            return i;
    return KILN_MAX_SECTIONS;
}

uint64_t kiln_checksum(struct kiln_bytes bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.size, seed);
}

void kiln_row_encode(uint8_t row[KILN_ROW_BYTES], const struct kiln_blob *blob, uint64_t seed)
{
    memcpy(row, blob->key.bytes, sizeof blob->key.bytes);
    kiln_store64(row + KILN_ROW_OFFSET, blob->offset);
    kiln_store32(row + KILN_ROW_STORED_SIZE, blob->stored_size);
    kiln_store32(row + KILN_ROW_SIZE, blob->size);
    kiln_store64(row + KILN_ROW_BLOB_CHECKSUM, blob->checksum);
    kiln_store64(row + KILN_ROW_CHECKSUM,
                 kiln_checksum((struct kiln_bytes){row, KILN_ROW_CHECKSUM}, seed));
}

bool kiln_row_decode(struct kiln_blob *out, const uint8_t row[KILN_ROW_BYTES], uint64_t seed)
{
    memcpy(out->key.bytes, row, sizeof out->key.bytes);
    out->offset = kiln_load64(row + KILN_ROW_OFFSET);
    out->stored_size = kiln_load32(row + KILN_ROW_STORED_SIZE);
    out->size = kiln_load32(row + KILN_ROW_SIZE);
    out->checksum = kiln_load64(row + KILN_ROW_BLOB_CHECKSUM);
    return kiln_load64(row + KILN_ROW_CHECKSUM) ==
           kiln_checksum((struct kiln_bytes){row, KILN_ROW_CHECKSUM}, seed);
}
