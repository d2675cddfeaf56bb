/* Evaluates a conditional as far as it can be known without the driver. */
#ifndef KILN_CACHE_SOURCE_CONDITION_H
#define KILN_CACHE_SOURCE_CONDITION_H

#include "cache/source/branches.h"

/*
 * The truth of an #if, #ifdef, #ifndef or one of their #elif forms, given whole. Sets `*reads_line`
 * if __LINE__ may have a part in it.
 */
enum kiln_truth kiln_condition_truth(struct kiln_branches *branches, const char *directive,
                                     enum kiln_view view, bool *reads_line);

/* Whether a macro is defined at the current line. */
enum kiln_truth kiln_condition_defined(struct kiln_branches *branches, const char *name,
                                       enum kiln_view view);

#endif
