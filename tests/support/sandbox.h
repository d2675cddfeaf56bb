/* An empty working folder for a Criterion test, and files in it. Failures end the test. */
#ifndef KILN_TESTS_SUPPORT_SANDBOX_H
#define KILN_TESTS_SUPPORT_SANDBOX_H

#include "cache/arena.h"
#include "cache/buffer.h"

/* Released by sandbox_leave(). */
extern struct kiln_arena sandbox_arena;

/* For a suite's `.init` and `.fini`. */
void sandbox_enter(void);
void sandbox_leave(void);

/* Each makes the folders that the path needs. */
void sandbox_write(const char *path, const char *text);
void sandbox_write_bytes(const char *path, struct kiln_bytes bytes);

struct kiln_bytes sandbox_read(const char *path);

/* How many names the working folder holds. */
unsigned sandbox_count(void);

/* Runs a program from PATH, which must succeed, and returns its output. Skips if there is none. */
const char *sandbox_run(const char *const *arguments);

#endif
