/*
 * What differs between two bundles. Each change has the thing before and after: it was added if the
 * first is NULL, and removed if the second is.
 */
#ifndef KILN_COMPILER_DIFF_CHANGES_H
#define KILN_COMPILER_DIFF_CHANGES_H

#include "compiler/diff/pairing.h"
#include "compiler/drivers/formats.h"
#include "compiler/library/library.h"
#include "compiler/worker/messages.h"

enum cause {
    CAUSE_SOURCE,
    CAUSE_OPTIONS,
    CAUSE_CONSTANTS,
    CAUSE_DRIVER,
    CAUSE_ENVIRONMENT, /* the driver's variables, or the salt */
    CAUSE_LAUNCHES,
    CAUSE_TUNINGS,
    CAUSE_LIMITS,
    CAUSE_MANIFEST, /* its other keys, which no compiler sees */
    CAUSE_STATE,    /* of an entry, or that there is one */
    CAUSE_DRIVER_CODE,
    CAUSE_NO_SOURCE,
    CAUSE_BINARY, /* with no other cause to be seen */
    CAUSE_COUNT
};

struct causes {
    const char *details[CAUSE_COUNT]; /* NULL for what is no cause; "" if there is no more to say */
};

struct target_change {
    const struct device *targets[SIDES];
    struct causes causes;
};

struct target_changes {
    struct target_change *items;
    size_t count;
};

struct kernel_change {
    const struct kernel_code *codes[SIDES];
};

/* A variant on a target, both of which are in both bundles. */
struct entry_change {
    const struct target_change *target;
    const char *states[SIDES]; /* NULL where there is no entry */
    struct {
        struct kernel_change *items;
        size_t count;
    } kernels;
};

struct variant_change {
    const struct kiln_variant *variants[SIDES];
    struct causes causes;
    struct {
        struct entry_change *items; /* those with another state, or other figures */
        size_t count;
    } entries;
};

struct file_change {
    const struct kiln_source_file *files[SIDES];
};

struct program_change {
    const struct program *programs[SIDES];
    struct causes causes; /* its own, and its variants' */
    struct {
        struct file_change *items;
        size_t count;
    } files;
    struct {
        struct variant_change *items;
        size_t count;
    } variants;
};

/* Starts zeroed, but for `binaries_count`. */
struct changes {
    bool binaries_count; /* a binary whose bytes alone differ is a change */
    struct kiln_arena arena;
    struct library libraries[SIDES];
    struct kiln_map tunings[SIDES]; /* by variant key, a struct kiln_key: the digest of its own */
    struct causes causes;           /* of the bundle as a whole */
    struct target_changes targets;  /* all, changed or not */
    struct {
        struct program_change *items;
        size_t count;
    } programs;
    size_t other_bytes; /* binaries that differ in nothing else */
};

/* Fails if either bundle is damaged anywhere. Release the changes in any case. */
kiln_status changes_find(struct changes *changes, const char *const paths[SIDES],
                         kiln_error **error);
void changes_release(struct changes *changes);

bool changes_exist(const struct changes *changes);
bool causes_exist(const struct causes *causes);
bool target_has_changed(const struct target_change *change);

/* Only where both tell it. */
bool figure_has_changed(const struct kernel_change *change, enum figure figure);

/* ---- The steps of changes_find() -------------------------------------------------------------*/

/* Adds to the details, unless they have that text already. */
void cause_add(struct causes *causes, enum cause cause, const char *detail,
               struct kiln_arena *arena);

/* "a -> b", with "none" for an empty one. */
const char *change_text(const char *before, const char *after, struct kiln_arena *arena);

/* Adds a key to the digest of a set, which starts as zeros and does not depend on the order. */
void digest_add(struct kiln_key *digest, struct kiln_key key);

struct kiln_key launches_digest(struct kiln_launches launches);

kiln_status compare_targets(struct changes *changes, kiln_error **error);

/* Sets the causes and the files of a program that both have, as far as its own record tells. */
void compare_programs(struct program_change *change, struct kiln_arena *arena);

/* Sets its variants. */
kiln_status compare_variants(struct program_change *program, struct changes *changes,
                             kiln_error **error);

/* Sets the entries of a variant that both have, and adds to its causes and to the targets'. */
kiln_status compare_entries(struct variant_change *change, struct changes *changes,
                            kiln_error **error);

#endif
