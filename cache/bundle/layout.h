/* Writes a packed draft: the header, the indexes of items, the index of blocks, then the blocks. */
#ifndef KILN_CACHE_BUNDLE_LAYOUT_H
#define KILN_CACHE_BUNDLE_LAYOUT_H

#include "cache/bundle/draft.h"
#include "cache/output.h"

kiln_status kiln_draft_write(struct kiln_draft *draft, const struct kiln_output *output,
                             kiln_error **error);

#endif
