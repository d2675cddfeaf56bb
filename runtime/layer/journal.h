/*
 * How the modules tell the command what happened: a file that every process appends events to.
 * Each event is one write(), so a crash loses nothing that came before it. The file lives for one
 * `kiln run` or `kiln record`, and is no stored format.
 */
#ifndef KILN_RUNTIME_LAYER_JOURNAL_H
#define KILN_RUNTIME_LAYER_JOURNAL_H

#include "cache/bundle/records.h"

/* The variables that name each module's journal. */
#define KILN_RUN_JOURNAL "KILN_RUN_JOURNAL"
#define KILN_RECORD_JOURNAL "KILN_RECORD_JOURNAL"

enum kiln_event_kind {
    KILN_EVENT_STARTED = 1, /* a process made an OpenCL call */
    KILN_EVENT_OWN_BINARY,  /* it built a program from a binary of its own */

    KILN_EVENT_HIT,     /* nanoseconds */
    KILN_EVENT_MISS,    /* reason, text (its detail), nanoseconds */
    KILN_EVENT_REFUSED, /* the same, in strict mode */

    KILN_EVENT_SOURCE,    /* source (the key of its contents), and text (flattened) or module */
    KILN_EVENT_VARIANT,   /* variant, text (options), and the unit; follows its SOURCE or inputs */
    KILN_EVENT_LAUNCH,    /* variant, launch; precedes its VARIANT if a build callback launches */
    KILN_EVENT_LEFT_OUT,  /* text: why a build was not recorded */
    KILN_EVENT_EXCESS,    /* some launch was past the limits of distinct.h */
    KILN_EVENT_BUILT,     /* variant, process: every time, after its VARIANT */
    KILN_EVENT_DISCARDED, /* variant, process: that build was released, or built over */
    KILN_EVENT_REQUEST /* libkiln gave a program by name: program, text (options), kernels, variant
                        */
};

struct kiln_event {
    enum kiln_event_kind kind;
    uint32_t reason; /* a kiln_reason */
    uint32_t process;
    uint64_t nanoseconds;
    const char *text;
    const char *program;
    struct kiln_key source;
    struct kiln_key variant;
    struct kiln_bytes module;
    struct kiln_launch launch;

    /* A variant's unit, with `source`. */
    enum kiln_form form;
    bool object;
    struct kiln_constants constants;
    struct kiln_bytes inputs; /* their variant keys */
    const char *kernels;      /* names, separated by `;` */
    bool failed;              /* for a fault of its own */
};

static inline size_t kiln_event_input_count(const struct kiln_event *event)
{
    return event->inputs.size / sizeof(struct kiln_key);
}

static inline struct kiln_key kiln_event_input(const struct kiln_event *event, size_t index)
{
    struct kiln_key key;
    memcpy(&key, event->inputs.data + index * sizeof key, sizeof key);
    return key;
}

/* A journal that lacks an event is given the second mode, which needs no room on the disk. */
enum {
    KILN_JOURNAL_MODE = 0600,
    KILN_JOURNAL_INCOMPLETE_MODE = 0700
};

/* Does nothing if `path` is NULL, or is not there. Returns whether the event was written. */
bool kiln_journal_append(const char *path, const struct kiln_event *event);

/*
 * Takes the next sound event off the front of `*rest`. Returns false at the end. Sets `*damaged` if
 * it had to skip anything. The event lives in `arena` and in the journal's bytes.
 */
bool kiln_journal_next(struct kiln_event *out, struct kiln_bytes *rest, bool *damaged,
                       struct kiln_arena *arena);

#endif
