/* Kiln's own words on the variants of a build, which follow the compiler's messages. */
#ifndef KILN_COMPILER_BUILD_REMARKS_H
#define KILN_COMPILER_BUILD_REMARKS_H

#include "compiler/build/settings.h"

#define WERROR_REMARK "it has warnings, and -Werror makes them errors"

/* Keeps a copy of its texts. A fatal one fails the build. */
void remarks_add(struct build_result *result, struct build_remark remark);

/* Sorts them, so that no order depends on -j, and prints them on standard error. */
void remarks_print(struct build_result *result);

#endif
