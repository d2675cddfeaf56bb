/* Journals each build that succeeds, as a flattened source and options in normal form. */
#include "runtime/layer/devices.h"
#include "runtime/layer/keying.h"
#include "runtime/layer/record/record.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static void leave_out(const char *why)
{
    kiln_record(&(struct kiln_event){.kind = KILN_EVENT_LEFT_OUT, .text = why});
}

static const char *kernel_names(cl_program program, struct kiln_arena *arena)
{
    const char *names;
    kiln_info_text(&names, &kiln_next, (struct kiln_subject){.program = program},
                   CL_PROGRAM_KERNEL_NAMES, arena);
    return names ? names : "";
}

/* A build with a callback may go on after the call. Waits for it, and says whether it failed. */
static bool fails_later(cl_program program, struct kiln_device_ids devices)
{
    KILN_EACH (cl_device_id, device, devices) {
        cl_build_status status = CL_BUILD_NONE;
        while (!kiln_next.clGetProgramBuildInfo(program, *device, CL_PROGRAM_BUILD_STATUS,
                                                sizeof status, &status, NULL) &&
               status == CL_BUILD_IN_PROGRESS)
            nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        if (status == CL_BUILD_ERROR)
            return true;
    }
    return false;
}

static void journal_variant(const struct kiln_wanted *wanted, const char *kernels)
{
    const struct kiln_key source = kiln_unit_contents_key(&wanted->unit);
    kiln_record_once(source,
                     &(struct kiln_event){.kind = KILN_EVENT_SOURCE,
                                          .source = source,
                                          .text = (const char *)wanted->unit.contents.data});
    kiln_record_once(wanted->key, &(struct kiln_event){.kind = KILN_EVENT_VARIANT,
                                                       .source = source,
                                                       .variant = wanted->key,
                                                       .text = wanted->options.normal,
                                                       .kernels = kernels});
}

static void journal_step(enum kiln_event_kind kind, struct kiln_key variant)
{
    kiln_record(
        &(struct kiln_event){.kind = kind, .variant = variant, .process = (uint32_t)getpid()});
}

static void journal_built(struct kiln_shared *note)
{
    struct kiln_recorded *recorded = (struct kiln_recorded *)note;
    if (!recorded)
        return;
    journal_step(KILN_EVENT_BUILT, recorded->variant);
    recorded->built = true;
}

static void free_note(struct kiln_shared *note)
{
    const struct kiln_recorded *recorded = (const struct kiln_recorded *)note;
    if (recorded->built)
        journal_step(KILN_EVENT_DISCARDED, recorded->variant);
    free(note);
}

static struct kiln_shared *new_note(struct kiln_key variant)
{
    struct kiln_recorded *note = malloc(sizeof *note);
    if (note)
        *note = (struct kiln_recorded){{1, free_note}, variant, false};
    return note ? &note->shared : NULL;
}

static cl_int CL_API_CALL build_program(cl_program handle, cl_uint count,
                                        const cl_device_id *devices, const char *options,
                                        kiln_build_callback callback, void *user_data)
{
    struct kiln_object *program = kiln_program_find(handle);
    if (!program)
        return kiln_next.clBuildProgram(handle, count, devices, options, callback, user_data);
    struct kiln_arena arena = {0};
    struct kiln_wanted wanted;
    kiln_key_build(&wanted, program, options, &arena);

    /* The callback may create kernels, which need the note, and may release the program. */
    struct kiln_shared *before = kiln_object_note(program);
    struct kiln_shared *note = wanted.unkeyable ? NULL : new_note(wanted.key);
    kiln_object_set_note(program, kiln_shared_hold(note));
    kiln_next.clRetainProgram(handle);
    const cl_int code =
        kiln_next.clBuildProgram(handle, count, devices, options, callback, user_data);
    const bool failed =
        code != CL_SUCCESS ||
        (callback && fails_later(handle, kiln_build_devices(handle, count, devices, &arena)));
    if (failed)
        kiln_object_set_note(program, kiln_shared_hold(before));
    kiln_shared_drop(before);
    if (program->kind == KILN_FROM_BINARY)
        kiln_record(&(struct kiln_event){.kind = KILN_EVENT_OWN_BINARY});
    else if (failed)
        leave_out("the build failed");
    else if (wanted.unkeyable)
        leave_out(wanted.unkeyable);
    else
        journal_variant(&wanted, kernel_names(handle, &arena));
    if (!failed)
        journal_built(note);
    kiln_next.clReleaseProgram(handle);

    kiln_shared_drop(note);
    kiln_object_drop(program);
    kiln_arena_release(&arena);
    return code;
}

static cl_int CL_API_CALL compile_program(cl_program handle, cl_uint count,
                                          const cl_device_id *devices, const char *options,
                                          cl_uint header_count, const cl_program *headers,
                                          const char **header_names, kiln_build_callback callback,
                                          void *user_data)
{
    leave_out(KILN_SEPARATE_STEPS);
    return kiln_next.clCompileProgram(handle, count, devices, options, header_count, headers,
                                      header_names, callback, user_data);
}

void kiln_record_builds(cl_icd_dispatch *hooks)
{
    hooks->clBuildProgram = build_program;
    hooks->clCompileProgram = compile_program;
}
