/* Runs a command in Kiln's place: the caller's signals reach it, and its end becomes Kiln's. */
#ifndef KILN_COMPILER_RECORD_SUPERVISE_H
#define KILN_COMPILER_RECORD_SUPERVISE_H

#include <stdbool.h>

struct ending {
    bool started;    /* if not, the cause has been printed */
    int status;      /* its exit status, or as a shell would give it */
    int signal;      /* that ended it, or 0 */
    bool stragglers; /* processes that it started are still running */
};

/* Signals stay blocked afterwards, so that a second Ctrl-C cannot cut the caller's work short. */
struct ending supervise(const char *const *command);

/* Returns the exit status, or ends the process with the command's signal. */
int ending_pass_on(const struct ending *ending);

#endif
