/* Tells a fault in a program from a lack of memory or disk. Drivers give both the same code. */
#ifndef KILN_COMPILER_DRIVERS_FAILURE_H
#define KILN_COMPILER_DRIVERS_FAILURE_H

#include <kiln/error.h>
#include <stdbool.h>

/* Whether the error of a build shows that the same build would fail the same way again. */
bool failure_is_lasting(const kiln_error *error);

/* The same, for a compiler that gives only its log. */
bool log_blames_input(const char *log);

#define NO_KERNEL_NOTE "it has no kernel: is a -D missing?"

/* Whether it met a line of Kiln's own, where the original has text that is not in the key. */
bool failure_is_of_flattening(const kiln_error *error);

#endif
