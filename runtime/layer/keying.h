/* Keys an application's build. Recording and serving must agree on this. */
#ifndef KILN_RUNTIME_LAYER_KEYING_H
#define KILN_RUNTIME_LAYER_KEYING_H

#include "runtime/catalog.h"
#include "runtime/layer/objects.h"

#define KILN_OWN_BINARY "the program loaded a binary of its own"
#define KILN_SEPARATE_STEPS "the program compiles and links in separate steps"

/* Sets `out->unkeyable` if there is no key, as when memory runs out. `options` may be NULL. */
void kiln_key_build(struct kiln_wanted *out, const struct kiln_object *program, const char *options,
                    struct kiln_arena *arena);

#endif
