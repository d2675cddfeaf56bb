/*
 * Puts a draft's rows in the order in which they are packed. What a hit reads is grouped by program
 * and target, so an edit to one program leaves the others' entries as they are. Sources and
 * variants are small and much alike, so those of neighbouring programs are grouped together.
 */
#ifndef KILN_CACHE_BUNDLE_ARRANGE_H
#define KILN_CACHE_BUNDLE_ARRANGE_H

#include "cache/bundle/draft.h"

/* Gives each row its owner, and sorts the rows so that each group stands together. */
kiln_status kiln_draft_arrange(struct kiln_draft *draft, kiln_error **error);

/* Whether `b` is in the group of `a`, the row before it. */
bool kiln_row_joins(const struct kiln_draft_row *a, const struct kiln_draft_row *b);

/* Whether a hit waits for the items of this section. Entries are read too, but are small. */
bool kiln_section_is_urgent(enum kiln_section section);

#endif
