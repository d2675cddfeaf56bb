/*
 * Packs an arranged draft's items into blocks. Each group is cut into runs of a few items, and a
 * run into blocks, of which the first is the others' base. So a damaged byte costs one run.
 */
#ifndef KILN_CACHE_BUNDLE_PACKER_H
#define KILN_CACHE_BUNDLE_PACKER_H

#include "cache/bundle/draft.h"

enum {
    KILN_RUN_ITEMS = 16
};

kiln_status kiln_draft_pack(struct kiln_draft *draft, kiln_error **error);

#endif
