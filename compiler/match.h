/* Naming a bundle's target on the command line. */
#ifndef KILN_COMPILER_MATCH_H
#define KILN_COMPILER_MATCH_H

#include "cache/bundle/records.h"

#include <fnmatch.h>

/*
 * Whether `text` is in its platform name, device name or driver version, or starts its key. A
 * family's name must fit whole, as a pattern, since `pocl:avx` is also in `pocl:avx2`.
 */
static inline bool target_is_named(const struct kiln_target *target, struct kiln_key key,
                                   const char *text)
{
    const size_t length = strlen(text);
    if (kiln_target_is_family(target) && strchr(text, ':'))
        return !fnmatch(text, target->device_name, 0);
    /* A short text, such as "3", could start a key by chance. */
    return strcasestr(target->platform_name, text) || strcasestr(target->device_name, text) ||
           strcasestr(target->driver_version, text) ||
           (length >= 8 && !strncmp(kiln_key_to_text(key).text, text, length));
}

#endif
