/*
 * A shared slot starts EMPTY. The thread that finds it so makes it BUSY, and fills it with no lock
 * held, while others wait. It then becomes READY, or FAILED, or EMPTY again if the failure may
 * pass. Only READY leads on: to REJECTED, and the next request then gets a new slot. No slot is
 * freed before the runtime, so a pointer to one holds with no lock. The statistics count each READY
 * or FAILED slot once. A slot that is given away is filled on the stack, and is READY when others
 * first see it.
 */
#include "runtime/core/api/slots.h"

#include "cache/fail.h"
#include "cache/invariant.h"
#include "cache/system.h"
#include "cache/unit/label.h"
#include "runtime/core/api/open_runtimes.h"
#include "runtime/core/host.h"
#include "runtime/core/local/store.h"
#include "runtime/core/opencl/build.h"
#include "runtime/core/opencl/info.h"
#include "runtime/core/resolve/log.h"

#include <stdlib.h>

static struct kiln_key program_key(cl_program program)
{
    return kiln_key_of_bytes((struct kiln_bytes){(const uint8_t *)&program, sizeof program});
}

/* Hashes what the driver says of a program without compiling. False when memory runs out. */
static bool take_fingerprint(struct kiln_key *out, const kiln_runtime *runtime, cl_program program)
{
    const struct {
        cl_device_id device;
        cl_uint name;
    } queries[] = {{NULL, CL_PROGRAM_SOURCE},
                   {NULL, CL_PROGRAM_KERNEL_NAMES},
                   {runtime->device.id, CL_PROGRAM_BUILD_OPTIONS}};
    cl_context context = NULL;
    runtime->cl->clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof context, &context, NULL);
    *out = kiln_key_of_bytes((struct kiln_bytes){(const uint8_t *)&context, sizeof context});
    struct kiln_arena arena = {0};
    cl_int code = CL_SUCCESS;
    for (size_t i = 0; i < KILN_COUNT(queries) && code != CL_OUT_OF_HOST_MEMORY; i++) {
        const struct kiln_subject subject = {.program = program, .device = queries[i].device};
        const char *text;
        code = kiln_info_text(&text, runtime->cl, subject, queries[i].name, &arena);
        *out = kiln_key_of_pair(KILN_KEY_LOCAL, *out, kiln_key_of_text(text ? text : ""));
    }
    kiln_arena_release(&arena);
    return code != CL_OUT_OF_HOST_MEMORY;
}

/* With the lock held. */
static struct kiln_slot *find_slot(kiln_runtime *runtime, const struct kiln_wanted *wanted)
{
    struct kiln_slot *old = kiln_map_get(&runtime->by_variant, wanted->key);
    if (old && old->state != KILN_SLOT_REJECTED)
        return old;
    struct kiln_slot *slot = calloc(1, sizeof *slot);
    if (!slot || !kiln_map_put(&runtime->by_variant, wanted->key, slot)) {
        free(slot);
        return NULL;
    }
    slot->key = wanted->key;
    slot->hit = old ? old->hit : (struct kiln_hit){.device = &runtime->device};
    slot->refusal = old ? old->refusal : CL_SUCCESS;
    slot->next = runtime->slots;
    runtime->slots = slot;
    return slot;
}

static kiln_status resolve(struct kiln_lookup_result *result, struct kiln_acquisition *request,
                           const kiln_runtime *runtime, struct kiln_hit *hit)
{
    const struct kiln_wanted *wanted = request->wanted;
    struct kiln_slot *slot = request->slot;
    struct kiln_arena *arena = request->catalog->arena;
    struct kiln_load load = {KILN_TEST_BY_LOADING,
                             runtime->cl,
                             runtime->context,
                             wanted->unit.options,
                             .kernel_name = request->kernel_name,
                             .wanted = request->wanted,
                             .catalog = request->catalog};
    struct kiln_lookup lookup = {.variant = wanted->key,
                                 .unkeyable = wanted->unkeyable,
                                 .program_name = wanted->program.name,
                                 .hits = {hit, 1},
                                 .test = &load.test,
                                 .wanted = wanted,
                                 .keep = slot->given ? NULL : &slot->arena};
    if (slot->refusal &&
        !(lookup.refusal = kiln_arena_format(
              arena, "the driver refused a kernel of the binary with OpenCL error %d",
              slot->refusal)))
        return KILN_ERROR_MEMORY;
    const kiln_status status = kiln_resolve(result, &runtime->resolver, &lookup, arena);
    slot->program = load.program;
    request->kernel = load.kernel;
    request->blameless = load.blameless;
    return status;
}

