/* What a unit asks of a driver's binary, besides keeping its code. Drivers lose each of these. */
#ifndef KILN_CACHE_UNIT_FEATURES_H
#define KILN_CACHE_UNIT_FEATURES_H

#include "cache/unit/unit.h"

enum kiln_feature {
    KILN_FEATURE_MODULE = 1 << 0,
    KILN_FEATURE_CONSTANTS = 1 << 1,
    KILN_FEATURE_LINK = 1 << 2,
    KILN_FEATURE_PRINTF = 1 << 3, /* its formats are kept beside the code */
    KILN_FEATURE_C_2 = 1 << 4,    /* program-scope variables, and non-uniform work-groups */
    KILN_FEATURE_C_3 = 1 << 5,
    KILN_FEATURE_UNIFORM = 1 << 6,    /* -cl-uniform-work-group-size */
    KILN_FEATURE_FLUSH = 1 << 7,      /* -cl-denorms-are-zero, which may act at run time */
    KILN_FEATURE_LINK_FLUSH = 1 << 8, /* the same, among a link's own options */
};

/* A set of them, with those of its inputs. Contents that are absent count for nothing. */
uint32_t kiln_unit_features(const struct kiln_unit *unit);

/* The options that ask for these features: for the compiler, or else for the linker. */
void kiln_features_options(struct kiln_buffer *out, uint32_t features, bool linking);

/*
 * Whether a binary can be stored with no probe. Constants and a link's inputs are not given again
 * when it is loaded, and the handling of denormals may be the launch's business.
 */
static inline bool kiln_unit_needs_no_probe(const struct kiln_unit *unit)
{
    return !(kiln_unit_features(unit) &
             (KILN_FEATURE_CONSTANTS | KILN_FEATURE_LINK | KILN_FEATURE_FLUSH));
}

#endif
