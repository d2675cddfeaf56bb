#include "compiler/build/driver_code.h"

#include "compiler/build/remembered.h"
#include "compiler/drivers/own_code.h"
#include "compiler/drivers/target_kind.h"
#include "compiler/print.h"
#include "compiler/worker/devices.h"
#include "runtime/host/drivers/known_caches.h"

/* That a driver has none is stored too, so that the next build need not ask. */
static kiln_status make_code(const struct build_results *results, const struct device *device,
                             struct pool *pool)
{
    const char *family = kiln_target_is_family(&device->target) ? device->target.device_name : NULL;
    struct task task = {
        .request = {.kind = REQUEST_DRIVER_CODE, .target = device->key, .family = family}};
    kiln_status status = KILN_OK;
    if (family && !target_kind_of(family)->shim)
        task.reply.problem = "it fits one model of GPU and not a family, so add `--target here`";
    else
        pool_run(pool, &task);
    if (*task.reply.problem)
        print_warning("the driver's own code for %s is left out: %s",
                      target_label(&device->target, &task.arena), task.reply.problem);
    else
        status = kiln_writer_add(results->writer, KILN_DRIVER_CODE, device->key, task.reply.binary,
                                 results->error);
    kiln_arena_release(&task.arena);
    return status;
}

static const struct kiln_code_cache *cache_of(const struct kiln_target *target)
{
    return kiln_code_cache_of(kiln_traits_of(target));
}

/* Whether any target has code that only --driver-code adds. */
static bool was_asked_for(const struct kiln_bundle *bundle)
{
    bool asked = false;
    for (uint64_t i = 0; bundle && !asked && i < kiln_bundle_count(bundle, KILN_TARGETS); i++) {
        struct kiln_arena arena = {0};
        struct kiln_blob target_row, code_row;
        struct kiln_target target;
        asked = kiln_bundle_row(&target_row, bundle, KILN_TARGETS, i, NULL) == KILN_OK &&
                kiln_bundle_find(&code_row, bundle, KILN_DRIVER_CODE, target_row.key, NULL) !=
                    KILN_ERROR_NOT_FOUND &&
                kiln_bundle_target_at(&target, bundle, i, &arena, NULL) == KILN_OK &&
                cache_of(&target) && !cache_of(&target)->may_be_shipped;
        kiln_arena_release(&arena);
    }
    return asked;
}

struct packing {
    const struct build_results *results;
    struct devices devices;
    bool asked, force;
};

static bool is_wanted(const struct packing *packing, const struct device *device)
{
    const struct kiln_code_cache *cache = cache_of(&device->target);
    return cache && (packing->asked || cache->may_be_shipped);
}

/* A damaged one is passed over: a build for its target makes it again. */
static kiln_status keep_item(const struct packing *packing, const struct kiln_bundle *bundle,
                             const struct kiln_blob *row)
{
    const struct build_results *results = packing->results;
    const struct device *device = devices_with(packing->devices, row->key);
    if (device && (packing->force || !is_wanted(packing, device)))
        return KILN_OK;
    struct kiln_arena arena = {0};
    struct kiln_bytes item;
    kiln_status status = KILN_OK;
    if (kiln_bundle_read(&item, bundle, row, &arena, NULL) == KILN_OK &&
        (!device || own_code_fits(item, &device->target)))
        status = kiln_writer_add(results->writer, KILN_DRIVER_CODE, row->key, item, results->error);
    kiln_arena_release(&arena);
    return status;
}

/* Copies the code of each target that is kept. An entry's has gone with the entry. */
static kiln_status keep_code(const struct packing *packing, const struct kiln_bundle *bundle)
{
    kiln_status status = KILN_OK;
    const uint64_t count = bundle ? kiln_bundle_count(bundle, KILN_DRIVER_CODE) : 0;
    for (uint64_t i = 0; status == KILN_OK && i < count; i++) {
        struct kiln_blob row;
        if (kiln_bundle_row(&row, bundle, KILN_DRIVER_CODE, i, NULL) == KILN_OK &&
            kiln_writer_has(packing->results->writer, KILN_TARGETS, row.key))
            status = keep_item(packing, bundle, &row);
    }
    return status;
}

kiln_status driver_code_pack(const struct build_results *results, struct devices devices,
                             struct pool *pool, const struct kiln_bundle *previous,
                             const struct build_settings *settings)
{
    if (settings->no_driver_code)
        return remember(results->writer, NO_DRIVER_CODE, results->error);
    const struct kiln_bundle *input = results->library->bundle;
    const struct packing packing = {results, devices, settings->driver_code || was_asked_for(input),
                                    settings->force};
    kiln_status status = keep_code(&packing, input);
    if (status == KILN_OK)
        status = keep_code(&packing, previous);
    KILN_EACH (const struct device, device, devices)
        if (status == KILN_OK && is_wanted(&packing, device) &&
            !kiln_writer_has(results->writer, KILN_DRIVER_CODE, device->key))
            status = make_code(results, device, pool);
    return status;
}
