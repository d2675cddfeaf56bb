/* OpenCL's element types on the host. The references compute in double, which holds them all. */
#ifndef KILN_TESTS_KERNELS_TYPES_H
#define KILN_TESTS_KERNELS_TYPES_H

#include <kiln/tensor.h>

struct type {
    const char *name;
    kiln_type id;
    int precision;       /* bits in the significand; 0 for an integer type */
    int lowest_exponent; /* the least number above zero is 2 to this power */
    double low, high;
};

/* NULL if there is none of that name. */
const struct type *type_named(const char *name);

/* The nearest value of the type, ties to even. Integers saturate. */
double type_round(const struct type *type, double value);

/* `value` must be one that the type holds. */
void type_store(const struct type *type, unsigned char *at, double value);
double type_load(const struct type *type, const unsigned char *at);

#endif
