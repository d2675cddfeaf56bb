/* Journals each build, compile and link as a unit, with options in normal form. */
#include "runtime/core/opencl/build.h"
#include "runtime/host/application.h"
#include "runtime/host/recorder.h"
#include "runtime/layer/devices.h"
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
        cl_build_status status;
        while ((status = kiln_build_status(program, *device)) == CL_BUILD_IN_PROGRESS)
            nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        if (status == CL_BUILD_ERROR)
            return true;
    }
    return false;
}

static void journal_contents(const struct kiln_unit *unit)
{
    struct kiln_event event = {.kind = KILN_EVENT_SOURCE, .source = kiln_unit_contents_key(unit)};
    if (unit->form == KILN_FORM_IL)
        event.module = unit->contents;
    else
        event.text = (const char *)unit->contents.data;
    kiln_record_once(event.source, &event);
}

static void journal_variant(const struct kiln_keyed *keyed, const char *kernels, bool failed)
{
    const struct kiln_unit *unit = &keyed->wanted.unit;
    struct kiln_buffer inputs = {0};
    KILN_EACH (struct kiln_keyed *, input, keyed->inputs)
        kiln_buffer_add(&inputs, &(*input)->wanted.key, sizeof(struct kiln_key));
    if (unit->form != KILN_FORM_LINK)
        journal_contents(unit);
    const struct kiln_event event = {.kind = KILN_EVENT_VARIANT,
                                     .source = kiln_unit_contents_key(unit),
                                     .variant = keyed->wanted.key,
                                     .text = unit->options,
                                     .application = kiln_application_name(),
                                     .form = unit->form,
                                     .object = unit->object,
                                     .constants = unit->constants,
                                     .inputs = kiln_buffer_bytes(&inputs),
                                     .kernels = kernels,
                                     .failed = failed};
    if (inputs.failed)
        leave_out("out of memory");
    else
        kiln_record_once(event.variant, &event);
    kiln_buffer_release(&inputs);
}

static void journal_step(enum kiln_event_kind kind, struct kiln_key variant)
{
    kiln_record(
        &(struct kiln_event){.kind = kind, .variant = variant, .process = (uint32_t)getpid()});
}

static void free_note(struct kiln_shared *self)
{
    struct kiln_recorded *note = (struct kiln_recorded *)self;
    if (note->built)
        journal_step(KILN_EVENT_DISCARDED, note->keyed->wanted.key);
    kiln_keyed_drop(note->keyed);
    free(note);
}

/* Takes `keyed`. NULL if that is, or when memory runs out. */
static struct kiln_shared *new_note(struct kiln_keyed *keyed)
{
    struct kiln_recorded *note = keyed ? malloc(sizeof *note) : NULL;
    if (!note) {
        kiln_keyed_drop(keyed);
        return NULL;
    }
    *note = (struct kiln_recorded){{1, free_note}, .keyed = keyed};
    return &note->shared;
}

/* `program` is NULL if it may be gone. A failure that is the unit's own is kept, to be served. */
static void journal_build(struct kiln_shared *note, cl_program program, cl_int code)
{
    struct kiln_recorded *recorded = (struct kiln_recorded *)note;
    const struct kiln_wanted *wanted = recorded ? &recorded->keyed->wanted : NULL;
    if (code != CL_SUCCESS && !kiln_is_units_fault(code)) {
        leave_out("the driver refused the call, or was short of resources");
        return;
    }
    if (!wanted || wanted->unkeyable) {
        leave_out(wanted ? wanted->unkeyable : "out of memory");
        return;
    }
    struct kiln_arena arena = {0};
    const bool named = program && code == CL_SUCCESS && kiln_unit_is_executable(&wanted->unit);
    journal_variant(recorded->keyed, named ? kernel_names(program, &arena) : "",
                    code != CL_SUCCESS);
    kiln_arena_release(&arena);
    if (code == CL_SUCCESS) {
        journal_step(KILN_EVENT_BUILT, wanted->key);
        recorded->built = true;
    }
}

/* A recording holds the unit, and not the program's own text and options. So that must fail too. */
static bool builds_as_unit(const struct kiln_shared *note, const struct kiln_build_call *call,
                           cl_context context)
{
    const struct kiln_wanted *wanted =
        note ? &((const struct kiln_recorded *)note)->keyed->wanted : NULL;
    if (!wanted || wanted->unkeyable || !wanted->original ||
        (!wanted->options.folders.count &&
         !strncmp(wanted->original, (const char *)wanted->unit.contents.data,
                  strlen(wanted->original))))
        return false;
    struct kiln_arena arena = {0};
    const struct kiln_device_ids devices =
        kiln_build_devices(call->program, call->device_count, call->devices, &arena);
    const struct kiln_builder builder = {&kiln_next, context, devices.items,
                                         (cl_uint)devices.count};
    cl_program program = NULL;
    if (devices.count && kiln_build_unit(&program, &builder, &wanted->unit, "it", NULL) == KILN_OK)
        kiln_next.clReleaseProgram(program);
    kiln_arena_release(&arena);
    return program != NULL;
}

