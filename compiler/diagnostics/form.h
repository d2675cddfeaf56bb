/* A diagnostic as a compiler prints it, and as JSON. */
#ifndef KILN_COMPILER_DIAGNOSTICS_FORM_H
#define KILN_COMPILER_DIAGNOSTICS_FORM_H

#include "compiler/diagnostics/diagnostic.h"

#include <jansson.h>

/* Where it was included from, the message, the source line and a caret; then each note likewise. */
void diagnostic_print(const struct diagnostic *diagnostic);

json_t *diagnostic_json(const struct diagnostic *diagnostic);

#endif
