/* The flags that a bundle was built with: a row for each, under the key of its name. */
#ifndef KILN_CACHE_BUNDLE_REMEMBERED_H
#define KILN_CACHE_BUNDLE_REMEMBERED_H

#include "cache/bundle/bundle.h"

/* It is not required, so a reader that does not know it passes it by. */
#define KILN_REMEMBERED ((enum kiln_section)KILN_TAG('F', 'L', 'A', 'G'))

#define KILN_NO_SOURCE "no-source"

/* What --no-source stores as the binary of an object or a library, which is nothing but IR. */
#define KILN_WITHHELD_BINARY "withheld"

static inline bool kiln_is_withheld(struct kiln_bytes binary)
{
    return binary.size == strlen(KILN_WITHHELD_BINARY) &&
           !memcmp(binary.data, KILN_WITHHELD_BINARY, binary.size);
}

static inline bool kiln_bundle_remembers(const struct kiln_bundle *bundle, const char *flag)
{
    struct kiln_blob row;
    return kiln_bundle_find(&row, bundle, KILN_REMEMBERED, kiln_key_of_text(flag), NULL) == KILN_OK;
}

#endif
