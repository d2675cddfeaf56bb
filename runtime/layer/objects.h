/*
 * Follows the programs and kernels that the application holds. Their handles stay the driver's own.
 * A handle that is not known here, because memory ran out or it is not valid, is passed on as is.
 */
#ifndef KILN_RUNTIME_LAYER_OBJECTS_H
#define KILN_RUNTIME_LAYER_OBJECTS_H

#include "cache/unit/unit.h"
#include "runtime/layer/entry.h"

#include <pthread.h>
#include <stdatomic.h>

/* The first member of anything that threads share, and free with its last reference. */
struct kiln_shared {
    atomic_size_t references;
    void (*destroy)(struct kiln_shared *self);
};

/* Both accept NULL. */
struct kiln_shared *kiln_shared_hold(struct kiln_shared *shared);
void kiln_shared_drop(struct kiln_shared *shared);

enum kiln_program_kind {
    KILN_FROM_SOURCE,
    KILN_FROM_BINARY,
    KILN_FROM_IL,
    KILN_FROM_LINK
};

struct kiln_il {
    struct kiln_arena arena;
    struct kiln_bytes module;        /* empty if memory ran out, for it or for a constant */
    struct kiln_constants constants; /* sorted by id */
};

/* A program or a kernel. Its last three members belong to objects.c. */
struct kiln_object {
    struct kiln_shared shared;
    const void *handle;
    struct kiln_object *program; /* of a kernel */
    enum kiln_program_kind kind; /* of a program */
    cl_context context;          /* of a program */
    char *source;                /* of a program from source; NULL if it has a NUL inside */
    struct kiln_il il;           /* of a program from IL */
    pthread_mutex_t turn; /* for changing `il` or the note, or making the next note from them */
    size_t builds;        /* that the serving layer has passed to the driver; guarded by `turn` */

    size_t users;   /* the application's references, and a program's kernels */
    size_t kernels; /* how many of those are kernels */
    struct kiln_shared *note;
};

/* The object with this handle, held for the caller; or NULL. */
struct kiln_object *kiln_program_find(cl_program handle);
struct kiln_object *kiln_kernel_find(cl_kernel handle);
void kiln_object_drop(struct kiln_object *object);

bool kiln_program_has_kernels(const struct kiln_object *program);

/* What the module knows of an object, held for the caller; or NULL. `object` may be NULL. */
struct kiln_shared *kiln_object_note(const struct kiln_object *object);

/* Replaces the note, and takes over the caller's reference to it. `note` may be NULL. */
void kiln_object_set_note(struct kiln_object *object, struct kiln_shared *note);

/* Starts to follow a new kernel of `program`, and holds `note`. False when memory runs out. */
bool kiln_kernel_follow(cl_kernel handle, struct kiln_object *program, struct kiln_shared *note);

/* The hooks for clCreateProgramWithSource(), clReleaseProgram() and clReleaseKernel(). */
cl_program CL_API_CALL kiln_program_from_source(cl_context context, cl_uint count,
                                                const char **strings, const size_t *lengths,
                                                cl_int *errcode_ret);
cl_int CL_API_CALL kiln_program_release(cl_program handle);
cl_int CL_API_CALL kiln_kernel_release(cl_kernel handle);

/* CL_KERNEL_FUNCTION_NAME, or NULL if it cannot be had. */
const char *kiln_kernel_name_of(cl_kernel handle, struct kiln_arena *arena);

/* Hooks the calls that create programs, but from IL, and that retain and release objects. */
void kiln_objects_hook(cl_icd_dispatch *hooks);

/* The hook for clCreateProgramWithBinary(), for a module that has more to do there. */
cl_program CL_API_CALL kiln_program_from_binary(cl_context context, cl_uint count,
                                                const cl_device_id *devices, const size_t *sizes,
                                                const unsigned char **binaries, cl_int *statuses,
                                                cl_int *errcode_ret);

/* Follows a program that the module has made in that call's stead, and returns it. */
cl_program kiln_program_follow_binary(cl_program program, cl_context context);

/* The same for a program from IL, and takes `il`. */
cl_program kiln_program_follow_il(cl_program program, cl_context context, struct kiln_il il);

/* The same for a link's program, and holds `note`. False when memory runs out. */
bool kiln_program_follow_link(cl_program program, cl_context context, struct kiln_shared *note);

#endif
