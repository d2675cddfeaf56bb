#include "runtime/layer/serve/attempt.h"

#include "cache/bundle/remembered.h"
#include "cache/system.h"
#include "runtime/core/local/store.h"
#include "runtime/core/opencl/build.h"
#include "runtime/core/resolve/load.h"
#include "runtime/layer/serve/serve.h"

static bool add_built(struct kiln_outcome *outcome, cl_device_id device, const char *options,
                      struct kiln_key variant)
{
    const char *copy = options ? kiln_arena_text(&outcome->arena, options, strlen(options)) : NULL;
    outcome->built.items[outcome->built.count++] =
        (struct kiln_built){.device.id = device, .options = copy, .variant = variant};
    return copy || !options;
}

/* A compile or a link. */
static bool is_step(const struct kiln_keyed *keyed)
{
    const struct kiln_wanted *wanted = &keyed->wanted;
    return wanted->unit.object || keyed->inputs.items;
}

bool kiln_attempt_plan(struct kiln_attempt *attempt, const struct kiln_outcome *previous)
{
    const size_t earlier =
        previous && previous->kind != KILN_OUTCOME_REFUSED ? previous->built.count : 0;
    struct kiln_outcome *next = attempt->next =
        kiln_outcome_new(KILN_OUTCOME_NATIVE, attempt->devices.count + earlier);
    if (!next || !attempt->keyed)
        return false;
    if (is_step(attempt->keyed))
        next->keyed = kiln_keyed_hold(attempt->keyed);
    KILN_EACH (cl_device_id, device, attempt->devices)
        if (!add_built(next, *device, attempt->options, attempt->keyed->wanted.key))
            return false;
    for (size_t i = 0; i < earlier; i++) {
        const struct kiln_built *old = &previous->built.items[i];
        if (!kiln_device_ids_has(attempt->devices, old->device.id) &&
            !add_built(next, old->device.id, old->options, old->variant))
            return false;
    }
    return true;
}

/* Why the build cannot be asked about, or NULL. Sets a hit for each of its devices. */
static const char *describe_devices(struct kiln_hits *hits, struct kiln_attempt *attempt)
{
    struct kiln_outcome *outcome = attempt->next;
    hits->items = kiln_arena_array(&attempt->arena, outcome->built.count, sizeof *hits->items);
    KILN_EACH (struct kiln_built, built, outcome->built) {
        if (!kiln_key_equal(built->variant, attempt->keyed->wanted.key))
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
        built->cached = hits.items[i].bundle == hits.items[i].cached;
        built->withheld = kiln_is_withheld(built->binary);
        built->spare_in = hits.items[i].bundle;
        if (kiln_hit_entry(&built->entry, &hits.items[i], &outcome->arena) != KILN_OK)
            return false;
    }
    return true;
}

/* Why a hit cannot be used after all, or NULL. */
static const char *take_hit(struct kiln_attempt *attempt, struct kiln_hits hits)
{
    const cl_int failure = attempt->result.failure;
    if (failure && !kiln_refuses_options(failure) && !attempt->may_replay_failure)
        return "it is known to fail, but the driver has built this program before";
    return read_entries(attempt->next, hits) ? NULL : "out of memory";
}

void kiln_attempt_resolve(struct kiln_attempt *attempt, cl_context context, cl_program original)
{
    struct kiln_outcome *outcome = attempt->next;
    struct kiln_lookup_result *result = &attempt->result;
    struct kiln_wanted *wanted = &attempt->keyed->wanted;
    /* The options as given: the driver then checks them, and reports them, as for source. */
    struct kiln_load load = {KILN_TEST_BY_LOADING, &kiln_next, context, .options = attempt->options,
                             .wanted = wanted};
    struct kiln_lookup lookup = {.variant = wanted->key,
                                 .unkeyable = wanted->unkeyable,
                                 .program_name = "",
                                 .wanted = wanted};
    if (!lookup.unkeyable)
        lookup.unkeyable = describe_devices(&lookup.hits, attempt);
    if (!lookup.unkeyable && kiln_unit_is_executable(&wanted->unit))
        lookup.test = &load.test;

    const char *unusable = "out of memory";
    if (kiln_resolve(result, &kiln_serving, &lookup, &outcome->arena) == KILN_OK)
        unusable = result->reason ? NULL : take_hit(attempt, lookup.hits);
    attempt->hits = lookup.hits;
    attempt->blameless = load.blameless;
    if (unusable) {
        if (load.program)
            kiln_next.clReleaseProgram(load.program);
        lookup.unkeyable = unusable;
        kiln_resolve(result, &kiln_serving, &lookup, &outcome->arena);
    } else if (!result->reason && !result->failure) {
        kiln_outcome_serve(outcome, context, original, load.program);
    }
}

void kiln_attempt_store(const struct kiln_attempt *attempt, cl_program program, cl_int code)
{
    struct kiln_wanted wanted = attempt->keyed->wanted;
    /* Nothing proves which headers the driver read for a step: its unit alone is stored. */
    if (is_step(attempt->keyed)) {
        wanted.original = NULL;
        program = NULL;
    }
    for (size_t i = 0; i < attempt->devices.count; i++) {
        const struct kiln_device *device = &attempt->next->built.items[i].device;
        if (!device->target.device_name || !attempt->result.reason || attempt->blameless)
            continue;
        if (code == CL_SUCCESS)
            kiln_store_program(&kiln_serving, device, &wanted, program, attempt->result.reason);
        else if (kiln_is_units_fault(code))
            kiln_store_failure(&kiln_serving, device, &wanted);
    }
}

void kiln_attempt_report(const struct kiln_attempt *attempt, cl_program program, cl_int code)
{
    const struct kiln_wanted *wanted = &attempt->keyed->wanted;
    const struct kiln_lookup_result *result = &attempt->result;
    const struct kiln_built *built = &attempt->next->built.items[0];
    const struct kiln_key_text key = kiln_key_to_text(wanted->key);
    kiln_report whole = {result->origin, result->reason, .detail = result->detail};
    whole.program = "";
    whole.options = built->options ? built->options : "";
    whole.key = wanted->unkeyable ? "" : key.text;
    whole.nanoseconds = kiln_system_nanoseconds() - attempt->start;
    const kiln_status status = code == CL_SUCCESS  ? KILN_OK
                               : result->forbidden ? KILN_ERROR_MISS
                                                   : KILN_ERROR_BUILD;
    kiln_serve_report(&(struct kiln_counted){&whole, status, wanted, attempt->hits},
                      program ? program : attempt->next->binary_program);
}

void kiln_attempt_release(struct kiln_attempt *attempt)
{
    kiln_outcome_drop(attempt->next);
    kiln_keyed_drop(attempt->keyed);
    kiln_arena_release(&attempt->arena);
}

void kiln_report_unkeyable(const char *detail, kiln_status status)
{
    const kiln_report report = {.origin = KILN_ORIGIN_SOURCE,
                                .reason = KILN_REASON_UNKEYABLE,
                                .detail = detail,
                                .program = "",
                                .options = "",
                                .key = ""};
    kiln_serve_report(&(struct kiln_counted){&report, .status = status}, NULL);
}
