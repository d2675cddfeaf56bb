/* clBuildProgram(), clCompileProgram() and clLinkProgram(). */
#include "runtime/clock.h"
#include "runtime/drivers/traits.h"
#include "runtime/layer/devices.h"
#include "runtime/layer/keying.h"
#include "runtime/layer/serve/serve.h"
#include "runtime/layer/serve/splice.h"
#include "runtime/load.h"
#include "runtime/store.h"

/* A call to clBuildProgram(), or with `separate` to clCompileProgram(). */
struct call {
    cl_program program;
    cl_uint device_count;
    const cl_device_id *device_list;
    const char *options;
    kiln_build_callback notify;
    void *user_data;
    bool separate;
    cl_uint header_count;
    const cl_program *headers;
    const char **header_names;
};

struct build {
    const struct call *call;
    struct kiln_arena arena;
    struct kiln_object *object;
    bool has_turn;
    struct kiln_device_ids devices;
    struct kiln_outcome *previous; /* or NULL */
    struct kiln_outcome *next;
    struct kiln_wanted wanted;
    struct kiln_verdict verdict;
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
    const struct call *call = build->call;
    end_turn(build);
    if (call->separate)
        return kiln_next.clCompileProgram(call->program, call->device_count, call->device_list,
                                          call->options, call->header_count, call->headers,
                                          call->header_names, call->notify, call->user_data);
    return kiln_next.clBuildProgram(call->program, call->device_count, call->device_list,
                                    call->options, call->notify, call->user_data);
}

static cl_int notify(struct build *build, cl_int code)
{
    const struct call *call = build->call;
    end_turn(build);
    if (call->notify)
        call->notify(call->program, call->user_data);
    return code;
}

static _Thread_local bool driver_notified;

static void CL_CALLBACK note_notification(cl_program program, void *user_data)
{
    (void)program, (void)user_data;
    driver_notified = true;
}

/*
 * A program with kernels may not be built again. Drivers differ in whether they enforce that, and
 * in whether they call back when they do, so the question goes to the twin, which has the kernels.
 */
static cl_int ask_to_rebuild(struct build *build)
{
    const struct kiln_built *built = &build->previous->built.items[0];
    driver_notified = false;
    const cl_int code =
        kiln_next.clBuildProgram(build->previous->twin, 0, NULL, built->options,
                                 build->call->notify ? note_notification : NULL, NULL);
    return code != CL_SUCCESS && driver_notified ? notify(build, code) : code;
}

static bool add_built(struct kiln_outcome *outcome, cl_device_id device, const char *options,
                      struct kiln_key variant)
{
    const char *copy = options ? kiln_arena_text(&outcome->arena, options, strlen(options)) : NULL;
    outcome->built.items[outcome->built.count++] =
        (struct kiln_built){.device.id = device, .options = copy, .variant = variant};
    return copy || !options;
}

/* Lists this build's devices, then those that keep an earlier build. False when memory runs out. */
static bool plan_outcome(struct build *build)
{
    const struct kiln_outcome *previous = build->previous;
    const size_t earlier =
        previous && previous->kind != KILN_OUTCOME_REFUSED ? previous->built.count : 0;
    build->next = kiln_outcome_new(KILN_OUTCOME_NATIVE, build->devices.count + earlier);
    if (!build->next)
        return false;
    const struct kiln_key variant = build->wanted.unkeyable ? (struct kiln_key){{0}} //
                                                            : build->wanted.key;
    KILN_EACH (cl_device_id, device, build->devices)
        if (!add_built(build->next, *device, build->call->options, variant))
            return false;
    for (size_t i = 0; i < earlier; i++) {
        const struct kiln_built *old = &previous->built.items[i];
        if (!kiln_device_ids_has(build->devices, old->device.id) &&
            !add_built(build->next, old->device.id, old->options, old->variant))
            return false;
    }
    return true;
}

