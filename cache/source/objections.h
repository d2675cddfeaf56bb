/*
 * What a compiler objects to only while headers are files, and so would accept once they are
 * flattened. A program that has such a thing gets no key, since its build must go on failing.
 */
#ifndef KILN_CACHE_SOURCE_OBJECTIONS_H
#define KILN_CACHE_SOURCE_OBJECTIONS_H

#include "cache/source/flattener.h"

/* For something that draws a warning, if the line in hand is reached. */
void kiln_object_if_warnings_fail(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                                  const char *what);

/* Follows a line that is copied. */
void kiln_objections_add_line(struct kiln_flattener *flattener, const struct kiln_line *line);

/* For a directive that is not copied as it stands. */
void kiln_objections_drop_line(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                               const struct kiln_line *line);

/* At an #include. */
void kiln_objections_include(struct kiln_flattener *flattener, const struct kiln_frame *frame);

/* Before the first line of a file, and after its last. */
void kiln_objections_enter(struct kiln_flattener *flattener, struct kiln_frame *frame);
void kiln_objections_leave(struct kiln_flattener *flattener, const struct kiln_frame *frame);

#endif
