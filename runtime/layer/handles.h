/*
 * A table of objects by OpenCL handle. The caller locks it. Each change takes effect in one store,
 * so the child of a fork() at any moment finds it whole.
 */
#ifndef KILN_RUNTIME_LAYER_HANDLES_H
#define KILN_RUNTIME_LAYER_HANDLES_H

#include <stdbool.h>

struct kiln_object;

/* Starts zeroed. */
struct kiln_handles {
    struct kiln_handle_rows *_Atomic rows;
};

/* NULL if there is none. */
struct kiln_object *kiln_handles_get(const struct kiln_handles *table, const void *handle);

/* Takes the place of any object with the same handle. False when memory runs out. */
bool kiln_handles_put(struct kiln_handles *table, const void *handle, struct kiln_object *object);

void kiln_handles_remove(struct kiln_handles *table, const void *handle);
void kiln_handles_each(const struct kiln_handles *table, void (*visit)(struct kiln_object *object));

#endif
