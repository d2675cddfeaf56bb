/*
 * How the modules tell the command what happened: a file that every process appends events to.
 * Each event is one write(), so a crash loses nothing that came before it. The file lives for one
 * `kiln run` or `kiln record`, and is no stored format.
 *
 * A program may forbid the use of files, or give up its right to this one. So the command also
 * offers shared memory, which takes an event with no system call. Its events follow the file's.
 *
 * A process with a temporary folder of its own reaches neither. It writes to a second memory, a
 * System V segment, which needs no path.
 *
 * On NFS two hosts that append to one file can overwrite each other's bytes. So a process on
 * another host writes a temporary file of its own, beside the journal.
 */
#ifndef KILN_RUNTIME_LAYER_JOURNAL_H
#define KILN_RUNTIME_LAYER_JOURNAL_H

#include "cache/bundle/records.h"
#include "runtime/core/settings.h"

#include <limits.h>
#include <stdatomic.h>

enum kiln_event_kind {
    KILN_EVENT_STARTED = 1, /* a process made an OpenCL call */
    KILN_EVENT_OWN_BINARY,  /* it built a program from a binary of its own */

    KILN_EVENT_HIT,     /* nanoseconds */
    KILN_EVENT_MISS,    /* reason, text (its detail), nanoseconds, variant (or zero) */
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
    const char *application; /* of a VARIANT */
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

/* A link of the journal's name with this ending leads to the memory, which cannot shrink. */
#define KILN_JOURNAL_MEMORY_SUFFIX ".memory"

/* A journal's variable with this ending has the id of the segment. */
#define KILN_JOURNAL_SEGMENT_SUFFIX "_SEGMENT"

struct kiln_journal_memory {
    char journal[PATH_MAX]; /* whose it is: the link names a process, by a number that is not unique
                             */
    atomic_bool incomplete; /* some event found no place */
    atomic_uint used;
    uint8_t events[4 << 20];
};

/* A module's end of a journal. It holds no descriptor. */
struct kiln_journal {
    char *path;                         /* or NULL, if there is no journal */
    struct kiln_journal_memory *memory; /* or NULL */
    atomic_bool cut_off; /* the file has failed, and later events must not overtake */
};

/* Takes the journal that `variable` names, for good. Returns whether one has taken a STARTED. */
bool kiln_journal_join(struct kiln_journal *out, const char *variable);

/* Returns whether the event was kept. */
bool kiln_journal_add(struct kiln_journal *journal, const struct kiln_event *event);

/*
 * Takes the next sound event off the front of `*rest`. Returns false at the end. Sets `*damaged` if
 * it had to skip anything. The event lives in `arena` and in the journal's bytes.
 */
bool kiln_journal_next(struct kiln_event *out, struct kiln_bytes *rest, bool *damaged,
                       struct kiln_arena *arena);

#endif
