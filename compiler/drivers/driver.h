/* What the command knows of particular drivers. Those that it finishes for have a file here. */
#ifndef KILN_COMPILER_DRIVERS_DRIVER_H
#define KILN_COMPILER_DRIVERS_DRIVER_H

#include "compiler/worker/session.h"
#include "runtime/core/drivers/traits.h"

/* Any function may be NULL. They run in a worker. */
struct driver {
    const char *finishing; /* what finishing makes, in a few words */
    uint32_t revision;     /* raise it when finishing changes, so that old entries are rebuilt */
    bool bakes_launches;   /* whether the binary depends on the launches */
    bool fills_cache; /* finishing leaves the binary, and needs a new worker to give driver code */

    bool hides_warnings; /* its log has them only if the build fails */

    /* The folder in its cache for what it compiles as it starts, with a file for each entry. */
    const char *start_folder;

    /* What its logs call the source, in those of its releases that ignore #line. */
    const char *source_name;

    /* Sets the environment, before any driver is loaded. */
    void (*prepare)(void);

    /* Why a context on the device may keep other programs from having one, or NULL. Makes none. */
    const char *(*why_not_shared)(cl_device_id device);

    /* Has the driver compile all that it needs for itself, and waits until its cache has that. */
    void (*make_own_code)(struct session *session);

    /*
     * For a driver whose link takes long: lists the kernels of a compiled object. False unless it
     * is sure that the object would link by itself.
     */
    bool (*read_object)(struct kiln_kernels *out, cl_program object, const struct session *session,
                        struct kiln_arena *arena);

    /* Before each compile, for a driver whose cache could give it the log of another text. */
    void (*forget_programs)(const struct session *session, struct kiln_arena *arena);

    /* Before each build that will be finished. Returns why none can be, or NULL. */
    const char *(*before_compiling)(struct session *session, struct kiln_arena *arena);

    /* Gives a program the code of an `earlier` binary of it, so that it is not compiled again. */
    void (*reuse)(cl_program program, struct kiln_bytes earlier, const struct session *session,
                  struct kiln_arena *arena);

    /* Improves the plain binary in `reply` and sets the entry's state, or notes why not. */
    void (*finish)(struct reply *reply, struct session *session, const struct request *request,
                   struct kiln_arena *arena);

    /* Does for a binary that is to be checked what a hit does. Returns what the driver gets. */
    struct kiln_bytes (*before_loading)(const struct session *session,
                                        const struct request *request, struct kiln_arena *arena);
};

extern const struct driver driver_pocl, driver_nvidia, driver_rusticl;

/* Never NULL: an unknown driver's binaries are packed as they come. */
const struct driver *driver_of(const struct kiln_target *target);

/* Points every known driver's cache at a folder. Call it before the first OpenCL call. */
void isolate_drivers(const char *cache);

/* Gives a worker's cache what the drivers compiled as they started in another's. */
void share_start(const char *from, const char *to);

/* Answers a REQUEST_COMPILE: from source to finished binary. */
void serve_compile(struct reply *reply, struct session *session, const struct request *request,
                   struct kiln_arena *arena);

/* Answers a REQUEST_DIAGNOSE. Its entry has a log and the kernels' names, and no binary. */
void serve_diagnose(struct reply *reply, const struct session *session,
                    const struct request *request, struct kiln_arena *arena);

/* A copy of the log of a build in a session, with its positions as the user's files and lines. */
const char *driver_relocate_log(const struct session *session, const char *log,
                                const struct kiln_unit *unit, struct kiln_arena *arena);

/* For a unit that compiles, the warnings that a driver with `hides_warnings` has; else "". */
const char *driver_hidden_warnings(const struct session *session, const struct kiln_unit *unit,
                                   struct kiln_arena *arena);

#endif
