/*
 * Whether a kernel can tell which work-group it runs in. No run can show that it cannot, as other
 * data may take another path, so this reads its source. Makes no OpenCL call.
 */
#ifndef KILN_TUNE_GROUP_USE_H
#define KILN_TUNE_GROUP_USE_H

#include "cache/arena.h"

/*
 * Sets `*why` to a clause such as "it uses get_local_id", or to NULL if nothing that the kernel may
 * run depends on its work-group. It errs only towards a use. `source` has its includes flattened.
 * Returns false when memory runs out.
 */
bool kiln_find_group_use(const char **why, const char *source, const char *options,
                         const char *kernel, struct kiln_arena *arena);

#endif
