/* Carrying entries over from earlier bundles. */
#ifndef KILN_COMPILER_BUILD_REUSE_H
#define KILN_COMPILER_BUILD_REUSE_H

#include "compiler/build/results.h"

/* Copies the job's entry if `bundle`, which may be NULL, has it whole and made to this recipe. */
bool reuse_entry(struct build_results *results, const struct job *job, struct kiln_key recipe,
                 const struct kiln_bundle *bundle);

/* Copies the library's entries for targets other than `devices`. What is lost is a warning. */
void reuse_other_targets(struct build_results *results, const struct kiln_bundle *bundle,
                         struct devices devices);

/* Holds those entries against the limits, before any is copied. `bundle` may be NULL. */
void reuse_check_other_targets(struct build_results *results, const struct kiln_bundle *bundle,
                               struct devices devices);

/*
 * For a build that has failed: copies the library's entries that it lacks, such as those for other
 * targets, without a word. `bundle` may be NULL. Returns false if the writer has failed.
 */
bool reuse_later(struct build_results *results, const struct kiln_bundle *bundle);

#endif
