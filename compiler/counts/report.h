/* Showing hits, misses and the time saved. */
#ifndef KILN_COMPILER_COUNTS_REPORT_H
#define KILN_COMPILER_COUNTS_REPORT_H

#include "compiler/counts/totals.h"
#include "compiler/print.h"

/* Each application, and then the totals. */
void totals_print(const struct totals *totals, struct kiln_arena *arena);

json_t *totals_json(const struct totals *totals);

#endif
