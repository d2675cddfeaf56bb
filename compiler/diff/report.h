/* The changes between two bundles, for a person or as JSON. */
#ifndef KILN_COMPILER_DIFF_REPORT_H
#define KILN_COMPILER_DIFF_REPORT_H

#include "compiler/diff/changes.h"

/* Nothing if there are none. */
void changes_print(const struct changes *changes);

void changes_print_json(const struct changes *changes);

#endif
