/* One command's run with a module in front of its OpenCL calls, and the journal that comes of it.
 */
#ifndef KILN_COMPILER_RECORD_WATCH_H
#define KILN_COMPILER_RECORD_WATCH_H

#include "compiler/memory.h"
#include "compiler/record/supervise.h"
#include "runtime/layer/journal.h"

#include <sys/types.h>

struct events {
    struct kiln_event *items;
    size_t count;
};

/* Set `arena`; the rest starts zeroed. */
struct watch {
    struct kiln_arena *arena;
    const char *scratch; /* a private folder, once one is needed */
    const char *journal; /* or NULL */
    mode_t journal_mode; /* as it was made; a module that fails to write changes it */
    unsigned links;      /* how many the folder holds */
    const struct kiln_journal_memory *memory;  /* or NULL */
    const struct kiln_journal_memory *segment; /* or NULL */
    const char *memory_link;                   /* or NULL */

    /* After watch_run() */
    struct ending ending;
    struct events events;
    const char *incomplete; /* why the journal lacks some of what happened, or NULL */
};

/* Each of these three changes the environment, which the command inherits. */

/* Loads a module, such as "libkiln-layer.so", by both routes. */
kiln_status watch_attach(struct watch *watch, const char *module, kiln_error **error);

/* Starts an empty journal, and names it in `variable`. */
kiln_status watch_start_journal(struct watch *watch, const char *variable, kiln_error **error);

/* Puts a file first in a list of paths, such as KILN_BUNDLE. */
kiln_status watch_list_file(struct watch *watch, const char *variable, const char *path,
                            kiln_error **error);

/* Runs the command, and reads the journal. Warns if that shows no OpenCL call, or is damaged. */
void watch_run(struct watch *watch, const char *const *command);

/* Removes the temporary files. */
void watch_close(const struct watch *watch);

size_t events_count(const struct events *events, enum kiln_event_kind kind);

/* Prints each distinct text of these events once, with its count and its reason if it has one. */
void events_print_causes(const struct events *events, enum kiln_event_kind kind);

#endif
