/*
 * Where a driver's cache can lie. A driver for the processor loads the code that it makes from
 * there, which a file system that is mounted noexec forbids.
 */
#ifndef KILN_COMPILER_CODE_FOLDER_H
#define KILN_COMPILER_CODE_FOLDER_H

#include "cache/arena.h"

/*
 * `wanted`, or with NULL TMPDIR. If that is mounted noexec, the first place that is not and that
 * this user can write, should there be one: the drivers' own caches, the home, then the system's.
 */
const char *code_folder_choose(const char *wanted, struct kiln_arena *arena);

/* The same for a folder that another user will work in, so only the system's places will do. */
const char *code_folder_choose_public(const char *wanted);

/* Text to add to a driver's failure if its cache was in a noexec `folder`, and else "". */
const char *code_folder_hint(const char *folder, struct kiln_arena *arena);

#endif
