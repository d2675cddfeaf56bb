/* Keys an application's builds. Recording and serving must agree on this. */
#ifndef KILN_RUNTIME_LAYER_KEYING_H
#define KILN_RUNTIME_LAYER_KEYING_H

#include "runtime/core/catalog/catalog.h"
#include "runtime/host/text.h"
#include "runtime/layer/calls.h"

#define KILN_OWN_BINARY "the application loaded a binary itself"

struct kiln_keyed_inputs {
    struct kiln_keyed **items;
    size_t count;
};

/*
 * A build's unit, with all its contents. It outlives the call, the program and the files, since a
 * later link is made of it. It never changes.
 */
struct kiln_keyed {
    struct kiln_shared shared;
    struct kiln_arena arena;
    struct kiln_wanted wanted;            /* only `unkeyable` is sure to be set */
    struct kiln_embedded_headers headers; /* of a compile */
    struct kiln_keyed_inputs inputs;      /* of a link; each is held */
    size_t depth;                         /* of links in links */
    size_t input_count;                   /* at all depths */
};

/* Each is held for the caller, and is NULL when memory runs out. This one needs the `turn`. */
struct kiln_keyed *kiln_key_build(const struct kiln_object *program,
                                  const struct kiln_build_call *call);

/* An input is NULL if Kiln did not see it compiled. */
struct kiln_keyed *kiln_key_link(struct kiln_keyed_inputs inputs, const char *options);

/* Whether the program, and the headers on the disk, would still give that key. Needs the `turn`. */
bool kiln_key_holds(struct kiln_key key, const struct kiln_object *program,
                    const struct kiln_build_call *call);

/* Both accept NULL. */
struct kiln_keyed *kiln_keyed_hold(struct kiln_keyed *keyed);
void kiln_keyed_drop(struct kiln_keyed *keyed);

#endif
