/* `kiln build --tuning`. */
#ifndef KILN_COMPILER_TUNE_IMPORT_H
#define KILN_COMPILER_TUNE_IMPORT_H

#include "compiler/library/library.h"

/* Adds a tuning file's results for the library's variants, and the file to its inputs. */
kiln_status library_import_tunings(struct library *library, const char *path, kiln_error **error);

#endif
