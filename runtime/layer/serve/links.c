/* clLinkProgram(). */
#include "cache/system.h"
#include "runtime/core/opencl/build.h"
#include "runtime/layer/serve/attempt.h"
#include "runtime/layer/serve/serve.h"

struct link {
    const struct kiln_link_call *call;
    struct kiln_outcome **outcomes; /* of each input; held, or NULL */
    cl_program handle;              /* an empty program, which the application gets on a hit */
    struct kiln_attempt attempt;
};

/* What is known of an input, from best to worst. */
enum readiness {
    INPUT_KEYED,      /* an object or a library, made of one unit on every device */
    INPUT_OWN_BINARY, /* or made of such */
    INPUT_DOUBTFUL    /* the driver will most likely refuse it */
};

static bool is_linkable(cl_program program, cl_device_id device)
{
    cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
    kiln_next.clGetProgramBuildInfo(program, device, CL_PROGRAM_BINARY_TYPE, sizeof type, &type,
                                    NULL);
    return type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT || type == CL_PROGRAM_BINARY_TYPE_LIBRARY;
}

static enum readiness readiness_on(cl_program input, const struct kiln_outcome *outcome,
                                   cl_device_id device)
{
    const struct kiln_built *built = kiln_outcome_on(outcome, device);
    if (kiln_outcome_stands_in(outcome))
        return built && outcome->kind == KILN_OUTCOME_DEFERRED ? INPUT_KEYED : INPUT_DOUBTFUL;
    if (!is_linkable(input, device))
        return INPUT_DOUBTFUL;
    if (!outcome)
        return INPUT_OWN_BINARY;
    const bool keyed = built && outcome->keyed &&
                       kiln_key_equal(built->variant, outcome->keyed->wanted.key) &&
                       kiln_build_status(input, device) == CL_BUILD_SUCCESS;
    return keyed ? INPUT_KEYED : INPUT_DOUBTFUL;
}

static enum readiness readiness_of(const struct link *link, cl_uint index)
{
    cl_program input = link->call->inputs[index];
    struct kiln_object *object = kiln_program_find(input);
    enum readiness worst =
        object && object->context == link->call->context ? INPUT_KEYED : INPUT_DOUBTFUL;
    kiln_object_drop(object);
    for (size_t i = 0; worst != INPUT_DOUBTFUL && i < link->attempt.devices.count; i++) {
        const enum readiness here =
            readiness_on(input, link->outcomes[index], link->attempt.devices.items[i]);
        worst = here > worst ? here : worst;
    }
    return worst;
}

/* A driver may read an input's constants as late as the link, where its key has those of then. */
static bool has_new_constants(const struct link *link, cl_uint index)
{
    const struct kiln_outcome *outcome = link->outcomes[index];
    cl_program input = link->call->inputs[index];
    struct kiln_object *object = kiln_program_find(input);
    bool changed = false;
    if (object && object->kind == KILN_FROM_IL) {
        const struct kiln_build_call call = {input, .options = outcome->built.items[0].options,
                                             .object = true};
        pthread_mutex_lock(&object->turn);
        changed = object->il.constants.count &&
                  !kiln_key_holds(outcome->keyed->wanted.key, object, &call);
        pthread_mutex_unlock(&object->turn);
    }
    kiln_object_drop(object);
    return changed;
}

/* For such a driver. One that refuses them now has the ones of the compile. */
static void copy_constants(cl_program binary_program, cl_program input)
{
    struct kiln_object *object = kiln_program_find(input);
    if (object && kiln_next.clSetProgramSpecializationConstant) {
        pthread_mutex_lock(&object->turn);
        KILN_EACH (const struct kiln_constant, constant, object->il.constants)
            kiln_next.clSetProgramSpecializationConstant(
                binary_program, constant->id, constant->value.size, constant->value.data);
        pthread_mutex_unlock(&object->turn);
    }
    kiln_object_drop(object);
}

/* Before the application can look at its context's references, as it may in a callback. */
static void drop_handle(struct link *link)
{
    if (link->handle)
        kiln_next.clReleaseProgram(link->handle);
    link->handle = NULL;
}

/* The driver gets binary programs: some take a built program as an input, and one crashes on an
 * unbuilt one.
 */
static cl_program pass_on(struct link *link, struct kiln_outcome *note, cl_int *code)
{
    drop_handle(link);
    struct kiln_link_call call = *link->call;
    cl_program *inputs = kiln_arena_array(&link->attempt.arena, call.input_count, sizeof *inputs);
    if (!inputs)
        return kiln_no_object(code, CL_OUT_OF_HOST_MEMORY);
    for (cl_uint i = 0; i < call.input_count; i++) {
        struct kiln_outcome *outcome = link->outcomes[i];
        if (kiln_outcome_is(outcome, KILN_OUTCOME_REFUSED))
            return kiln_no_object(code, CL_INVALID_OPERATION);
        inputs[i] = kiln_outcome_program(outcome, call.inputs[i]);
        if (kiln_outcome_stands_in(outcome) && inputs[i] == call.inputs[i])
            return kiln_no_object(code, CL_OUT_OF_RESOURCES);
        if (inputs[i] != call.inputs[i])
            copy_constants(inputs[i], call.inputs[i]);
    }
    call.inputs = inputs;
    return kiln_pass_link(&call, note ? &note->shared : NULL, code);
}

