/* Finding a build by the id that the log, `kiln cache` and `kiln list` show. */
#ifndef KILN_COMPILER_INSPECT_BUILD_ID_H
#define KILN_COMPILER_INSPECT_BUILD_ID_H

#include "cache/bundle/bundle.h"
#include "compiler/cli.h"

/* Whether the text is an id, or more of a variant key. */
bool is_build_id(const char *text);

bool key_has_id(struct kiln_key variant, const char *id);

/*
 * For an operand, which no build options may follow. Errors: KILN_ERROR_NOT_FOUND, and
 * KILN_ERROR_AMBIGUOUS if two builds start with those digits.
 */
kiln_status build_find(struct kiln_variant *out, const struct kiln_bundle *bundle, const char *id,
                       struct cli *cli, kiln_error **error);

/* Whether an operand is to be taken as an id: a kernel's or a program's name may look like one. */
bool names_build(const struct kiln_bundle *bundle, const char *operand);

#endif
