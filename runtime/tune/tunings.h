/*
 * A set of tuning results, and the file that holds them:
 *
 *     kiln-tuning 2
 *     device PLATFORM DEVICE
 *     macros VARIANT WINNER LEVEL DEFAULT-NS TUNED-NS NOTE
 *     KERNEL VARIANT GLOBAL LOCAL LEVEL DEFAULT-NS TUNED-NS NOTE
 *
 * Version 1 has no `macros` lines. Names, winners and notes are in quotes, where \xNN is a byte. A
 * `device` line holds for the results below it. It has no driver version, so that they outlive an
 * update. VARIANT is the variant key, which in a `macros` line lacks the tuned macros. A size is
 * written as 32x8x1, and a LOCAL of `driver` means that the driver's own choice won.
 *
 * The tuner ends a note with "(checked)" or "(default kept: why)". A size with neither is kept but
 * not used until `kiln tune` has confirmed it, unless its level is `none`: that is a user's own
 * choice. The note of a `macros` line also has a digest of what was compared.
 *
 * Comments, blank lines, a BOM and CRLF are fine. A damaged line is an error, and the file is then
 * left alone. Saving merges with what the file holds by then, sorts the lines, and replaces it in
 * one step. A comment moves with its line, or to the end if that line is gone.
 */
#ifndef KILN_TUNE_TUNINGS_H
#define KILN_TUNE_TUNINGS_H

#include "cache/bundle/records.h"
#include "cache/map.h"
#include "runtime/tune/comments.h"
#include "runtime/tune/levels.h"

#include <kiln/error.h>

struct kiln_result {
    struct kiln_tuning tuning; /* its sizes have no trailing ones in `global` */
    struct kiln_key key;       /* kiln_tuning_key() of it */
    kiln_tuning_level level;
    uint64_t default_nanoseconds;
    uint64_t tuned_nanoseconds;
    const char *note; /* the program and its options, for the reader of the file */
};

/* Starts zeroed. */
struct kiln_tunings {
    struct kiln_result **items;
    size_t count;
    struct kiln_map by_key;
    struct kiln_arena arena;
    struct kiln_comments comments; /* of the text that was parsed last */
};

/* The result with the same key, or NULL. */
const struct kiln_result *kiln_tunings_find(const struct kiln_tunings *tunings,
                                            const struct kiln_result *result);

/* Copies a result in, in place of one with its key. Returns false when memory runs out. */
bool kiln_tunings_put(struct kiln_tunings *tunings, const struct kiln_result *result);

void kiln_tunings_release(struct kiln_tunings *tunings);

/* Puts a file's results in. `name` is for messages. After a failure, some may have been put. */
kiln_status kiln_tunings_parse(struct kiln_tunings *tunings, const uint8_t *bytes, size_t size,
                               const char *name, kiln_error **error);

/* Appends the file's text, which does not depend on the order that the results came in. */
void kiln_tunings_print(struct kiln_buffer *out, struct kiln_tunings *tunings);

kiln_status kiln_tunings_load(struct kiln_tunings *tunings, const char *path, kiln_error **error);
kiln_status kiln_tunings_load_if_present(struct kiln_tunings *tunings, const char *path,
                                         kiln_error **error);

/*
 * Puts a result in, unless it is NULL. Given a path, also merges with what that file holds by now,
 * and replaces it atomically. If that fails the result is kept in memory all the same, unless the
 * file could not hold it.
 */
kiln_status kiln_tunings_record(struct kiln_tunings *tunings, const struct kiln_result *result,
                                const char *path, kiln_error **error);

/* The same, but takes the result with this key out. Its comments stay. */
kiln_status kiln_tunings_forget(struct kiln_tunings *tunings, struct kiln_key key, const char *path,
                                kiln_error **error);

/* Why the file could not hold this result, or NULL. */
const char *kiln_tuning_flaw(const struct kiln_tuning *tuning);

/* As "64x2", or "driver" for an absent range. */
struct kiln_range_text {
    char text[64];
};
struct kiln_range_text kiln_range_to_text(const struct kiln_range *range);

#endif
