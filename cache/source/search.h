/* Which file an #include names, and whether drivers agree on that. */
#ifndef KILN_CACHE_SOURCE_SEARCH_H
#define KILN_CACHE_SOURCE_SEARCH_H

#include "cache/source/found.h"

/* Reads the input's embedded headers. */
kiln_status kiln_search_start(struct kiln_search *search);

/* KILN_ERROR_NOT_FOUND sets no error, and may still set `doubt`. */
kiln_status kiln_search_find(struct kiln_found *out, struct kiln_search *search,
                             struct kiln_header_name name, const struct kiln_found *includer);

#endif
