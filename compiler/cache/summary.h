/* How much a local cache holds, and how much of it is still to be built. */
#ifndef KILN_COMPILER_CACHE_SUMMARY_H
#define KILN_COMPILER_CACHE_SUMMARY_H

#include "compiler/print.h"
#include "runtime/core/local/folder.h"

struct cache_summary {
    const struct kiln_local *local;
    size_t entries;
    size_t waiting; /* entries with no binary yet, which a job or `kiln cache finish` would build */
    size_t failed;  /* entries that were given up on, or are damaged */
    uint64_t bytes;
    bool busy; /* a job is waiting or at work */
};

/* It reads no source and no binary. A folder that is not there is an empty cache. */
kiln_status cache_summarise(struct cache_summary *out, const struct kiln_local *local,
                            kiln_error **error);

void cache_summary_print(const struct cache_summary *summary);
json_t *cache_summary_json(const struct cache_summary *summary);

#endif