static bool make_report(struct kiln_slot *slot, const struct kiln_wanted *wanted,
                        const struct kiln_lookup_result *result)
{
    const struct kiln_key_text key = kiln_key_to_text(wanted->key);
    const char *texts[] = {result->detail, wanted->program.name, wanted->options.normal,
                           wanted->unkeyable ? "" : key.text};
    for (size_t i = 0; i < KILN_COUNT(texts); i++)
        if (!(texts[i] = kiln_arena_text(&slot->arena, texts[i], strlen(texts[i]))))
            return false;
    slot->report = (kiln_report){.origin = result->origin,
                                 .reason = result->reason,
                                 .detail = texts[0],
                                 .program = texts[1],
                                 .options = texts[2],
                                 .key = texts[3]};
    return true;
}

/* Fails as the build is known to. */
static kiln_status repeat_failure(struct kiln_slot *slot, const struct kiln_hit *hit, cl_int code,
                                  const char *subject, struct kiln_arena *arena)
{
    struct kiln_entry entry;
    if (kiln_hit_entry(&entry, hit, arena) != KILN_OK)
        return KILN_ERROR_MEMORY;
    return kiln_build_fail(&slot->failure, code, "the build", entry.log, subject);
}

static kiln_status refuse_miss(struct kiln_slot *slot, const char *subject, const char *why)
{
    kiln_error_free(slot->failure);
    return KILN_FAIL(&slot->failure, KILN_ERROR_MISS, "%s has no usable binary, and %s: %s (%s)",
                     subject, why, kiln_reason_text(slot->report.reason), slot->report.detail);
}

/* For a variant that no binary serves. */
static kiln_status build(struct kiln_acquisition *request, const kiln_runtime *runtime,
                         const struct kiln_lookup_result *result, const struct kiln_hit *hit)
{
    struct kiln_slot *slot = request->slot;
    struct kiln_wanted *wanted = request->wanted;
    struct kiln_arena *arena = request->catalog->arena;
    const kiln_report *report = &slot->report;
    const char *subject = kiln_build_label(*report->program ? report->program : "the source", "",
                                           report->options, arena);
    if (!subject)
        return KILN_ERROR_MEMORY;
    if (result->failure)
        return repeat_failure(slot, hit, result->failure, subject, arena);
    if (result->forbidden)
        return refuse_miss(slot, subject, "strict mode forbids building it");
    const kiln_status status =
        wanted->original ? KILN_OK : kiln_catalog_source(wanted, request->catalog, &slot->failure);
    if (status == KILN_ERROR_MISS)
        return refuse_miss(slot, subject, "its bundle was built with --no-source");
    if (status != KILN_OK)
        return status;
    const struct kiln_builder builder = {runtime->cl, runtime->context, &runtime->device.id, 1};
    const struct kiln_unit unit =
        wanted->original ? kiln_unit_of_text(wanted->original, wanted->original_options)
                         : wanted->unit;
    return kiln_build_unit(&slot->program, &builder, &unit, subject, &slot->failure);
}

/* Without the lock. On failure, `slot->failure` says why, unless it is lack of memory. */
static kiln_status fill_slot(struct kiln_acquisition *request, const kiln_runtime *runtime)
{
    struct kiln_slot *slot = request->slot;
    KILN_ASSERT(!slot->program && !slot->failure);
    const uint64_t start = kiln_system_nanoseconds();
    struct kiln_hit hit = slot->hit;
    struct kiln_lookup_result result;
    kiln_status status = resolve(&result, request, runtime, &hit);
    const bool loaded = slot->program != NULL;
    if (status == KILN_OK && !loaded && request->binary_only)
        return KILN_ERROR_MISS;
    if (status != KILN_OK || !make_report(slot, request->wanted, &result))
        return KILN_ERROR_MEMORY;

    if (loaded)
        slot->hit = hit;
    else
        status = build(request, runtime, &result, &hit);
    /* It is new, so whatever a runtime gave away at its address has been freed. */
    if (slot->program)
        kiln_open_runtimes_visit(kiln_slots_forget_given, slot->program);
    slot->proven = !loaded || !request->kernel_name;
    slot->report.nanoseconds = kiln_system_nanoseconds() - start;
    kiln_resolver_log(&runtime->resolver, &slot->report, status, request->wanted, slot->program,
                      &hit);
    if (kiln_host.count)
        kiln_host.count(&runtime->resolver, &slot->report, status, request->wanted,
                        &(struct kiln_hits){&hit, 1});
    if (status == KILN_OK && !loaded && !request->blameless)
        kiln_store_program(&runtime->resolver, hit.device, request->wanted, slot->program,
                           result.reason);
    return status;
}

static uint64_t *counter_of(kiln_stats *stats, const struct kiln_slot *slot)
{
    if (!slot->program)
        return &stats->failed;
    return slot->report.origin == KILN_ORIGIN_BUNDLE  ? &stats->from_bundle
           : slot->report.origin == KILN_ORIGIN_CACHE ? &stats->from_cache
                                                      : &stats->from_source;
}

