/*
 * A glance at a text for all that could show a kernel its work-group. tune/group_use.h reads the
 * source properly, but is too large for libkiln: this sees a use wherever that does, and in much
 * harmless text too.
 */
#ifndef KILN_RUNTIME_GROUP_WORDS_H
#define KILN_RUNTIME_GROUP_WORDS_H

#include <stdbool.h>

/* For a source that includes nothing, and for its options. */
bool kiln_may_use_group(const char *source, const char *options);

#endif
