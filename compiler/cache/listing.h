/* The entries of a local cache as `kiln cache` shows them, and whose they are. */
#ifndef KILN_COMPILER_CACHE_LISTING_H
#define KILN_COMPILER_CACHE_LISTING_H

#include "compiler/print.h"
#include "runtime/core/local/folder.h"

/* What one application has stored. Entries that name none are those of "unknown". */
struct holding {
    const char *application;
    size_t count;
    uint64_t bytes;
};

struct holdings {
    struct holding *items; /* largest first */
    size_t count;
};

struct holdings cache_holdings(const struct kiln_local *local, struct kiln_local_files files,
                               struct kiln_arena *arena);

/* Keeps one application's. KILN_ERROR_NOT_FOUND, naming those that there are, if it has none. */
kiln_status cache_select(struct kiln_local_files *files, const struct kiln_local *local,
                         const char *application, struct kiln_arena *arena, kiln_error **error);

void cache_print_entry(const struct kiln_local *local, const struct kiln_local_file *file);
json_t *cache_entry_json(const struct kiln_local *local, const struct kiln_local_file *file);

#endif