static cl_program pass_on_doubtful(struct link *link, cl_int *code)
{
    cl_program program = pass_on(link, NULL, code);
    if (*code == CL_SUCCESS)
        kiln_report_unkeyable("its inputs were not each compiled once for all its devices",
                              KILN_OK);
    return program;
}

static cl_program link_from_source(struct link *link, cl_int *code)
{
    cl_program program = pass_on(link, link->attempt.next, code);
    kiln_attempt_store(&link->attempt, NULL, *code);
    kiln_attempt_report(&link->attempt, NULL, *code);
    return program;
}

/* A link's failure is stored only with its log, so the driver returned a program for it too. */
static cl_program serve(struct link *link, cl_int *code)
{
    const struct kiln_link_call *call = link->call;
    struct kiln_attempt *attempt = &link->attempt;
    cl_program program = link->handle;
    attempt->next->linked = true;
    if (attempt->result.failure)
        attempt->next->kind = KILN_OUTCOME_REFUSED;
    if (!kiln_program_follow_link(program, call->context, &attempt->next->shared))
        return kiln_no_object(code, CL_OUT_OF_HOST_MEMORY);
    link->handle = NULL;
    *code = attempt->result.failure;
    kiln_attempt_report(attempt, NULL, *code);
    if (call->notify)
        call->notify(program, call->user_data);
    return program;
}

static cl_program resolve(struct link *link, struct kiln_keyed_inputs inputs, cl_int *code)
{
    struct kiln_attempt *attempt = &link->attempt;
    const struct kiln_lookup_result *result = &attempt->result;
    attempt->keyed = kiln_key_link(inputs, link->call->options);
    for (cl_uint i = 0; attempt->keyed && !attempt->keyed->wanted.unkeyable && i < inputs.count;
         i++)
        if (has_new_constants(link, i))
            attempt->keyed->wanted.unkeyable = "a constant was set between a compile and its link";
    attempt->options = link->call->options;
    attempt->may_replay_failure = true;
    if (!kiln_attempt_plan(attempt, NULL))
        return kiln_no_object(code, CL_OUT_OF_HOST_MEMORY);
    kiln_attempt_resolve(attempt, link->call->context, link->handle);
    if (result->forbidden) {
        kiln_attempt_report(attempt, NULL, CL_LINK_PROGRAM_FAILURE);
        return kiln_no_object(code, CL_LINK_PROGRAM_FAILURE);
    }
    if (result->reason || kiln_refuses_options(result->failure))
        return link_from_source(link, code);
    return serve(link, code);
}

static cl_program link_well_formed(struct link *link, cl_int *code)
{
    const struct kiln_link_call *call = link->call;
    struct kiln_attempt *attempt = &link->attempt;
    struct kiln_keyed_inputs inputs = {
        kiln_arena_array(&attempt->arena, call->input_count, sizeof *inputs.items),
        call->input_count};
    const char *nothing = "\n";
    link->handle = kiln_next.clCreateProgramWithSource(call->context, 1, &nothing, NULL, NULL);
    if (link->handle)
        attempt->devices =
            kiln_build_devices(link->handle, call->device_count, call->devices, &attempt->arena);
    if (!inputs.items || !attempt->devices.count)
        return pass_on_doubtful(link, code);

    bool all_own = true;
    for (cl_uint i = 0; i < call->input_count; i++) {
        const enum readiness readiness = readiness_of(link, i);
        if (readiness == INPUT_DOUBTFUL)
            return pass_on_doubtful(link, code);
        if (readiness == INPUT_KEYED)
            inputs.items[i] = link->outcomes[i]->keyed;
        all_own &= readiness == INPUT_OWN_BINARY;
    }
    if (!all_own)
        return resolve(link, inputs, code);
    kiln_serve_report_own_binary();
    return pass_on(link, NULL, code);
}

cl_program kiln_serve_link(const struct kiln_link_call *call, cl_int *code)
{
    if (!call->input_count || !call->inputs)
        return kiln_pass_link(call, NULL, code);
    struct link link = {.call = call, .attempt.start = kiln_system_nanoseconds()};
    link.outcomes = kiln_arena_array(&link.attempt.arena, call->input_count, sizeof *link.outcomes);
    if (!link.outcomes)
        return kiln_no_object(code, CL_OUT_OF_HOST_MEMORY);
    for (cl_uint i = 0; i < call->input_count; i++)
        link.outcomes[i] = kiln_outcome_of_program(call->inputs[i]);
    cl_program program = kiln_link_is_well_formed(call) ? link_well_formed(&link, code)
                                                        : pass_on_doubtful(&link, code);
    for (cl_uint i = 0; i < call->input_count; i++)
        kiln_outcome_drop(link.outcomes[i]);
    drop_handle(&link);
    kiln_attempt_release(&link.attempt);
    return program;
}
