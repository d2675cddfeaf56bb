#include "runtime/slots.h"

#include "cache/fail.h"
#include "runtime/clock.h"
#include "runtime/store.h"

#include <stdlib.h>

struct kiln_key kiln_slots_program_key(cl_program program)
{
    return kiln_key_of_bytes((struct kiln_bytes){(const uint8_t *)&program, sizeof program});
}

/* With the lock held. A variant that cannot be keyed gets a new slot each time. */
static struct kiln_slot *find_slot(kiln_runtime *runtime, const struct kiln_wanted *wanted)
{
    struct kiln_slot *old =
        wanted->unkeyable ? NULL : kiln_map_get(&runtime->by_variant, wanted->key);
    if (old && old->state != KILN_SLOT_REJECTED)
        return old;
    struct kiln_slot *slot = calloc(1, sizeof *slot);
    if (!slot || (!wanted->unkeyable && !kiln_map_put(&runtime->by_variant, wanted->key, slot))) {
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

static kiln_status load_binary(struct kiln_load *load, struct kiln_acquisition *request,
                               const kiln_runtime *runtime, struct kiln_hit *hit)
{
    const struct kiln_wanted *wanted = request->wanted;
    *load = (struct kiln_load){.context = runtime->context,
                               .hits = hit,
                               .hit_count = 1,
                               .variant = wanted->key,
                               .program_name = wanted->program.name,
                               .options = wanted->options.normal,
                               .kernel_name = request->kernel_name,
                               .keep = &request->slot->arena};
    if (wanted->unkeyable) {
        load->reason = KILN_REASON_UNKEYABLE;
        load->detail = wanted->unkeyable;
        return KILN_OK;
    }
    if (request->slot->refusal) {
        load->reason = KILN_REASON_REJECTED;
        load->detail = kiln_arena_format(request->catalog->arena,
                                         "the driver refused a kernel with OpenCL error %d",
                                         request->slot->refusal);
    }
    return kiln_resolver_load(load, &runtime->resolver, request->catalog->arena);
}

static bool make_report(struct kiln_slot *slot, const struct kiln_wanted *wanted,
                        const struct kiln_load *load)
{
    const struct kiln_key_text key = kiln_key_to_text(wanted->key);
    const char *texts[] = {load->detail, wanted->program.name, wanted->options.normal,
                           wanted->unkeyable ? "" : key.text};
    for (size_t i = 0; i < KILN_COUNT(texts); i++)
        if (!(texts[i] = kiln_arena_text(&slot->arena, texts[i], strlen(texts[i]))))
            return false;
    slot->report = (kiln_report){.origin = load->program ? load->origin : KILN_ORIGIN_SOURCE,
                                 .reason = load->reason,
                                 .detail = texts[0],
                                 .program = texts[1],
                                 .options = texts[2],
                                 .key = texts[3]};
    return true;
}

static kiln_status build_source(struct kiln_acquisition *request, const kiln_runtime *runtime)
{
    struct kiln_slot *slot = request->slot;
    struct kiln_wanted *wanted = request->wanted;
    const kiln_report *report = &slot->report;
    const char *subject =
        kiln_arena_format(request->catalog->arena, "%s [%s]",
                          *report->program ? report->program : "the source", report->options);
    if (!subject)
        return KILN_ERROR_MEMORY;
    if (runtime->resolver.flags & KILN_FLAG_STRICT)
        return KILN_FAIL(&slot->failure, KILN_ERROR_MISS,
                         "%s has no usable binary, and strict mode forbids building it: %s (%s)",
                         subject, kiln_reason_text(report->reason), report->detail);
    if (wanted->original)
        return kiln_build_source(&slot->program, &kiln_loader, runtime->context, runtime->device.id,
                                 wanted->original, wanted->original_options, subject,
                                 &slot->failure);
    const kiln_status status = kiln_catalog_source(wanted, request->catalog, &slot->failure);
    if (status != KILN_OK)
        return status;
    return kiln_build_source(&slot->program, &kiln_loader, runtime->context, runtime->device.id,
                             wanted->flattened, wanted->options.normal, subject, &slot->failure);
}

/* Without the lock. On failure, `slot->failure` says why, unless it is lack of memory. */
static kiln_status fill(struct kiln_acquisition *request, const kiln_runtime *runtime)
{
    struct kiln_slot *slot = request->slot;
    const uint64_t start = kiln_nanoseconds();
    struct kiln_hit hit = slot->hit;
    struct kiln_load load;
    kiln_status status = load_binary(&load, request, runtime, &hit);
    slot->program = load.program;
    request->kernel = load.kernel;
    if (status == KILN_OK && !load.program && request->binary_only)
        return KILN_ERROR_MISS;
    if (status != KILN_OK || !make_report(slot, request->wanted, &load))
        return KILN_ERROR_MEMORY;

    if (load.program)
        slot->hit = hit;
    else
        status = build_source(request, runtime);
    slot->proven = !load.program || !request->kernel_name;
    slot->report.nanoseconds = kiln_nanoseconds() - start;
    kiln_resolver_log(&runtime->resolver, &slot->report, status);
    if (status == KILN_OK && !load.program)
        kiln_store_program(&runtime->resolver, &runtime->device, request->wanted, slot->program,
                           load.reason);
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

/* With the lock held: publishes what fill() did. Returns a program that could not be kept. */
static cl_program settle(kiln_runtime *runtime, struct kiln_slot *slot, kiln_status *status,
                         kiln_error **error)
{
    if (*status == KILN_OK &&
        !kiln_map_put(&runtime->by_program, kiln_slots_program_key(slot->program), slot))
        *status = KILN_ERROR_MEMORY;
    if (*status != KILN_OK)
        copy_failure(error, *status, slot->failure);
    pthread_cond_broadcast(&runtime->settled);

    if (*status == KILN_OK ||
        (slot->failure && (*status == KILN_ERROR_BUILD || *status == KILN_ERROR_MISS))) {
        slot->state = *status == KILN_OK ? KILN_SLOT_READY : KILN_SLOT_FAILED;
        ++*counter_of(&runtime->stats, slot);
        *(slot->report.reason ? &runtime->stats.source_nanoseconds
                              : &runtime->stats.load_nanoseconds) += slot->report.nanoseconds;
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

kiln_status kiln_slots_acquire(struct kiln_acquisition *request, kiln_runtime *runtime,
                               kiln_error **error)
{
    request->kernel = NULL;
    pthread_mutex_lock(&runtime->lock);
    struct kiln_slot *slot;
    while ((slot = find_slot(runtime, request->wanted)) && slot->state == KILN_SLOT_BUSY &&
           !request->binary_only)
        pthread_cond_wait(&runtime->settled, &runtime->lock);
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
        pthread_mutex_unlock(&runtime->lock);
        status = fill(request, runtime);
        pthread_mutex_lock(&runtime->lock);
        unkept = settle(runtime, slot, &status, error);
    }
    pthread_mutex_unlock(&runtime->lock);

    if (unkept && request->kernel)
        clReleaseKernel(request->kernel);
    if (unkept)
        clReleaseProgram(unkept);
    return status;
}

void kiln_slots_reject(kiln_runtime *runtime, struct kiln_slot *slot, cl_int code)
{
    pthread_mutex_lock(&runtime->lock);
    if (slot->state == KILN_SLOT_READY) {
        slot->state = KILN_SLOT_REJECTED;
        slot->refusal = code;
        --*counter_of(&runtime->stats, slot);
    }
    pthread_mutex_unlock(&runtime->lock);
}

void kiln_slots_release(kiln_runtime *runtime)
{
    while (runtime->slots) {
        struct kiln_slot *slot = runtime->slots;
        runtime->slots = slot->next;
        if (slot->program)
            clReleaseProgram(slot->program);
        kiln_error_free(slot->failure);
        kiln_arena_release(&slot->arena);
        free(slot);
    }
    kiln_map_release(&runtime->by_variant);
    kiln_map_release(&runtime->by_request);
    kiln_map_release(&runtime->by_program);
}