static void copy_failure(kiln_error **error, kiln_status status, const kiln_error *failure)
{
    kiln_error_set(error, status, kiln_error_opencl(failure), kiln_error_log(failure), "%s",
                   kiln_error_message(failure));
}

static void count(kiln_stats *stats, const struct kiln_slot *slot)
{
    ++*counter_of(stats, slot);
    if (slot->report.reason || !slot->program)
        stats->source_nanoseconds += slot->report.nanoseconds;
    else
        stats->load_nanoseconds += slot->report.nanoseconds;
}

static bool would_fail_again(const struct kiln_slot *slot, kiln_status status)
{
    return slot->failure && (status == KILN_ERROR_BUILD || status == KILN_ERROR_MISS);
}

/* With the lock held: publishes what fill_slot() did. Returns a program that could not be kept. */
static cl_program settle(kiln_runtime *runtime, struct kiln_slot *slot, kiln_status *status,
                         kiln_error **error)
{
    KILN_ASSERT(slot->state == KILN_SLOT_BUSY && !slot->given);
    KILN_ASSERT(*status != KILN_OK || slot->program);
    if (*status == KILN_OK && !kiln_map_put(&runtime->by_program, program_key(slot->program), slot))
        *status = KILN_ERROR_MEMORY;
    if (*status != KILN_OK)
        copy_failure(error, *status, slot->failure);
    kiln_condition_wake_all(&runtime->settled);

    if (*status == KILN_OK || would_fail_again(slot, *status)) {
        slot->state = *status == KILN_OK ? KILN_SLOT_READY : KILN_SLOT_FAILED;
        count(&runtime->stats, slot);
        return NULL;
    }
    cl_program unkept = slot->program;
    kiln_error_free(slot->failure);
    kiln_arena_release(&slot->arena);
    slot->failure = NULL;
    slot->program = NULL;
    slot->hit = (struct kiln_hit){.device = &runtime->device}; /* it may point into the arena */
    slot->state = KILN_SLOT_EMPTY;
    return unkept;
}

/* Leaves in the slot nothing that points into the request's arena. */
static bool detach(struct kiln_slot *slot, const kiln_runtime *runtime)
{
    struct kiln_entry entry;
    const kiln_status status = slot->report.origin == KILN_ORIGIN_SOURCE
                                   ? KILN_ERROR_NOT_FOUND
                                   : kiln_hit_entry(&entry, &slot->hit, &slot->arena);
    if (status == KILN_OK)
        slot->kernels = entry.kernels;
    slot->hit = (struct kiln_hit){.device = &runtime->device};
    return status != KILN_ERROR_MEMORY &&
           take_fingerprint(&slot->fingerprint, runtime, slot->program);
}

/* With the lock held. A slot that is there already is of a program that has been freed. */
static struct kiln_slot *keep_given(kiln_runtime *runtime, const struct kiln_slot *filled)
{
    const struct kiln_key key = program_key(filled->program);
    struct kiln_slot *slot = kiln_map_get(&runtime->by_program, key);
    if (!slot) {
        if (!(slot = calloc(1, sizeof *slot)) || !kiln_map_put(&runtime->by_program, key, slot)) {
            free(slot);
            return NULL;
        }
        slot->next = runtime->given_slots;
        runtime->given_slots = slot;
    }
    struct kiln_slot *next = slot->next;
    kiln_arena_release(&slot->arena);
    *slot = *filled;
    slot->next = next;
    return slot;
}

static kiln_status acquire_unshared(struct kiln_acquisition *request, kiln_runtime *runtime,
                                    kiln_error **error)
{
    struct kiln_slot draft = {.state = KILN_SLOT_READY,
                              .key = request->wanted->key,
                              .hit.device = &runtime->device,
                              .given = true};
    request->slot = &draft;
    kiln_status status = fill_slot(request, runtime);
    if (status == KILN_OK && !detach(&draft, runtime))
        status = KILN_ERROR_MEMORY;
    kiln_mutex_lock(&runtime->lock);
    request->slot = status == KILN_OK ? keep_given(runtime, &draft) : NULL;
    if (request->slot || would_fail_again(&draft, status))
        count(&runtime->stats, &draft);
    kiln_mutex_unlock(&runtime->lock);
    if (request->slot)
        return KILN_OK;

    status = status == KILN_OK ? KILN_ERROR_MEMORY : status;
    copy_failure(error, status, draft.failure);
    if (draft.program)
        runtime->cl->clReleaseProgram(draft.program);
    kiln_error_free(draft.failure);
    kiln_arena_release(&draft.arena);
    return status;
}

