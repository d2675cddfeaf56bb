/* One program of a library, with its text and its variants. */
#ifndef KILN_COMPILER_LIBRARY_PROGRAM_H
#define KILN_COMPILER_LIBRARY_PROGRAM_H

#include "cache/bundle/bundle.h"
#include "cache/source/flat.h"
#include "cache/unit/unit.h"
#include "compiler/library/limits.h"

struct programs {
    struct program **items;
    size_t count;
};

struct program {
    struct kiln_program record;
    const char *text;                  /* flattened; "" if it is not source */
    const char **file_texts;           /* one for each of `record.files` */
    struct kiln_bytes module;          /* if it is IL */
    struct programs inputs;            /* one for each of `record.inputs`; no library lists them */
    const char *origin;                /* where it is declared, for messages */
    const char *path;                  /* of its own file; NULL unless it was read from one */
    struct kiln_texts written_folders; /* its include folders, as its manifest has them */
    struct {
        struct kiln_flat_file *items;
        size_t count;
    } read;                  /* the files on the disk that it was flattened from, its own first */
    bool in_place;           /* its files are in the folder that it will be saved to */
    bool flattened;          /* its manifest says so */
    struct kiln_texts found; /* kernels that some variant is known to have */
    struct limits limits;    /* from a bundle, they include those of its library */
    struct {
        struct kiln_variant *items;
        size_t count;
    } variants;
};

/* A program with no source, options or variants. The name is copied. */
struct program *program_new(const char *name, struct kiln_arena *arena);

/* Makes it an IL program. The bytes are not copied. */
void program_set_module(struct program *program, struct kiln_bytes module);

/* Makes it a link, and adds an input that is complete. */
void program_add_input(struct program *program, struct program *input, struct kiln_arena *arena);

/* Whether it has a name that is not its file's. */
static inline bool program_is_renamed(const struct program *program)
{
    return program->record.form == KILN_FORM_LINK ||
           strcmp(program->record.name, kiln_program_file(&program->record));
}

/* Whether no compiler sees it until it is on a user's machine, where it is expected to build. */
static inline bool program_is_unbuilt(const struct program *program, bool source_only)
{
    return program->variants.count ? source_only && !program->variants.items[0].optional
                                   : kiln_program_is_whole_source(&program->record);
}

/* Its source or its module. Empty for a link. */
struct kiln_bytes program_contents(const struct program *program);

/* The program itself, then the inputs of each link, to any depth. */
struct programs program_parts(struct program *program, struct kiln_arena *arena);

/* Gives `out` a record, and reads its contents from a bundle. */
kiln_status program_unpack(struct program *out, const struct kiln_program *record,
                           const struct kiln_bundle *bundle, struct kiln_arena *arena,
                           kiln_error **error);

/* Gives `out`, which has a copy of the other's record, a copy of its contents. */
void program_copy_contents(struct program *out, const struct program *other,
                           struct kiln_arena *arena);

/* What differs, such as "another source", if one request would give two units; else NULL. */
const char *program_difference(const struct program *a, const struct program *b);

/* The unit of a variant that has been added, with its contents. */
struct kiln_unit variant_unit(const struct program *program, const struct kiln_variant *variant,
                              struct kiln_arena *arena);

#endif
