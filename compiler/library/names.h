/* What a file's name says of its part in a library. Letter case does not count. */
#ifndef KILN_COMPILER_LIBRARY_NAMES_H
#define KILN_COMPILER_LIBRARY_NAMES_H

#include <stdbool.h>

/* Where `kiln extract` puts a bundle's tunings. No program's file takes this name. */
#define LIBRARY_TUNING_FILE "kiln.tuning"

bool name_ends_with(const char *name, const char *suffix);
bool name_is_manifest(const char *name);

/* With a suffix that only OpenCL C has. */
bool name_is_source(const char *name);

/* With the suffix of a SPIR-V module. */
bool name_is_module(const char *name);

#endif
