/*
 * kiln_cached_program(). Each call has a resolver of its own and closes it again, so there is no
 * lock, no descriptor and no OpenCL object that outlives the call.
 */
#include "cache/system.h"
#include "runtime/core/api/options.h"
#include "runtime/core/catalog/plain_text.h"
#include "runtime/core/drivers/traits.h"
#include "runtime/core/host.h"
#include "runtime/core/local/store.h"
#include "runtime/core/resolve/load.h"
#include "runtime/core/resolve/log.h"
#include "runtime/core/settings.h"

#include <limits.h>
#include <stdatomic.h>

struct program_call {
    cl_context context;
    const char *source, *options;
    struct kiln_arena arena;
    struct kiln_resolver resolver;
    struct kiln_hits hits; /* one for each device of the context */
    struct kiln_wanted wanted;
    struct kiln_load load;
    struct kiln_lookup_result result;
};

/* The process's first call stands for the opening of a runtime: a later filter stops all storing.
 */
static long first_filter_count(void)
{
    static atomic_long first = LONG_MIN;
    long none = LONG_MIN;
    if (atomic_load(&first) == none)
        atomic_compare_exchange_strong(&first, &none, kiln_system_filter_count());
    return atomic_load(&first);
}

static bool describe_context(struct program_call *call, const char *salt)
{
    const cl_icd_dispatch *cl = call->resolver.cl;
    size_t size = 0;
    if (!cl->clGetContextInfo ||
        cl->clGetContextInfo(call->context, CL_CONTEXT_DEVICES, 0, NULL, &size))
        return false;
    const size_t count = size / sizeof(cl_device_id);
    cl_device_id *ids = kiln_arena_array(&call->arena, count, sizeof(cl_device_id));
    struct kiln_device *devices = kiln_arena_array(&call->arena, count, sizeof *devices);
    struct kiln_hit *hits = kiln_arena_array(&call->arena, count, sizeof *hits);
    if (!count || !ids || !devices || !hits ||
        cl->clGetContextInfo(call->context, CL_CONTEXT_DEVICES, size, ids, NULL))
        return false;
    for (size_t i = 0; i < count; i++) {
        hits[i].device = &devices[i];
        if (kiln_device_describe(&devices[i], cl, ids[i], &call->arena, NULL) != KILN_OK ||
            !kiln_device_set_salt(&devices[i], salt, &call->arena))
            return false;
    }
    call->hits = (struct kiln_hits){hits, count};
    return true;
}

/* False if Kiln cannot tell a hit from a miss. The driver then gives its own answer or error. */
static bool look_up_program(struct program_call *call, const kiln_options *settings)
{
    struct kiln_resolver *resolver = &call->resolver;
    struct kiln_wanted *wanted = &call->wanted;
    /* A list in which none opens is a miss here, and its reason says so. */
    kiln_resolver_add_listed(resolver, NULL);
    if (resolver->local.folder)
        resolver->filters = first_filter_count();
    /* The devices of a context have one driver, and so one dialect. */
    if (!kiln_resolver_add_specs(resolver, settings->bundles, settings->bundle_count) ||
        !describe_context(call, settings->salt) ||
        kiln_wanted_of_text(wanted, call->source, call->options,
                            kiln_dialect_on(call->hits.items->device), &call->arena, NULL))
        return false;
    /* The options as given: the driver then checks them, and reports them, as for source. */
    call->load = (struct kiln_load){KILN_TEST_BY_LOADING, resolver->cl, call->context,
                                    call->options, .wanted = wanted};
    const struct kiln_lookup lookup = {.variant = wanted->key,
                                       .unkeyable = wanted->unkeyable,
                                       .program_name = "",
                                       .hits = call->hits,
                                       .test = &call->load.test,
                                       .wanted = wanted};
    return kiln_resolve(&call->result, resolver, &lookup, &call->arena) == KILN_OK;
}

/* With a `refusal`, that is the status, and the program stays as it was created. */
static cl_program program_from_source(struct program_call *call, cl_int refusal, cl_int *code)
{
    const cl_icd_dispatch *cl = call->resolver.cl;
    cl_program program = cl->clCreateProgramWithSource(call->context, 1, &call->source, NULL, code);
    if (program)
        *code = refusal ? refusal : cl->clBuildProgram(program, 0, NULL, call->options, NULL, NULL);
    return program;
}

static void report_program(const struct program_call *call, cl_program program, uint64_t start,
                           kiln_status status)
{
    const struct kiln_key_text key = kiln_key_to_text(call->wanted.key);
    const kiln_report report = {call->result.origin,
                                call->result.reason,
                                call->result.detail,
                                .program = "",
                                .options = call->wanted.own_options,
                                .key = call->wanted.unkeyable ? "" : key.text,
                                .nanoseconds = kiln_system_nanoseconds() - start};
    kiln_resolver_log(&call->resolver, &report, status, &call->wanted, program, call->hits.items);
    if (kiln_host.count)
        kiln_host.count(&call->resolver, &report, status, &call->wanted, &call->hits);
}

static cl_program serve_program(struct program_call *call, const kiln_options *settings,
                                cl_int *code)
{
    const uint64_t start = kiln_system_nanoseconds();
    struct kiln_lookup_result *result = &call->result;
    /* A binary would tell `kiln record` and `kiln run` nothing. */
    if (kiln_is_watched())
        return program_from_source(call, CL_SUCCESS, code);
    const bool strict = call->resolver.flags & KILN_FLAG_STRICT;
    if (!look_up_program(call, settings))
        return program_from_source(call, strict ? CL_COMPILER_NOT_AVAILABLE : CL_SUCCESS, code);

    cl_int refusal = CL_SUCCESS;
    if (strict) {
        refusal = result->failure ? result->failure : CL_COMPILER_NOT_AVAILABLE;
    } else if (result->failure) { /* only the compiler can give a program its log */
        result->reason = KILN_REASON_NOT_BUILT;
        result->detail = "it is known to fail";
    }
    *code = CL_SUCCESS;
    cl_program program = call->load.program;
    if (!program)
        program = program_from_source(call, refusal, code);
    report_program(call, program, start,
                   !*code   ? KILN_OK
                   : strict ? KILN_ERROR_MISS
                            : KILN_ERROR_BUILD);
    if (!*code && result->reason && !call->load.blameless)
        KILN_EACH (const struct kiln_hit, hit, call->hits)
            kiln_store_program(&call->resolver, hit->device, &call->wanted, program,
                               result->reason);
    return program;
}

cl_program kiln_cached_program(cl_context context, const char *source, const char *options,
                               const kiln_options *settings, cl_int *status)
{
    struct program_call call = {.context = context, .source = source, .options = options};
    kiln_options own;
    cl_program program = NULL;
    cl_int code = context ? CL_INVALID_VALUE : CL_INVALID_CONTEXT;
    if (context && source && kiln_given_options_read(&own, settings, NULL) == KILN_OK) {
        own.flags |= KILN_FLAG_USER_CACHE;
        const kiln_status started =
            kiln_given_options_apply(&call.resolver, &own, &call.arena, NULL);
        code = started == KILN_ERROR_MEMORY ? CL_OUT_OF_HOST_MEMORY : CL_INVALID_PLATFORM;
        if (started == KILN_OK)
            program = serve_program(&call, &own, &code);
        kiln_resolver_release(&call.resolver);
        kiln_arena_release(&call.arena);
    }
    if (status)
        *status = code;
    return program;
}
