/* The build units that a journal tells of, and the programs that a library would give them. */
#ifndef KILN_COMPILER_RECORD_UNITS_H
#define KILN_COMPILER_RECORD_UNITS_H

#include "compiler/library/library.h"
#include "compiler/record/naming.h"
#include "compiler/record/watch.h"

/* Set `library` and `naming`, and leave the rest zeroed. */
struct recorded_units {
    struct library *library;
    struct naming *naming;
    struct kiln_arena arena;
    struct kiln_map contents; /* by their key */
    struct kiln_map units;    /* by variant key */
    struct kiln_map files;    /* a program or an input that has a file, by its source's key */
};

void units_gather(struct recorded_units *units, const struct events *events);

/* Lets new inputs share the files of this program, which is in the library. */
void units_note_files(struct recorded_units *units, struct program *program);

/* Whether some link is made of it: it then needs no program of its own. */
bool units_is_input(const struct recorded_units *units, struct kiln_key variant);

/*
 * Makes a program with no name, of which this is the variant with `*options`. Returns NULL, or else
 * why a library would not load it, or would not give it this key.
 */
const char *units_describe(struct program **out, const char **options, struct recorded_units *units,
                           struct kiln_key variant);

/* Names such a program and its files. */
void units_name(struct recorded_units *units, struct program *program, struct kiln_key variant);

/* Whether a manifest can hold it. */
bool text_is_utf8(const char *text);

void units_release(struct recorded_units *units);

#endif
