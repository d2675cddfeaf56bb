/* Build options in normal form. In doubt two strings differ: a false hit gives a wrong result. */
#ifndef KILN_CACHE_UNIT_OPTIONS_H
#define KILN_CACHE_UNIT_OPTIONS_H

#include "cache/bundle/records.h"

/* One -D or -U. */
struct kiln_macro_option {
    const char *text; /* NAME, NAME=value or NAME(parameters)=value, with no quotes round it */
    bool undefines;
    bool exact; /* every driver hands the compiler just this text */
};

struct kiln_build_options {
    const char *normal;        /* what is keyed, and what a flattened source is built with */
    struct kiln_texts folders; /* of -I, in order */
    struct kiln_texts forced;  /* of -include, where dialect.h has taken them out */
    struct kiln_texts defines; /* of -D, in order: NAME or NAME=value */
    struct {
        struct kiln_macro_option *items;
        size_t count;
    } macros;                      /* of -D and -U, in order */
    const char ***by_name;         /* the places in `defines`, sorted by name and then by place */
    bool verbatim;                 /* drivers disagree on where words end, so none was moved */
    enum kiln_positions positions; /* what the options' own __LINE__ or __FILE__ can see */
    const char *unkeyable;         /* why the build cannot be keyed, or NULL */
};

/*
 * Reads a library's options, of which a driver only ever sees the normal form: dialect.h is for a
 * string that goes to a driver as it is. `text` may be NULL. Fails only past the size limit, or
 * when memory runs out.
 */
kiln_status kiln_options_parse(struct kiln_build_options *out, const char *text,
                               struct kiln_arena *arena, kiln_error **error);

/* The same for a program's options followed by a variant's. */
kiln_status kiln_options_join(struct kiln_build_options *out, const char *common, const char *own,
                              struct kiln_arena *arena, kiln_error **error);

/*
 * Moves the file of each `-include FILE` to `forced`, for the flattener. Any that stays in `*text`
 * makes it unkeyable. Returns false when memory runs out.
 */
bool kiln_options_take_forced(struct kiln_texts *forced, const char **text,
                              struct kiln_arena *arena);

/* The last value that -D gives a macro, or NULL. */
const char *kiln_options_macro(const struct kiln_build_options *options, const char *name);

struct kiln_key kiln_variant_key(const struct kiln_source_keys *source,
                                 const struct kiln_build_options *options);

#endif
