/* The parts of libkiln-record.so, which journals what an application builds and launches. */
#ifndef KILN_RUNTIME_LAYER_RECORD_RECORD_H
#define KILN_RUNTIME_LAYER_RECORD_RECORD_H

#include "runtime/layer/journal.h"
#include "runtime/layer/keying.h"

/* The note on a program: its last build. */
struct kiln_recorded {
    struct kiln_shared shared;
    struct kiln_keyed *keyed; /* held */
    atomic_bool built;        /* the build succeeded, and the journal has it */
    struct kiln_key request;  /* the variant that libkiln gave it as, once `requested` is set */
    atomic_bool requested;
};

/* The key that a program's launches are journalled under, or NULL if they are not. */
static inline const struct kiln_key *kiln_recorded_variant(const struct kiln_recorded *note)
{
    if (note && !note->keyed->wanted.unkeyable)
        return &note->keyed->wanted.key;
    return note && note->requested ? &note->request : NULL;
}

/* Journals an event, unless this process has journalled `key` before. Returns once it is there. */
void kiln_record_once(struct kiln_key key, const struct kiln_event *event);

/* Journals a launch, if it is a distinct one. */
void kiln_record_launch(struct kiln_key variant, const struct kiln_launch *launch);

void kiln_record(const struct kiln_event *event);

/* Each puts in the hooks of the file of that name. */
void kiln_record_builds(cl_icd_dispatch *hooks);
void kiln_record_kernels(cl_icd_dispatch *hooks);
void kiln_record_arguments(cl_icd_dispatch *hooks);
void kiln_record_command_buffers(cl_icd_dispatch *hooks);

/* Journals a launch that the driver has accepted, if the kernel is of a recorded program. */
void kiln_record_enqueue(cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                         const size_t *global, const size_t *local);

/* The name of such a kernel, copied into `arena`, and its variant. NULL for any other. */
const char *kiln_recorded_kernel(struct kiln_key *variant, cl_kernel kernel,
                                 struct kiln_arena *arena);

/*
 * Describes what was given to clSetKernelArg(), with a value that borrows from the call. Its kind
 * is zero if it could not be replayed, as an image or a sampler, or is a value that the user did
 * not ask to keep.
 */
struct kiln_argument kiln_describe_argument(size_t size, const void *value);

#endif
