/* What the figures of a kernel are called, and how they are written. */
#ifndef KILN_COMPILER_INSPECT_FIGURES_H
#define KILN_COMPILER_INSPECT_FIGURES_H

#include "compiler/drivers/formats.h"
#include "compiler/print.h"
#include "compiler/worker/messages.h"

struct figure_name {
    const char *field;  /* in JSON, and in a manifest's limits */
    const char *label;  /* in a sentence */
    const char *column; /* of a main figure, in a table */
    const char *unit;   /* after a space, or "" */
    const char *share;  /* whose it is, after a space, or "" */
};

extern const struct figure_name figure_names[FIGURE_COUNT];

/* The kernels of what entry_read() gave; none if it has no binary. */
struct kernel_codes figures_of(const struct request *stored, const struct kiln_target *target,
                               struct kiln_arena *arena);

/* A copy with no listings, which outlives the binary. */
struct kernel_code *figures_copy(const struct kernel_code *code, struct kiln_arena *arena);

/* Such as " bytes". Spills have the unit that the kernel's driver counts them in. */
const char *figure_unit(const struct kernel_code *code, enum figure figure);

/* "code size, registers or spills" */
const char *figure_labels(const bool chosen[MAIN_FIGURE_COUNT], struct kiln_arena *arena);

/* An object with each figure, or null for it. `spills` is whether there are any, in any unit. */
json_t *figures_json(const struct kernel_code *code);

#endif
