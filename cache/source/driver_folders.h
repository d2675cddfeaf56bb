/*
 * The folders that a running program's driver searches by itself. Kiln takes no header from them.
 * It only asks whether one of them could give the driver another file than Kiln has found.
 */
#ifndef KILN_CACHE_SOURCE_DRIVER_FOLDERS_H
#define KILN_CACHE_SOURCE_DRIVER_FOLDERS_H

#include "cache/source/found.h"

/* Whether the name is that of a header that compilers bring along, such as stddef.h. */
bool kiln_is_compiler_header(const char *name, size_t length);

/* Whether the name is in a folder of the system's that some drivers search by themselves. */
bool kiln_is_system_header(const char *name);

/* Whether some release of Clang may bring a header of this name, for any language or processor. */
bool kiln_is_clang_header(const char *name);

/* Whether the driver may find, in the system's folders or its compiler's, a file of this name. */
bool kiln_driver_may_bring(const struct kiln_search *search, const char *name);

/*
 * Why the driver's search may not end as Kiln's did, or NULL. `found->header` is NULL if Kiln found
 * no file.
 */
const char *kiln_driver_may_differ(struct kiln_search *search, const struct kiln_found *found,
                                   struct kiln_header_name name, const struct kiln_found *includer);

#endif
