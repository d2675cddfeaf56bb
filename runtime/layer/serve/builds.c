/* clBuildProgram() and clCompileProgram(). */
#include "cache/system.h"
#include "runtime/core/drivers/traits.h"
#include "runtime/core/opencl/build.h"
#include "runtime/layer/serve/attempt.h"
#include "runtime/layer/serve/catch_up.h"
#include "runtime/layer/serve/serve.h"
#include "runtime/layer/serve/splice.h"

struct build {
    const struct kiln_build_call *call;
    struct kiln_object *object;
    bool has_turn;
    struct kiln_outcome *previous; /* or NULL */
    struct kiln_outcome
        *with_kernels; /* `previous` or its earlier one, if its binary program has any */
    struct kiln_attempt attempt;
};

/* Threads may build one program for different devices, so they take turns to plan and publish. */
static void take_turn(struct build *build)
{
    pthread_mutex_lock(&build->object->turn);
    build->has_turn = true;
}

/* Comes before anything that can call the application back. */
static void end_turn(struct build *build)
{
    if (build->has_turn)
        pthread_mutex_unlock(&build->object->turn);
    build->has_turn = false;
}

static cl_int pass_on(struct build *build)
{
    end_turn(build);
    return kiln_pass_build(build->call);
}

static cl_int notify(struct build *build, cl_int code)
{
    const struct kiln_build_call *call = build->call;
    end_turn(build);
    if (call->notify)
        call->notify(call->program, call->user_data);
    return code;
}

static cl_int failure_code(const struct kiln_build_call *call)
{
    return call->object ? CL_COMPILE_PROGRAM_FAILURE : CL_BUILD_PROGRAM_FAILURE;
}

static _Thread_local bool driver_notified;

static void CL_CALLBACK note_notification(cl_program program, void *user_data)
{
    (void)program, (void)user_data;
    driver_notified = true;
}

/*
 * A program with kernels may not be built again. Drivers differ in whether they enforce that, and
 * in whether they call back when they do, so the question goes to the binary program, which has the
 * kernels.
 */
static cl_int ask_to_rebuild(struct build *build)
{
    const struct kiln_built *built = &build->with_kernels->built.items[0];
    driver_notified = false;
    const cl_int code =
        kiln_next.clBuildProgram(build->with_kernels->binary_program, 0, NULL, built->options,
                                 build->call->notify ? note_notification : NULL, NULL);
    return code != CL_SUCCESS && driver_notified ? notify(build, code) : code;
}

/* Fails this build's devices. The others keep what stood in for them. */
static void fail_devices(struct build *build)
{
    struct kiln_outcome *outcome = build->attempt.next;
    const size_t count = build->attempt.devices.count;
    if (kiln_outcome_stands_in(build->previous) && outcome->built.count > count)
        outcome->kept = (struct kiln_outcome *)kiln_shared_hold(&build->previous->shared);
    outcome->kind = KILN_OUTCOME_REFUSED;
    outcome->built.count = count;
}

/* `log` lives in the outcome's arena, or is NULL. */
static void fail_with_log(struct build *build, const char *log)
{
    fail_devices(build);
    KILN_EACH (struct kiln_built, built, build->attempt.next->built)
        built->entry.log = log ? log : "";
}

static cl_int refuse(struct build *build, const char *why)
{
    const struct kiln_lookup_result *result = &build->attempt.result;
    fail_with_log(build, kiln_arena_format(&build->attempt.next->arena,
                                           "kiln: no usable binary, and %s: %s (%s)\n", why,
                                           kiln_reason_text(result->reason), result->detail));
    return failure_code(build->call);
}

/* The application's callback may ask about the program, so it comes after this. */
static void publish(struct build *build)
{
    if (build->with_kernels)
        build->attempt.next->earlier =
            (struct kiln_outcome *)kiln_shared_hold(&build->with_kernels->shared);
    kiln_object_set_note(build->object, kiln_shared_hold(&build->attempt.next->shared));
    kiln_outcome_drop(build->previous);
    build->previous = NULL;
}

