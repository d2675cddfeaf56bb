/* Every kernel's figures: a table for each target, with a row for each kernel of each variant. */
#ifndef KILN_COMPILER_INSPECT_FIGURE_TABLE_H
#define KILN_COMPILER_INSPECT_FIGURE_TABLE_H

#include "compiler/library/library.h"
#include "compiler/worker/messages.h"

/* The library is one that was unpacked from its `bundle`, and the targets are of that. */
kiln_status figure_tables_print(const struct library *library, struct devices targets,
                                kiln_error **error);
kiln_status figure_tables_print_json(const struct library *library, struct devices targets,
                                     kiln_error **error);

#endif
