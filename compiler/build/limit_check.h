/*
 * Holds a build's binaries against the manifest's limits, and warns of spills where it sets none.
 * A binary that passes a limit is sound, so it is written like any other: the build fails, but the
 * next one need not compile it again.
 *
 * Limits are for the library's author. A build that asks for no warnings, such as one on a user's
 * machine, checks none, so that they never cost anyone a binary.
 */
#ifndef KILN_COMPILER_BUILD_LIMIT_CHECK_H
#define KILN_COMPILER_BUILD_LIMIT_CHECK_H

#include "compiler/build/plan.h"
#include "compiler/drivers/formats.h"

/* Starts zeroed, but for the first three. */
struct limit_check {
    const struct library *library;
    struct build_result *result;
    bool no_binaries; /* as in `kiln check` */
    struct kiln_arena arena;
    struct kiln_map limits; /* by program name: a struct limits, with the library's */
    struct kiln_map kept;   /* the set of the kept entries that were checked */
    struct kiln_map groups; /* of struct spill_group */
    struct {
        struct spiller *items;
        size_t count;
    } spillers;
    struct {
        struct checked_target *items;
        size_t count;
    } targets;
};

/* For an entry that was just made. */
void limit_check_made(struct limit_check *check, const struct job *job,
                      const struct packed_entry *packed);

/*
 * The lines of its log that --no-source must keep, since the next build could not check a limit
 * without them. They hold a kernel's name and numbers. Mostly "".
 */
const char *limit_check_needed_log(struct limit_check *check, const struct job *job,
                                   const char *log);

/* For one that is reused from `bundle`. */
kiln_status limit_check_reused(struct limit_check *check, const struct job *job,
                               const struct kiln_bundle *bundle, const struct kiln_entry *entry,
                               kiln_error **error);

/* For the entries of a target that is not built for, and that the output will keep. */
void limit_check_kept(struct limit_check *check, const struct kiln_bundle *bundle,
                      const struct device *target);

/* Once a program's kernels are known, as far as they will be: a limit must name one of them. */
void limit_check_names(struct limit_check *check, const struct program *program, bool all_compiled);

/* After the last entry: tells of spills, and of limits that could not be checked. */
void limit_check_conclude(struct limit_check *check, struct report *report);

void limit_check_release(struct limit_check *check);

#endif
