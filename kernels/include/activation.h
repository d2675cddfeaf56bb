/* Activation functions. The includer defines REAL as float or double, and FUNCTION. */
#ifndef KILN_ACTIVATION_H
#define KILN_ACTIVATION_H

#include "types.h"

typedef REAL real;
typedef VEC4(REAL) real4;

#define ACTIVATE_RELU fmax(x, (real)0)
#define ACTIVATE_CLAMP fmin(fmax(x, a), b)
#define ACTIVATE_LEAKY_RELU (x < (real)0 ? a * x : x)
#define ACTIVATE_SIGMOID ((real)1 / ((real)1 + exp(-x)))
#define ACTIVATE_TANH tanh(x)
#define ACTIVATE_SILU (x * ACTIVATE_SIGMOID)
#define ACTIVATE_GELU (x / (real)2 * erfc(-x * rsqrt((real)2)))
#define ACTIVATE_HARD_SWISH (x * clamp(x + (real)3, (real)0, (real)6) / (real)6)

static inline real4 activate(real4 x, real a, real b)
{
    return PASTE(ACTIVATE_, FUNCTION);
}

#endif
