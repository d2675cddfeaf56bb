/* One pass over a program: walk.c follows its lines, and includes.c its includes. */
#ifndef KILN_CACHE_SOURCE_FLATTENER_H
#define KILN_CACHE_SOURCE_FLATTENER_H

#include "cache/source/brackets.h"
#include "cache/source/flat.h"
#include "cache/source/markers.h"
#include "cache/source/repeats.h"
#include "cache/source/search.h"

/* The state of `#pragma pack`. */
struct kiln_packing {
    unsigned pushed;
    unsigned set;      /* which setting is in force below those; 0 for the default */
    unsigned settings; /* met so far */
};

/*
 * Most programs take one pass, which evaluates nothing. One that meets a line whose fate depends on
 * its macros asks for another, which does; and so does one that finds more macros to track.
 */
struct kiln_flattener {
    struct kiln_flat_source *out;
    struct kiln_search *search;
    struct kiln_map *tracked;   /* macros, by name; see computed.h */
    struct kiln_arena *arena;   /* for `out` */
    struct kiln_arena *scratch; /* for this pass */
    struct kiln_branches branches;
    struct kiln_marked_text marked;
    struct kiln_map listed; /* the names in out->files */
    struct kiln_builtins builtins;
    struct kiln_brackets brackets;
    struct kiln_packing packing;
    struct kiln_repeats repeats;
    unsigned includes;
    const char *doubtful_arm; /* why the conditionals may not be as they seem, or NULL */
    bool needs_evaluating, tracks_more;
    bool in_region;        /* of a pragma that must begin and end in one file */
    bool relied;           /* something was left out because of what the macros seemed to be */
    bool answered;         /* Kiln has answered a __has_include */
    bool computed;         /* the name of a header came from a macro */
    bool deep, cut;        /* a cycle of includes was followed a long way; or may go on */
    bool guessed_position; /* a marker follows a #line whose effect is not known */
    bool shifted_elif;     /* an #elif follows a marker that may be skipped */
    bool failed;           /* memory ran out */
};

/* One expansion of a file. */
struct kiln_frame {
    struct kiln_found file;
    unsigned depth;
    const struct kiln_branch *base; /* the arm that it began in */
    const char *name;               /* as __FILE__ has it, escaped */
    unsigned long line;             /* of the line in hand, as __LINE__ has it */
    unsigned long next_line;
    const char *comment_end;     /* up to here, the text is a comment if its branch is skipped */
    struct kiln_packing packing; /* at its start */
    bool position_unknown;
    bool started; /* a line that is not blank has been met */
};

/* Appends directives of Kiln's own. */
#define KILN_EMIT(flattener, ...) \
    kiln_marked_add_text(&(flattener)->marked, kiln_arena_format((flattener)->scratch, __VA_ARGS__))

/* ---- walk.c ----------------------------------------------------------------------------------*/

kiln_status kiln_walk_file(struct kiln_flattener *flattener, struct kiln_frame *frame);

/* Adds a file to `out->files`. */
void kiln_walk_list(struct kiln_flattener *flattener, const struct kiln_found *file);

/* Says where the frame's next line is. */
void kiln_walk_mark(struct kiln_flattener *flattener, const struct kiln_frame *frame);

/* An #error. Harmless in a dead branch; in a live one the driver reports it at the user's line. */
void kiln_walk_error(struct kiln_flattener *flattener, const char *subject, const char *cause);

/* Opens an arm. Returns whether its condition may read __LINE__. A NULL `directive` is unknown. */
bool kiln_walk_open_arm(struct kiln_flattener *flattener, const char *directive,
                        const struct kiln_header *guarded, struct kiln_branch *previous);

/* Closes the current arm. */
void kiln_walk_close_arm(struct kiln_flattener *flattener);

/* Whether the line in hand is reached. Asks for a pass that evaluates, if this is none. */
enum kiln_truth kiln_walk_live(struct kiln_flattener *flattener, enum kiln_view view);

/* Set `out->unkeyable` and `out->unverified`, unless they are set. */
void kiln_walk_give_up(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                       const char *what);
void kiln_walk_doubt(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                     const char *what);

/*
 * For a line that cannot be keyed. If it is not reached, returns true, and the caller puts an
 * #error in its place. Otherwise gives up.
 */
bool kiln_walk_excuse(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                      const char *what);

/* ---- includes.c ------------------------------------------------------------------------------*/

/*
 * Puts a header in; the caller marks the line that follows. KILN_ERROR_NOT_FOUND, with no error,
 * says that the program is unkeyable, and that the #include is best left to the driver.
 */
kiln_status kiln_include_named(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                               struct kiln_header_name name);

/* The same for the operand of an #include or #include_next, which may be computed. */
kiln_status kiln_include_operand(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                                 const char *operand, bool next);

/* An #if or #elif, with a number in place of each __has_include that Kiln can answer. */
struct kiln_answered {
    const char *directive;
    const char *obstacle; /* why the line cannot be keyed, or NULL */
    const char *unsure;   /* why the driver may answer otherwise, or NULL */
};

kiln_status kiln_include_answer(struct kiln_answered *answered, struct kiln_flattener *flattener,
                                const struct kiln_frame *frame);

#endif
