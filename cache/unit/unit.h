/*
 * A build unit: all that a driver needs to make one program. It is source with its options, or an
 * IL module with its constants, or a link of other units. kiln_unit_key() keys it, and
 * kiln_build_unit() builds it.
 */
#ifndef KILN_CACHE_UNIT_UNIT_H
#define KILN_CACHE_UNIT_UNIT_H

#include "cache/unit/driver_text.h"

#define KILN_CREATE_LIBRARY "-create-library"

struct kiln_units {
    struct kiln_unit *items;
    size_t count;
};

struct kiln_unit {
    enum kiln_form form;
    bool object;         /* it is compiled and not linked, as are source and IL in a link */
    const char *options; /* in normal form; of a link, its link options */
    enum kiln_positions positions;  /* what the options can see of the source's markers */
    struct kiln_source_keys source; /* of a module, each is the key of its bytes */
    struct kiln_bytes contents;     /* flattened source, or a module; NULL while only in a bundle */
    struct kiln_constants constants; /* of a module, sorted by id */
    struct kiln_units inputs;        /* of a link: objects and libraries, in order */
    struct kiln_text_plan plan; /* of source; it is not sent to a worker, which makes its own */
};

extern const struct kiln_schema kiln_unit_schema;

/* The variant key. */
struct kiln_key kiln_unit_key(const struct kiln_unit *unit);

/* The key that its contents are stored under. */
static inline struct kiln_key kiln_unit_contents_key(const struct kiln_unit *unit)
{
    return unit->source.at[KILN_POSITIONS_FILES];
}

/* Whether it makes a program that has kernels: neither an object nor a library. */
bool kiln_unit_is_executable(const struct kiln_unit *unit);

/* A unit of flattened source that has no keys, for building only. */
static inline struct kiln_unit kiln_unit_of_text(const char *text, const char *options)
{
    return (struct kiln_unit){.options = options, .contents = kiln_text_bytes(text)};
}

/*
 * The unit of one variant of a program, with no contents. `own_options` may be NULL. Sets
 * `*unkeyable`, unless it is set, if options forbid the use of its key.
 */
kiln_status kiln_unit_of_variant(struct kiln_unit *out, const char **unkeyable,
                                 const struct kiln_program *program, const char *own_options,
                                 struct kiln_arena *arena, kiln_error **error);

/* The same, from its complete options, for a program that is not a link. */
struct kiln_unit kiln_unit_of_options(const char **unkeyable, const struct kiln_program *program,
                                      const struct kiln_build_options *options);

/*
 * The reverse: a program, and the options of a variant that gives this unit. Each part is named
 * after the key of its contents. Returns false when memory runs out.
 */
bool kiln_unit_to_program(struct kiln_program *out, const char **own_options,
                          const struct kiln_unit *unit, struct kiln_arena *arena);

/* Where contents come from. */
struct kiln_contents {
    kiln_status (*read)(struct kiln_bytes *out, const struct kiln_contents *self,
                        struct kiln_key key, kiln_error **error);
};

/* Reads the contents that the unit and its inputs lack. */
kiln_status kiln_unit_read(struct kiln_unit *unit, const struct kiln_contents *from,
                           kiln_error **error);

#endif
