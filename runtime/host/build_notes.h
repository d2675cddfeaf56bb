/* What lets a person recognise a build: its application and its kernels. */
#ifndef KILN_RUNTIME_HOST_BUILD_NOTES_H
#define KILN_RUNTIME_HOST_BUILD_NOTES_H

#include "runtime/core/host.h"

/*
 * The kernels that a unit's source spells out, sorted, for where no driver has built it. No macro
 * is expanded and every branch counts, so the list is only for showing.
 */
struct kiln_texts kiln_kernels_in_text(const struct kiln_unit *unit, struct kiln_arena *arena);

/* See struct kiln_host. */
void kiln_note_in_log(struct kiln_buffer *line, const cl_icd_dispatch *cl, cl_program program,
                      const struct kiln_wanted *wanted);
void kiln_note_in_entry(struct kiln_variant *variant, const cl_icd_dispatch *cl, cl_program program,
                        struct kiln_arena *arena);

#endif
