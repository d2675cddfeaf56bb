#include "cache/bundle/format.h"

#include "cache/arena.h"

#include <xxhash.h>

unsigned kiln_section_rank(enum kiln_section section)
{
    static const enum kiln_section order[] = {
        KILN_TARGETS, KILN_PROGRAMS, KILN_KERNELS,  KILN_VARIANTS, KILN_TUNINGS,
        KILN_SOURCES, KILN_ENTRIES,  KILN_BINARIES, KILN_SPARES,   KILN_DRIVER_CODE};
    for (unsigned i = 0; i < KILN_COUNT(order); i++)
        if (order[i] == section)
            return i;
    return KILN_MAX_SECTIONS;
}

uint64_t kiln_checksum(struct kiln_bytes bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.size, seed);
}