/*
 * With the turn held, so that no build can begin. One that is under way would fail beside the
 * kernels that reading makes, and one that came in between may have replaced this one's code.
 */
static bool can_read_back(const struct build *build)
{
    struct kiln_outcome *last = kiln_last_outcome_of(build->object);
    bool intact = !build->object->builds && kiln_outcome_is(last, KILN_OUTCOME_NATIVE);
    KILN_EACH (cl_device_id, device, build->attempt.devices) {
        const struct kiln_built *built = kiln_outcome_on(last, *device);
        intact &= built && kiln_key_equal(built->variant, build->attempt.keyed->wanted.key);
    }
    kiln_outcome_drop(last);
    return intact;
}

static cl_int build_from_source(struct build *build)
{
    const struct kiln_build_call *call = build->call;
    publish(build);
    build->object->builds++;
    const cl_int code = pass_on(build);
    take_turn(build);
    build->object->builds--;
    /* With a callback the build may not be over, or the program may be gone already. */
    cl_program readable = !call->notify && can_read_back(build) ? call->program : NULL;
    kiln_attempt_report(&build->attempt, readable, code);
    kiln_attempt_store(&build->attempt, readable, code);
    return code;
}

/* For a miss after which the devices that were served cannot catch up. */
static cl_int build_beside_served(struct build *build)
{
    const struct kiln_build_call *call = build->call;
    struct kiln_attempt *attempt = &build->attempt;
    if (call->object || build->previous->kind != KILN_OUTCOME_SERVED)
        return refuse(build, "the program's other devices can no longer be built as they were");
    const cl_int code = kiln_next.clBuildProgram(call->program, call->device_count, call->devices,
                                                 call->options, NULL, NULL);
    if (code != CL_SUCCESS) {
        fail_with_log(build, kiln_build_log(&kiln_next, call->program, attempt->devices.items[0],
                                            &attempt->next->arena));
        return code;
    }
    if (kiln_splice(attempt->next, attempt->devices.count, build->previous, build->object->context))
        return CL_SUCCESS;
    return refuse(build,
                  "the driver would not join this build to those of the program's other devices");
}

/* Its kernels would otherwise outlive a failure that the driver never saw. */
static bool was_never_built(const struct build *build)
{
    KILN_EACH (cl_device_id, device, build->attempt.devices)
        if (kiln_build_status(build->call->program, *device) == CL_BUILD_SUCCESS)
            return false;
    return true;
}

static cl_int resolve(struct build *build)
{
    const struct kiln_build_call *call = build->call;
    struct kiln_attempt *attempt = &build->attempt;
    const struct kiln_lookup_result *result = &attempt->result;
    attempt->start = kiln_system_nanoseconds();
    attempt->keyed = kiln_key_build(build->object, call);
    attempt->options = call->options;
    attempt->may_replay_failure = was_never_built(build);
    if (!kiln_attempt_plan(attempt, build->previous))
        return CL_OUT_OF_HOST_MEMORY;
    kiln_attempt_resolve(attempt, build->object->context, call->program);

    /* A driver refuses options with no compiler, and each leaves the program its own way. */
    const bool needs_driver =
        result->reason ? !result->forbidden : kiln_refuses_options(result->failure);
    if (needs_driver && kiln_catch_up(build->object, build->previous, attempt->devices))
        return build_from_source(build);
    cl_int code = result->failure;
    if (result->failure)
        fail_devices(build);
    else if (result->forbidden)
        code = refuse(build, "strict mode forbids building");
    else if (result->reason)
        code = build_beside_served(build);
    publish(build);
    kiln_attempt_report(attempt, NULL, code);
    return notify(build, code);
}

