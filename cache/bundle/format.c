/*
 * How the sections of format.h lead from a kernel's name to its binary:
 *
 * 1. Find the name in KERN, which gives the program's name, and find that in PROG.
 * 2. Join the program's options, a space and the variant's. Their normal form and the program's
 *    source keys give the variant key, as kiln_unit_of_variant() and kiln_unit_key() make it.
 * 3. If the program has candidates and the options define none of their macros, look in TUNE for
 *    that key and the device. Add a space and the winner to the options, or the first candidate if
 *    there is no winner that the program lists, and make the key again.
 * 4. Make the device's target key, then the entry key. Find that in ENTR, check the driver's files
 *    in `built_with`, and build the item of CODE with the normal form as its options.
 * 5. With no binary, find the program's last source key in SRCE, and build that text with the
 *    edits of cache/unit/driver_text.h.
 *
 * SRCE holds flattened sources, the files that they were made from, and SPIR-V modules. To find a
 * program's declared variants, walk VRNT. A bundle with the flag `no-source` has no SRCE or SPAR,
 * and its programs keep their keys.
 */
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
