/* Tuning levels. <kiln/tensor.h> includes this. */
#ifndef KILN_TUNING_H
#define KILN_TUNING_H

/* How hard to search for a local size, at the first run that has no stored result. */
typedef enum kiln_tuning_level {
    KILN_TUNING_NONE = 0, /* use stored results only */
    KILN_TUNING_RAPID = 1,
    KILN_TUNING_NORMAL = 2,
    KILN_TUNING_EXHAUSTIVE = 3
} kiln_tuning_level;

#endif