/* For a call that looks wrong. If the driver takes it all the same, the original has been built. */
static cl_int pass_on_doubtful(struct build *build)
{
    const cl_int code = pass_on(build);
    if (code != CL_SUCCESS)
        return code;
    kiln_object_set_note(build->object, NULL);
    kiln_report_unkeyable("the driver took a build that is not valid", KILN_OK);
    return code;
}

/* OpenCL does not allow it, but some drivers do, so the call goes to a link that is a real one. */
static cl_int build_served_link(struct build *build)
{
    struct kiln_outcome *remade = kiln_outcome_remake(build->previous);
    if (!remade)
        return CL_OUT_OF_RESOURCES;
    kiln_object_set_note(build->object, kiln_shared_hold(&remade->shared));
    end_turn(build);
    struct kiln_build_call call = *build->call;
    call.program = remade->binary_program;
    if (call.notify) {
        call.notify = NULL;
        call.user_data = NULL;
    }
    const cl_int code = kiln_pass_build(&call);
    kiln_outcome_drop(remade);
    if (code != CL_INVALID_OPERATION)
        kiln_report_unkeyable("a linked program is built again", code ? KILN_ERROR_BUILD : KILN_OK);
    return code == CL_INVALID_OPERATION ? code : notify(build, code);
}

static cl_int build_with_kernels(struct build *build)
{
    struct kiln_outcome *previous = build->previous;
    if (!previous)
        return pass_on_doubtful(build);
    if (previous->kind == KILN_OUTCOME_REMADE)
        return build_served_link(build);
    struct kiln_outcome *owner = previous->earlier ? previous->earlier : previous;
    if (owner->kind == KILN_OUTCOME_SERVED)
        build->with_kernels = owner;
    else if (kiln_outcome_stands_in(previous))
        owner = previous; /* an object, beside kernels that the driver built */
    else
        return pass_on_doubtful(build);
    const struct kiln_traits *traits = kiln_traits_of(&owner->built.items[0].device.target);
    cl_int code = CL_INVALID_OPERATION;
    if (traits->builds_beside_kernels || (build->call->object && traits->compiles_beside_kernels))
        code = CL_SUCCESS;
    else if (build->with_kernels)
        code = ask_to_rebuild(build);
    if (code != CL_SUCCESS)
        return code;
    return previous->linked ? build_served_link(build) : resolve(build);
}

static cl_int build_known(struct build *build)
{
    const struct kiln_build_call *call = build->call;
    struct kiln_attempt *attempt = &build->attempt;
    if (build->object->kind == KILN_FROM_BINARY) {
        /* Strict mode allows it: it may well be a binary that Kiln served, and is not source. */
        kiln_serve_report_own_binary();
        return pass_on(build);
    }
    take_turn(build);
    build->previous = kiln_outcome_of(build->object);
    const bool has_kernels = kiln_program_has_kernels(build->object);
    if (build->object->kind == KILN_FROM_LINK) {
        if (kiln_outcome_is(build->previous, KILN_OUTCOME_REFUSED))
            return CL_INVALID_OPERATION;
        if (!kiln_outcome_stands_in(build->previous))
            return pass_on_doubtful(build);
        return has_kernels ? build_with_kernels(build) : build_served_link(build);
    }
    attempt->devices =
        kiln_build_devices(call->program, call->device_count, call->devices, &attempt->arena);
    if (!attempt->devices.count || !kiln_build_is_well_formed(call))
        return pass_on_doubtful(build);
    return has_kernels ? build_with_kernels(build) : resolve(build);
}

cl_int kiln_serve_build(const struct kiln_build_call *call)
{
    struct build build = {.call = call, .object = kiln_program_find(call->program)};
    const cl_int code = build.object ? build_known(&build) : pass_on(&build);
    end_turn(&build);
    kiln_attempt_release(&build.attempt);
    kiln_outcome_drop(build.previous);
    kiln_object_drop(build.object);
    return code;
}
