/* The two files under /etc/OpenCL that put the layer in every program. */
#ifndef KILN_COMPILER_MACHINE_ENABLE_H
#define KILN_COMPILER_MACHINE_ENABLE_H

#include "compiler/machine/installed.h"
#include "runtime/layer/learn/machine_switch.h"

/* How a loader takes a layer of the machine's. */
enum loader_route {
    ROUTE_NONE,
    ROUTE_VENDOR_FILE,
    ROUTE_LAYER_FILE
};

/* The loader that this command, and so a program with no loader of its own, is given. */
struct loader {
    const char *path; /* NULL if there is none */
    enum loader_route route;
    bool harmed_by_vendor_file; /* it has the fault that runtime/layer/machine/vendor.c covers up */
};

struct layer_state {
    struct loader loader;
    bool enabled;        /* either file is there */
    const char *module;  /* the one that they name, or NULL */
    const char *problem; /* why programs do not get the layer all the same, or NULL */
};

struct layer_state layer_examine(struct kiln_arena *arena);

/* Each is whole or changes nothing. `*changed` is false if the machine was so already. */
kiln_status layer_enable(bool *changed, struct kiln_arena *arena, kiln_error **error);
kiln_status layer_disable(bool *changed, kiln_error **error);

#endif
