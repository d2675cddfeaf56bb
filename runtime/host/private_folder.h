/* Whether a folder may hold machine code that this user will run. */
#ifndef KILN_RUNTIME_HOST_PRIVATE_FOLDER_H
#define KILN_RUNTIME_HOST_PRIVATE_FOLDER_H

#include <stdbool.h>

/*
 * Whether no other user can write to it, or replace it or any folder or link on the way. One that
 * does not exist yet is judged by what would hold it. A relative path is refused.
 */
bool kiln_folder_is_private(const char *folder);

/* Whether a new folder in this one could be private, as one in /tmp can. */
bool kiln_folder_can_hold_private(const char *folder);

#endif