static cl_int record_build(const struct kiln_build_call *call)
{
    cl_program handle = call->program;
    struct kiln_object *program =
        kiln_build_is_well_formed(call) ? kiln_program_find(handle) : NULL;
    if (!program)
        return kiln_pass_build(call);
    pthread_mutex_lock(&program->turn);
    struct kiln_shared *note = new_note(kiln_key_build(program, call));
    pthread_mutex_unlock(&program->turn);

    /* The callback may create kernels, which need the note, and may release the program. */
    struct kiln_shared *before = kiln_object_note(program);
    kiln_object_set_note(program, kiln_shared_hold(note));
    kiln_next.clRetainProgram(handle);
    const cl_int code = kiln_pass_build(call);
    struct kiln_arena arena = {0};
    const bool late =
        code == CL_SUCCESS && call->notify &&
        fails_later(handle, kiln_build_devices(handle, call->device_count, call->devices, &arena));
    kiln_arena_release(&arena);
    if (code != CL_SUCCESS || late)
        kiln_object_set_note(program, kiln_shared_hold(before));
    kiln_shared_drop(before);
    if (program->kind == KILN_FROM_BINARY)
        kiln_record(&(struct kiln_event){.kind = KILN_EVENT_OWN_BINARY});
    else if ((late || kiln_is_units_fault(code)) && builds_as_unit(note, call, program->context))
        leave_out("it fails, but would build once its headers are filled in");
    else
        journal_build(note, handle, late ? CL_BUILD_PROGRAM_FAILURE : code);
    kiln_next.clReleaseProgram(handle);

    kiln_shared_drop(note);
    kiln_object_drop(program);
    return code;
}

/* The object or library that it was last built as, held for the caller; or NULL. */
static struct kiln_keyed *keyed_input(cl_program handle)
{
    struct kiln_object *input = kiln_program_find(handle);
    struct kiln_shared *note = kiln_object_note(input);
    struct kiln_keyed *keyed = note ? ((struct kiln_recorded *)note)->keyed : NULL;
    if (keyed && !keyed->wanted.unkeyable && kiln_unit_is_executable(&keyed->wanted.unit))
        keyed = NULL;
    kiln_keyed_hold(keyed);
    kiln_shared_drop(note);
    kiln_object_drop(input);
    return keyed;
}

static struct kiln_keyed *key_link(const struct kiln_link_call *call)
{
    struct kiln_keyed_inputs inputs = {calloc(call->input_count, sizeof *inputs.items), 0};
    if (!inputs.items)
        return NULL;
    for (; inputs.count < call->input_count; inputs.count++)
        inputs.items[inputs.count] = keyed_input(call->inputs[inputs.count]);
    struct kiln_keyed *keyed = kiln_key_link(inputs, call->options);
    KILN_EACH (struct kiln_keyed *, input, inputs)
        kiln_keyed_drop(*input);
    free(inputs.items);
    return keyed;
}

static cl_program record_link(const struct kiln_link_call *call, cl_int *code)
{
    if (!kiln_link_is_well_formed(call))
        return kiln_pass_link(call, NULL, code);
    struct kiln_shared *note = new_note(key_link(call));
    cl_program handle = kiln_pass_link(call, note, code);
    /* A callback may release the program at any moment, so then it is asked nothing. */
    journal_build(note, call->notify ? NULL : handle, *code);
    kiln_shared_drop(note);
    return handle;
}

void clRecordRequestKILN(cl_program program, const char *name, const char *options,
                         const struct kiln_key *variant)
{
    struct kiln_object *object = kiln_program_find(program);
    struct kiln_shared *shared = kiln_object_note(object);
    struct kiln_recorded *note = (struct kiln_recorded *)shared;
    if (note) {
        pthread_mutex_lock(&object->turn);
        if (!note->requested)
            note->request = *variant;
        note->requested = true;
        pthread_mutex_unlock(&object->turn);
        struct kiln_arena arena = {0};
        kiln_record_once(kiln_key_of_pair(KILN_KEY_LOCAL, kiln_declared_key(name, *variant),
                                          kiln_key_of_text(options)),
                         &(struct kiln_event){.kind = KILN_EVENT_REQUEST,
                                              .program = name,
                                              .text = options,
                                              .kernels = kernel_names(program, &arena),
                                              .variant = *kiln_recorded_variant(note)});
        kiln_arena_release(&arena);
    }
    kiln_shared_drop(shared);
    kiln_object_drop(object);
}

void kiln_record_builds(cl_icd_dispatch *hooks)
{
    kiln_calls_hook(hooks, (struct kiln_build_hooks){record_build, record_link});
}
