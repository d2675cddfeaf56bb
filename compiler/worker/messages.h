/* What the command and its workers say to each other. Both are one executable, so this may change.
 */
#ifndef KILN_COMPILER_WORKER_MESSAGES_H
#define KILN_COMPILER_WORKER_MESSAGES_H

#include "cache/unit/unit.h"
#include "runtime/core/opencl/target.h"

enum request_kind {
    REQUEST_DEVICES = 1, /* list them; with a `target`, fail unless its device can be shared */
    REQUEST_TARGETS,     /* list the named targets that `family` stands for */
    REQUEST_COMPILE,     /* build `unit`, and finish its binary */
    REQUEST_DIAGNOSE,    /* compile `unit` only as far as it takes to find faults and kernels */
    REQUEST_CHECK,       /* load `binary` and `spare`, and compare their kernels with `entry` */
    REQUEST_PROBE,       /* launch the probe `unit`, or its `binary` or `spare`, in a new process */
    REQUEST_TUNE,        /* find the best local size for the first launch of `unit` */
    REQUEST_COMPARE,     /* check or time `candidates` for the tuned macros of `unit` */
    REQUEST_DRIVER_CODE, /* give, as `binary`, what the driver compiles for its own use */
    REQUEST_MEASURE      /* time the start-up of the library in `bundle` */
};

enum finishing {
    FINISH_FULLY,
    FINISH_KEEPING_IR,
    FINISH_NOTHING
};

/* The tasks of a probe. The first is a REQUEST_COMPILE. */
enum probe_step {
    PROBE_COMPILE,
    PROBE_SOURCE,
    PROBE_BINARY,
    PROBE_SPARE,
    PROBE_STEPS
};

/* How a measured run gets its kernels. */
enum method {
    METHOD_SOURCE,
    METHOD_BINARIES, /* those of the bundle `binaries`, read beforehand */
    METHOD_KILN,     /* libkiln, on the bundle `binaries` */
    METHOD_PRELOAD
};

struct variants {
    struct kiln_variant *items;
    size_t count;
};

struct device {
    struct kiln_target target;
    struct kiln_key key;
    uint64_t type; /* a cl_device_type */
    uint32_t compute_units;
    bool takes_il;
    const char *architecture;            /* as in struct kiln_device */
    struct kiln_texts probed_extensions; /* of a target whose compiler gives no list */
    struct kiln_driver_files files;      /* as in struct kiln_device; for a family, its builder's */
    const char *given_extensions;        /* likewise */
};

/* As the resolver takes a device, in a process that has not opened it. */
static inline struct kiln_device device_for_resolver(const struct device *device)
{
    return (struct kiln_device){.target = device->target,
                                .key = device->key,
                                .architecture = device->architecture,
                                .files = device->files,
                                .given_extensions = device->given_extensions};
}

struct request {
    enum request_kind kind;
    struct kiln_key target;
    const char *family; /* the name of `target`, if that is a family; "KIND:" lists all of a kind */
    struct kiln_texts extensions; /* that variants require of a named target */
    struct kiln_bytes start_code; /* for a listing, whose reply has the new one as `binary` */
    const char *options;

    struct kiln_unit unit;
    struct kiln_launches launches;
    enum finishing finishing;
    bool wants_warnings; /* even if the driver must compile once more to give them */

    struct kiln_entry entry;
    struct kiln_bytes binary, spare;
    enum probe_step probe_step;

    struct device device; /* that has `target`: the workload is read before it is opened */
    enum method method;
    const char *bundle, *binaries;
    const char *libkiln; /* a shared library to use in place of this Kiln's, or "" */
    bool after_boot;     /* `binaries` must come from the disk */
    bool read_only;      /* the home cannot be written */
    bool guess;          /* the arguments that are not described; else `launches` may have them */

    uint32_t tuning_level; /* a second launch, if any, has a local size to check first */
    struct variants candidates;
    const char *tolerance;
};

struct devices {
    struct device *items;
    size_t count;
};

/* Times are in nanoseconds. */
struct measurement {
    uint64_t context;         /* loading the driver, and making the context and the queue */
    uint64_t first;           /* getting every kernel, and launching it once */
    uint64_t steady;          /* launching every kernel once more */
    uint64_t overhead;        /* the benchmark's own work, which is no part of the whole process */
    uint64_t disk_bytes;      /* read from the disk until the first results */
    struct kiln_texts mapped; /* the files that the process had mapped by then */
    uint32_t programs, kernels, launched, guessed;
    struct kiln_launches launches;
    struct kiln_texts
        results; /* for each launch: its label, a tab, and a checksum of its buffers */
};

/* What tuning found. Times are in nanoseconds. */
struct finding {
    bool fixed; /* the kernel depends on its local size, so none was tried */
    struct kiln_range local;
    const char *doubt; /* as in struct kiln_choice, or "" */
    bool confirmed;
    uint32_t winner; /* among the candidates */
    uint64_t default_time, tuned_time, search_time;
};

struct reply {
    const char *problem; /* why the request failed, or "" */
    const char *log;
    bool compile_error; /* the failure lies in the source, so it would happen again */
    bool untried;       /* a probe could not be set up, which says nothing of the driver */
    bool only_plain;    /* the failure is one of finishing, and a plain build may work */
    bool last;          /* the worker must get no other task */
    bool absent;        /* the failure is that the worker's drivers have no device of `target` */

    struct devices devices;
    struct kiln_entry entry;
    struct kiln_bytes binary, spare;
    uint64_t compile_time; /* in nanoseconds: what a program with no binary would have waited */
    struct kiln_texts observed; /* what each launch of a probe gave */
    struct measurement measurement;
    struct finding finding;
};

/* A copy that points only into `arena`. */
struct request request_copy(const struct request *request, struct kiln_arena *arena);

/* Each returns false if the other side is gone. What is received lives in `arena`. */
bool request_send(int channel, const struct request *request);
bool request_receive(struct request *out, int channel, struct kiln_arena *arena);
bool reply_send(int channel, const struct reply *reply);
bool reply_receive(struct reply *out, int channel, struct kiln_arena *arena);

#endif
