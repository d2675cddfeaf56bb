/* Sizes that a manifest works out from macros, such as "1024 / $STEP". */
#ifndef KILN_COMPILER_LIBRARY_ARITHMETIC_H
#define KILN_COMPILER_LIBRARY_ARITHMETIC_H

#include <stdint.h>

/*
 * Evaluates C's integer constants with + - * / % and parentheses, as C does. Returns NULL, or else
 * a clause that says what is wrong.
 */
const char *arithmetic_evaluate(int64_t *out, const char *text);

#endif
