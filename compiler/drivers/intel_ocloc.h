/* Running ocloc, Intel's offline compiler. It comes from PATH, and works in a folder of its own. */
#ifndef KILN_COMPILER_DRIVERS_INTEL_OCLOC_H
#define KILN_COMPILER_DRIVERS_INTEL_OCLOC_H

#include "compiler/memory.h"

struct ocloc_run {
    int spawn_error;    /* an errno, if it did not start */
    int signal;         /* that ended it, or 0 */
    bool succeeded;     /* it ended with status 0 */
    const char *output; /* all that it printed */
};

/* `arguments` ends with NULL, and lacks the program's name. */
struct ocloc_run ocloc_run(const char *folder, const char *const *arguments,
                           struct kiln_arena *arena);

/* Writes a file for a run to read. Returns NULL, or else why not. */
const char *ocloc_give(const char *folder, const char *name, struct kiln_bytes contents,
                       struct kiln_arena *arena);

/* Reads and removes a file that a run has left. Empty if there is none. */
struct kiln_bytes ocloc_take(const char *folder, const char *name, struct kiln_arena *arena);

/* Why a run did not succeed. */
const char *ocloc_problem(const struct ocloc_run *run, struct kiln_arena *arena);

#endif
