/* A kernel library in memory: the one kind of input, whatever it was read from. */
#ifndef KILN_COMPILER_LIBRARY_LIBRARY_H
#define KILN_COMPILER_LIBRARY_LIBRARY_H

#include "cache/bundle/writer.h"
#include "cache/source/flatten.h"
#include "compiler/library/program.h"

/* Starts zeroed. Everything lives in `arena`. */
struct library {
    struct kiln_arena arena;
    struct programs programs;
    struct {
        struct kiln_tuning *items; /* of two for one launch, the later counts */
        size_t count;
    } tunings;
    struct limits limits;      /* of its manifest, for every program */
    struct kiln_texts inputs;  /* the files and folders that it was read from */
    struct kiln_texts parts;   /* the files that continue its manifest, as that names them */
    struct kiln_texts targets; /* the names and patterns that its manifest builds for */
    struct kiln_texts
        tuning_files;           /* as its manifest names them; reading them is the caller's job */
    const char *base;           /* what those names start from */
    struct kiln_bundle *bundle; /* the bundle that it was read from, or NULL */
    bool in_pieces;             /* large sources are saved as pieces.h says */
    struct kiln_map by_name;    /* programs */
    struct kiln_map declared;   /* a variant's position in its program, by kiln_declared_key() */
    struct kiln_map outside;    /* the file that a name stands for, if that is not in the library */
    struct kiln_map details;    /* the set of the variants' launches and requirements */

    /* Set the first before reading, or a bundle from --no-source is refused. Its texts are "". */
    bool needs_no_source;
    bool no_source; /* it is from such a bundle, or is to be packed as one */
};

void library_release(struct library *library);

/* ---- Reading and writing (load.c, unpack.c, pack.c, save.c) ----------------------------------*/

/* What the command line adds to every program. */
struct library_additions {
    const char *options;
    struct kiln_texts folders;
};

/* Reads a folder, manifest, source file or bundle. `additions` may be NULL. */
kiln_status library_load(struct library *library, const char *input,
                         const struct library_additions *additions, kiln_error **error);

/* Copies the library that a bundle holds. Programs and variants come sorted. */
kiln_status library_unpack(struct library *library, const struct kiln_bundle *bundle,
                           kiln_error **error);

/* Writes all but targets and entries. */
kiln_status library_pack(const struct library *library, struct kiln_writer *writer,
                         kiln_error **error);

/*
 * Writes the flattened sources, then kiln.yaml, each atomically. Loading the folder gives the same
 * keys. A name that would lead out of the folder is changed so that it does not. A manifest
 * that would be past the limit for a file is written in parts.
 */
kiln_status library_save(const struct library *library, const char *folder, kiln_error **error);

/* A part is named for its contents, so that replacing kiln.yaml changes all parts at once. */
const char *library_part_name(struct kiln_bytes contents, struct kiln_arena *arena);

/* Whether library_save() would write just this kiln.yaml. */
bool library_saves_as(const struct library *library, struct kiln_bytes manifest);

/* ---- Making one (library.c) ------------------------------------------------------------------*/

/* NULL if there is none. */
struct program *library_find(const struct library *library, const char *name);

/* Adds a program with no source, options or variants. The name is copied, and must be new. */
struct program *library_add_program(struct library *library, const char *name);

/* Gives a program its source, with the keys and the files that flattening found. */
void library_set_source(struct library *library, struct program *program,
                        const struct kiln_flat_source *source);

/*
 * Adds a variant to a program that has its source and options, and sets its `program` and `key`.
 * One that is there already gains the launches and requirements. What it points to is not copied.
 */
kiln_status library_add_variant(struct library *library, struct program *program,
                                struct kiln_variant variant, kiln_error **error);

/* What a driver builds a variant's binary with: its complete options, or its link options. */
const char *variant_options(const struct program *program, const struct kiln_variant *variant,
                            struct kiln_arena *arena);

/* `gemm.cl [-DT=float]`, for messages. */
const char *variant_label(const struct kiln_variant *variant, struct kiln_arena *arena);

size_t library_variant_count(const struct library *library);

#endif