/* Why the build cannot be asked about, or NULL. Sets a hit for each of its devices. */
static const char *describe_devices(struct kiln_hits *hits, struct build *build)
{
    struct kiln_outcome *outcome = build->next;
    hits->items = kiln_arena_array(&build->arena, outcome->built.count, sizeof *hits->items);
    KILN_EACH (struct kiln_built, built, outcome->built) {
        if (!kiln_key_equal(built->variant, build->wanted.key))
            return "the program's devices have different options";
        struct kiln_device device;
        if (!hits->items || kiln_device_describe(&device, &kiln_next, built->device.id,
                                                 &outcome->arena, NULL) != KILN_OK)
            return "a device cannot be described";
        built->device = device;
        hits->items[hits->count++].device = &built->device;
    }
    return NULL;
}

/* Binaries lose some of what the source build knew. False when memory runs out. */
static bool read_entries(struct kiln_outcome *outcome, struct kiln_hits hits)
{
    for (size_t i = 0; i < hits.count; i++) {
        struct kiln_built *built = &outcome->built.items[i];
        built->binary = hits.items[i].binary;
        built->spare_in = hits.items[i].bundle;
        if (kiln_hit_entry(&built->entry, &hits.items[i], &outcome->arena) != KILN_OK)
            return false;
    }
    return true;
}

/* Sets the verdict. On a hit, one twin stands for the program on all its devices. */
static void load_twin(struct build *build)
{
    struct kiln_outcome *outcome = build->next;
    /* The options as given: the driver then checks them, and reports them, as for source. */
    struct kiln_load load = {KILN_LOAD_TRIAL, &kiln_next, build->object->context,
                             .options = build->call->options, .wanted = &build->wanted};
    struct kiln_question question = {.variant = build->wanted.key,
                                     .unkeyable = build->wanted.unkeyable,
                                     .program_name = "",
                                     .trial = &load.trial};
    if (!question.unkeyable)
        question.unkeyable = describe_devices(&question.hits, build);
    if (kiln_resolve(&build->verdict, &kiln_serving, &question, &outcome->arena) == KILN_OK &&
        (build->verdict.reason || read_entries(outcome, question.hits))) {
        if (load.program)
            kiln_outcome_serve(outcome, load.context, build->call->program, load.program);
        return;
    }
    if (load.program)
        kiln_next.clReleaseProgram(load.program);
    question.unkeyable = "out of memory";
    kiln_resolve(&build->verdict, &kiln_serving, &question, &outcome->arena);
}

/* Fails this build's devices. `log` lives in the outcome's arena, or is NULL. */
static void fail_devices(struct build *build, const char *log)
{
    struct kiln_outcome *outcome = build->next;
    if (kiln_outcome_is(build->previous, KILN_OUTCOME_SERVED) &&
        outcome->built.count > build->devices.count)
        outcome->kept = (struct kiln_outcome *)kiln_shared_hold(&build->previous->shared);
    outcome->kind = KILN_OUTCOME_REFUSED;
    outcome->built.count = build->devices.count;
    KILN_EACH (struct kiln_built, built, outcome->built)
        built->entry.log = log ? log : "";
}

static void refuse(struct build *build, const char *why)
{
    fail_devices(build, kiln_arena_format(
                            &build->next->arena, "kiln: no usable binary, and %s: %s (%s)\n", why,
                            kiln_reason_text(build->verdict.reason), build->verdict.detail));
}

/*
 * The original was never built for the devices that were served earlier. Now it has to be. False if
 * that would give them other code than they have, as when a header has changed since.
 */
static bool catch_up(struct build *build)
{
    if (!kiln_outcome_is(build->previous, KILN_OUTCOME_SERVED))
        return true;
    KILN_EACH (const struct kiln_built, built, build->previous->built) {
        if (kiln_device_ids_has(build->devices, built->device.id))
            continue;
        struct kiln_wanted now;
        kiln_key_build(&now, build->object, built->options, &build->arena);
        if (now.unkeyable || !kiln_key_equal(now.key, built->variant) ||
            kiln_next.clBuildProgram(build->call->program, 1, &built->device.id, built->options,
                                     NULL, NULL) != CL_SUCCESS)
            return false;
    }
    return true;
}

/* The application's callback may ask about the program, so it comes after this. */
static void publish(struct build *build)
{
    kiln_object_set_note(build->object, kiln_shared_hold(&build->next->shared));
    kiln_outcome_drop(build->previous);
    build->previous = NULL;
}

