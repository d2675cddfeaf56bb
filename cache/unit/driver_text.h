/*
 * The last changes to a flattened text, which no key sees: taking the part that the options choose,
 * and replacing some of its lines. What to change is worked out when the bundle is written, by
 * cache/source/prepare.h, so nothing here reads the language. Each line keeps its number.
 */
#ifndef KILN_CACHE_UNIT_DRIVER_TEXT_H
#define KILN_CACHE_UNIT_DRIVER_TEXT_H

#include "cache/unit/options.h"

/* When a line is replaced. */
enum kiln_edit_kind {
    KILN_EDIT_INCLUDE =
        1, /* by an #include of the compiler's header, unless a file here has its name */
    KILN_EDIT_UNUSED =
        2,               /* by a marker with a flag, under -Werror with warnings of unused things */
    KILN_EDIT_STRICT = 3 /* the same, under -Werror alone */
};

/* Offsets count from the start of the program's whole text. */
struct kiln_edit {
    uint32_t line;   /* the offset of the line */
    uint32_t name;   /* the offset of the header's name, which follows a `"` */
    uint32_t number; /* for a marker: that of the next line */
    uint8_t kind;
    uint8_t flag; /* for a marker: 1 a header begins, 2 it ends, 3 it is a system header */
};

/* Appends an edit as a program's record stores it. They go in the order of their lines. */
void kiln_edit_store(struct kiln_buffer *edits, struct kiln_edit edit);

/* How to make the driver's text for one variant. */
struct kiln_text_plan {
    bool known;   /* if not, the program's record does not say, and the rest is zero */
    bool chooses; /* only the bytes from `start` to `end` count; with an `end` of 0 there is no text
                   */
    uint32_t start, end;
    struct kiln_bytes edits;
};

struct kiln_text_plan kiln_text_plan_of(const struct kiln_program *program,
                                        const struct kiln_build_options *options);

/* Follows a plan that is known. `options` may be NULL. Returns NULL when memory runs out. */
const char *kiln_driver_text(struct kiln_bytes flattened, const struct kiln_text_plan *plan,
                             const char *options, struct kiln_arena *arena);

#endif
