/* The launches that `kiln tune` is to tune, and what became of each. */
#ifndef KILN_COMPILER_TUNE_AGENDA_H
#define KILN_COMPILER_TUNE_AGENDA_H

#include "compiler/library/library.h"
#include "compiler/worker/messages.h"
#include "runtime/tensor/tunings.h"

enum item_state {
    ITEM_LEFT,    /* not reached */
    ITEM_TUNED,   /* in this run */
    ITEM_STORED,  /* in an earlier one */
    ITEM_SKIPPED, /* it cannot be tuned */
    ITEM_FAILED,
    ITEM_STATES
};

/* One declared launch on one device. */
struct item {
    const struct device *device;
    const struct program *program;
    const struct kiln_variant *variant;
    const struct kiln_launch *launch;

    enum item_state state;
    const char *reason;        /* why it was skipped, or failed */
    struct kiln_result result; /* its key always; the rest once it is tuned or stored */
    uint64_t search_nanoseconds;
};

struct agenda {
    struct item *items;
    size_t count;
};

/* In the library's order, and once for each key. With `kernels`, only launches of those. */
struct agenda agenda_make(const struct library *library, struct devices devices,
                          struct kiln_texts kernels, struct kiln_arena *arena);

/* Marks the launches that have a result of this level or a higher one. */
void agenda_resume(struct agenda agenda, const struct kiln_tunings *stored,
                   kiln_tuning_level level);

size_t agenda_count(struct agenda agenda, enum item_state state);

/* `add 128x256 in add.cl [-DT=float]`, for messages. */
const char *item_label(const struct item *item, struct kiln_arena *arena);

#endif