static cl_int build_from_source(struct build *build)
{
    const struct call *call = build->call;
    publish(build);
    const cl_int code = pass_on(build);
    /* With a callback the build may not be over, or the program may be gone already. */
    cl_program built = call->notify ? NULL : call->program;
    for (size_t i = 0; code == CL_SUCCESS && i < build->devices.count; i++)
        if (build->next->built.items[i].device.target.device_name)
            kiln_store_program(&kiln_serving, &build->next->built.items[i].device, &build->wanted,
                               built, build->verdict.reason);
    return code;
}

/* For a miss after which the devices that were served cannot catch up. */
static cl_int build_beside_served(struct build *build)
{
    const struct call *call = build->call;
    const cl_int code = kiln_next.clBuildProgram(call->program, call->device_count,
                                                 call->device_list, call->options, NULL, NULL);
    if (code != CL_SUCCESS) {
        fail_devices(build, kiln_build_log(&kiln_next, call->program, build->devices.items[0],
                                           &build->next->arena));
        return code;
    }
    if (kiln_splice(build->next, build->devices.count, build->previous, build->object->context))
        return CL_SUCCESS;
    refuse(build, "the driver would not join this build to those of the program's other devices");
    return CL_BUILD_PROGRAM_FAILURE;
}

static void report(struct build *build, uint64_t start, kiln_status status)
{
    const struct kiln_built *built = &build->next->built.items[0];
    const struct kiln_key_text key = kiln_key_to_text(build->wanted.key);
    kiln_report whole = {build->verdict.origin, build->verdict.reason,
                         .detail = build->verdict.detail};
    whole.program = built->entry.kernels.count ? built->entry.kernels.items[0].name : "";
    whole.options = built->options ? built->options : "";
    whole.key = build->wanted.unkeyable ? "" : key.text;
    whole.nanoseconds = kiln_nanoseconds() - start;
    kiln_serve_report(&whole, status);
}

static cl_int resolve(struct build *build)
{
    const struct call *call = build->call;
    const uint64_t start = kiln_nanoseconds();
    if (call->separate)
        build->wanted.unkeyable = KILN_SEPARATE_STEPS;
    else
        kiln_key_build(&build->wanted, build->object, call->options, &build->arena);
    if (!plan_outcome(build))
        return CL_OUT_OF_HOST_MEMORY;
    load_twin(build);

    const bool missed = build->verdict.reason != KILN_REASON_NONE;
    const bool strict = build->verdict.forbidden;
    if (missed && !strict && catch_up(build)) {
        const cl_int code = build_from_source(build);
        report(build, start, code == CL_SUCCESS ? KILN_OK : KILN_ERROR_BUILD);
        return code;
    }
    cl_int code = CL_SUCCESS;
    if (missed && (strict || call->separate)) {
        refuse(build, strict ? "strict mode forbids building"
                             : "the program's other devices can no longer be built as they were");
        code = call->separate ? CL_COMPILE_PROGRAM_FAILURE : CL_BUILD_PROGRAM_FAILURE;
    } else if (missed) {
        code = build_beside_served(build);
    }
    publish(build);
    report(build, start,
           code == CL_SUCCESS ? KILN_OK
           : strict           ? KILN_ERROR_MISS
                              : KILN_ERROR_BUILD);
    return notify(build, code);
}

static kiln_report unkeyable_report(const char *detail)
{
    return (kiln_report){.origin = KILN_ORIGIN_SOURCE,
                         .reason = KILN_REASON_UNKEYABLE,
                         .detail = detail,
                         .program = "",
                         .options = "",
                         .key = ""};
}

/* For a call that looks wrong. If the driver takes it all the same, the original has been built. */
static cl_int pass_on_doubtful(struct build *build)
{
    const cl_int code = pass_on(build);
    if (code != CL_SUCCESS)
        return code;
    kiln_object_set_note(build->object, NULL);
    const kiln_report passed = unkeyable_report("the driver took a build that is not valid");
    kiln_serve_report(&passed, KILN_OK);
    return code;
}

static bool is_well_formed(const struct call *call)
{
    return (call->notify || !call->user_data) && !call->header_count == !call->headers &&
           !call->header_count == !call->header_names;
}

