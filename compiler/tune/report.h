/* What `kiln tune` prints at its end. */
#ifndef KILN_COMPILER_TUNE_REPORT_H
#define KILN_COMPILER_TUNE_REPORT_H

#include "compiler/tune/run.h"

void tuning_run_print(const struct tuning_run *run, struct kiln_arena *arena);
void tuning_run_print_json(const struct tuning_run *run);

#endif
