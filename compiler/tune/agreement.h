/* Test data that candidates may disagree on, and whether they do. Makes no OpenCL call. */
#ifndef KILN_COMPILER_TUNE_AGREEMENT_H
#define KILN_COMPILER_TUNE_AGREEMENT_H

#include "compiler/launch/types.h"

/*
 * Gives the floats of ordinary test data both signs, a wider range and a full significand, so that
 * a branch on the sign, or a narrower type, shows. Integers may be indexes, and stay as they are.
 */
void roughen(uint8_t *bytes, size_t size, const struct scalar_type *type, uint64_t seed);

/*
 * The offset of the first element that differs, or `size`. `type` is NULL for raw bytes. One NaN is
 * as good as another. With a tolerance, a float may be off by that share of its expected magnitude,
 * or of the buffer's mean magnitude if that is more: a sum near zero has the error of its terms.
 */
size_t find_disagreement(const uint8_t *expected, const uint8_t *found, size_t size,
                         const struct scalar_type *type, double tolerance);

#endif
