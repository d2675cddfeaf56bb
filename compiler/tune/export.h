/* Writing a library's tunings back out. */
#ifndef KILN_COMPILER_TUNE_EXPORT_H
#define KILN_COMPILER_TUNE_EXPORT_H

#include "compiler/library/library.h"

/* Writes as many tuning files as they need into `folder`, and names them in `tuning_files`. */
kiln_status library_export_tunings(struct library *library, const char *folder, kiln_error **error);

#endif
