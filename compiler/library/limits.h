/*
 * The limits that a manifest sets on its kernels' figures. No key covers them, so changing one
 * compiles nothing. compiler/build/limit_check.h applies them.
 */
#ifndef KILN_COMPILER_LIBRARY_LIMITS_H
#define KILN_COMPILER_LIBRARY_LIMITS_H

#include "cache/bundle/writer.h"
#include "compiler/memory.h"

/*
 * A bundle's section for them, which no runtime reads. A program that has any has a row, under the
 * key of its name, with the library's and its own. Tag 1 repeats, with a record for each limit:
 * 1 figure, 2 kernel, 3 target, 4 most, 5 any.
 */
#define LIMITS_SECTION ((enum kiln_section)KILN_TAG('L', 'I', 'M', 'T'))

/* What a manifest writes in place of a number, to lift a wider limit. */
#define LIMIT_ANY "any"

struct limit {
    const char *figure; /* its `field` in figure_names */
    const char *kernel; /* or "" for all */
    const char *target; /* or "" for all */
    uint64_t most;
    bool any;           /* there is no most */
    const char *origin; /* file:line:column, or a bundle's path; not stored */
};

/* No two have the same figure, kernel and target. */
struct limits {
    struct limit *items;
    size_t count;
};

/* Of two that fit a kernel, the higher rank counts, and then the later. */
static inline unsigned limit_rank(const struct limit *limit)
{
    return (*limit->kernel ? 2U : 0U) + (*limit->target ? 1U : 0U);
}

struct device;
struct document;
struct element;

/* Reads the value of `limits`, which may be absent. Only a program's may name kernels. */
struct limits limits_read(struct document *document, const struct element *node, bool of_program);

/* All that hold for a program, as one list that means the same, sorted by figure. */
struct limits limits_combine(struct limits of_library, struct limits own, struct kiln_arena *arena);

/* Adds a copy of each that is new. Returns the first that `limits` has otherwise, or NULL. */
const struct limit *limits_join(struct limits *limits, struct limits others,
                                struct kiln_arena *arena);

/*
 * Whether its `target` fits: a kind, such as "nvidia"; a family's name or a pattern, such as
 * "amd:gfx10*"; or a part of the name of the platform or the device.
 */
bool limit_is_for(const struct limit *limit, const struct device *device);

/* Equal for lists that are stored alike. */
struct kiln_key limits_key(struct limits limits);

/* An empty list adds nothing. */
kiln_status limits_pack(struct limits limits, const char *program, struct kiln_writer *writer,
                        kiln_error **error);
kiln_status limits_unpack(struct limits *out, const char *program, const struct kiln_bundle *bundle,
                          struct kiln_arena *arena, kiln_error **error);

#endif