static cl_int build_known(struct build *build)
{
    const struct call *call = build->call;
    if (build->object->kind == KILN_FROM_BINARY) {
        /* Strict mode allows it: it may well be a binary that Kiln served, and is not source. */
        kiln_serve_report_own_binary();
        return pass_on(build);
    }
    take_turn(build);
    kiln_store_withdraw(call->program);
    build->previous = kiln_outcome_of(build->object);
    build->devices =
        kiln_build_devices(call->program, call->device_count, call->device_list, &build->arena);
    if (!build->devices.count || !is_well_formed(call))
        return pass_on_doubtful(build);
    if (!kiln_program_has_kernels(build->object))
        return resolve(build);
    if (!kiln_outcome_is(build->previous, KILN_OUTCOME_SERVED))
        return pass_on_doubtful(build);
    if (call->separate &&
        kiln_traits_of(&build->previous->built.items[0].device.target)->compiles_beside_kernels)
        return resolve(build);
    const cl_int code = ask_to_rebuild(build);
    return code == CL_SUCCESS ? resolve(build) : code;
}

static cl_int handle(const struct call *call)
{
    struct build build = {.call = call, .object = kiln_program_find(call->program)};
    const cl_int code = build.object ? build_known(&build) : pass_on(&build);
    end_turn(&build);
    kiln_outcome_drop(build.next);
    kiln_outcome_drop(build.previous);
    kiln_object_drop(build.object);
    kiln_arena_release(&build.arena);
    return code;
}

static cl_int CL_API_CALL build_program(cl_program program, cl_uint count,
                                        const cl_device_id *devices, const char *options,
                                        kiln_build_callback callback, void *user_data)
{
    return handle(
        &(struct call){program, count, devices, options, callback, .user_data = user_data});
}

static cl_int CL_API_CALL compile_program(cl_program program, cl_uint count,
                                          const cl_device_id *devices, const char *options,
                                          cl_uint header_count, const cl_program *headers,
                                          const char **header_names, kiln_build_callback callback,
                                          void *user_data)
{
    return handle(&(struct call){program, count, devices, options, callback, user_data, true,
                                 header_count, headers, header_names});
}

/*
 * Some drivers take a built program as an input, and one crashes on an unbuilt one. Returns
 * `inputs` with twins for those that were served. The caller's programs keep their twins alive.
 */
static const cl_program *with_twins(const cl_program *inputs, cl_uint count,
                                    struct kiln_arena *arena)
{
    cl_program *copy = inputs ? kiln_arena_array(arena, count, sizeof *copy) : NULL;
    for (cl_uint i = 0; copy && i < count; i++) {
        struct kiln_outcome *outcome = kiln_outcome_of_program(inputs[i]);
        copy[i] = kiln_outcome_is(outcome, KILN_OUTCOME_SERVED) ? outcome->twin : inputs[i];
        kiln_outcome_drop(outcome);
    }
    return copy ? copy : inputs;
}

static cl_program CL_API_CALL link_program(cl_context context, cl_uint count,
                                           const cl_device_id *devices, const char *options,
                                           cl_uint input_count, const cl_program *inputs,
                                           kiln_build_callback callback, void *user_data,
                                           cl_int *errcode_ret)
{
    const uint64_t start = kiln_nanoseconds();
    const bool refused = kiln_serving.flags & KILN_FLAG_STRICT;
    cl_int own_code = CL_SUCCESS, *code = errcode_ret ? errcode_ret : &own_code;
    struct kiln_arena arena = {0};
    cl_program program =
        refused ? kiln_no_object(code, CL_LINK_PROGRAM_FAILURE)
                : kiln_next.clLinkProgram(context, count, devices, options, input_count,
                                          with_twins(inputs, input_count, &arena), callback,
                                          user_data, code);
    kiln_arena_release(&arena);
    kiln_report linked = unkeyable_report(KILN_SEPARATE_STEPS);
    linked.nanoseconds = kiln_nanoseconds() - start;
    kiln_serve_report(&linked, refused ? KILN_ERROR_MISS : *code ? KILN_ERROR_BUILD : KILN_OK);
    return program;
}

void kiln_serve_builds(cl_icd_dispatch *hooks)
{
    hooks->clBuildProgram = build_program;
    hooks->clCompileProgram = compile_program;
    hooks->clLinkProgram = link_program;
}