kiln_status kiln_slots_acquire(struct kiln_acquisition *request, kiln_runtime *runtime,
                               kiln_error **error)
{
    request->kernel = NULL;
    if (request->unshared || request->wanted->unkeyable)
        return acquire_unshared(request, runtime, error);
    kiln_mutex_lock(&runtime->lock);
    struct kiln_slot *slot;
    while ((slot = find_slot(runtime, request->wanted)) && slot->state == KILN_SLOT_BUSY &&
           !request->binary_only)
        kiln_condition_wait(&runtime->settled, &runtime->lock);
    request->slot = slot;

    kiln_status status = KILN_OK;
    cl_program unkept = NULL;
    if (!slot) {
        status = KILN_FAIL_MEMORY(error);
    } else if (slot->state == KILN_SLOT_BUSY) {
        status = KILN_ERROR_MISS;
    } else if (slot->state == KILN_SLOT_FAILED) {
        status = kiln_error_status(slot->failure);
        copy_failure(error, status, slot->failure);
    } else if (slot->state == KILN_SLOT_EMPTY) {
        slot->state = KILN_SLOT_BUSY;
        kiln_mutex_unlock(&runtime->lock);
        status = fill_slot(request, runtime);
        kiln_mutex_lock(&runtime->lock);
        unkept = settle(runtime, slot, &status, error);
    }
    kiln_mutex_unlock(&runtime->lock);

    if (unkept && request->kernel)
        runtime->cl->clReleaseKernel(request->kernel);
    if (unkept)
        runtime->cl->clReleaseProgram(unkept);
    return status;
}

void kiln_slots_let_go(const kiln_runtime *runtime, const struct kiln_slot *slot)
{
    if (slot->given)
        runtime->cl->clReleaseProgram(slot->program);
}

void kiln_slots_forget_given(kiln_runtime *runtime, cl_program program)
{
    kiln_mutex_lock(&runtime->lock);
    struct kiln_slot *slot = kiln_map_get(&runtime->by_program, program_key(program));
    if (slot && slot->given)
        slot->fingerprint = (struct kiln_key){{0}};
    kiln_mutex_unlock(&runtime->lock);
}

kiln_status kiln_slots_of_program(const struct kiln_slot **out, kiln_runtime *runtime,
                                  cl_program program, kiln_error **error)
{
    kiln_mutex_lock(&runtime->lock);
    const struct kiln_slot *slot = kiln_map_get(&runtime->by_program, program_key(program));
    kiln_mutex_unlock(&runtime->lock);
    struct kiln_key fingerprint;
    *out = NULL;
    if (slot && slot->given && !take_fingerprint(&fingerprint, runtime, program))
        return KILN_FAIL_MEMORY(error);
    if (!slot || (slot->given && !kiln_key_equal(fingerprint, slot->fingerprint)))
        return KILN_FAIL(error, KILN_ERROR_NOT_FOUND, "the program is not from this runtime");
    *out = slot;
    return KILN_OK;
}

void kiln_slots_reject(kiln_runtime *runtime, struct kiln_slot *slot, cl_int code)
{
    kiln_mutex_lock(&runtime->lock);
    if (slot->state == KILN_SLOT_READY) {
        KILN_ASSERT(*counter_of(&runtime->stats, slot) > 0);
        slot->state = KILN_SLOT_REJECTED;
        slot->refusal = code;
        --*counter_of(&runtime->stats, slot);
    }
    kiln_mutex_unlock(&runtime->lock);
}

void kiln_slots_forget_misses(kiln_runtime *runtime)
{
    kiln_mutex_lock(&runtime->lock);
    for (struct kiln_slot *slot = runtime->slots; slot; slot = slot->next)
        if (slot->state == KILN_SLOT_FAILED && kiln_error_status(slot->failure) == KILN_ERROR_MISS)
            slot->state = KILN_SLOT_REJECTED;
    kiln_mutex_unlock(&runtime->lock);
}

/* What such a slot held may be half made, and so is not freed. */
void kiln_slots_abandon_busy(kiln_runtime *runtime)
{
    for (struct kiln_slot *slot = runtime->slots; slot; slot = slot->next)
        if (slot->state == KILN_SLOT_BUSY)
            *slot = (struct kiln_slot){
                .next = slot->next, .key = slot->key, .hit.device = &runtime->device};
}

static void release_list(const kiln_runtime *runtime, struct kiln_slot *slot)
{
    for (struct kiln_slot *next; slot; slot = next) {
        next = slot->next;
        if (slot->program && !slot->given)
            runtime->cl->clReleaseProgram(slot->program);
        kiln_error_free(slot->failure);
        kiln_arena_release(&slot->arena);
        free(slot);
    }
}

void kiln_slots_release(kiln_runtime *runtime)
{
    release_list(runtime, runtime->slots);
    release_list(runtime, runtime->given_slots);
    kiln_map_release(&runtime->by_variant);
    kiln_map_release(&runtime->by_request);
    kiln_map_release(&runtime->by_program);
}
