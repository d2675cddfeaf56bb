#include "runtime/core/local/store.h"

#include "cache/system.h"
#include "cache/unit/features.h"
#include "runtime/core/catalog/plain_text.h"
#include "runtime/core/drivers/traits.h"
#include "runtime/core/host.h"
#include "runtime/core/identity/built_with.h"
#include "runtime/core/identity/file.h"
#include "runtime/core/local/lookup.h"
#include "runtime/core/local/sandbox.h"
#include "runtime/core/opencl/export.h"

static const char not_stored[] = "not stored in the local cache: ";

void kiln_store_describe(struct kiln_cached *cached, const struct kiln_miss *miss)
{
    const struct kiln_wanted *wanted = miss->wanted;
    struct kiln_program program = wanted->program;
    struct kiln_variant variant = {.key = wanted->key,
                                   .options = wanted->own_options,
                                   .optional = true,
                                   .may_fail = miss->failed};
    if (!*program.name &&
        !kiln_unit_to_program(&program, &variant.options, &wanted->unit, &cached->arena)) {
        cached->failed = true;
        return;
    }
    variant.program = program.name;
    if (kiln_host.note_in_entry)
        kiln_host.note_in_entry(&variant, miss->cl, miss->program, &cached->arena);
    kiln_cached_describe(cached, &miss->device->target, &program, &variant, &wanted->unit);
}

/* The driver read the headers for itself, and one may have changed since they were keyed. */
static bool still_keyed(const struct kiln_wanted *wanted)
{
    if (!wanted->original ||
        (!strstr(wanted->original, "include") && !wanted->options.forced.count))
        return true;
    struct kiln_arena arena = {0};
    struct kiln_wanted now;
    const bool same = !kiln_wanted_of_text(&now, wanted->original, wanted->original_options,
                                           wanted->dialect, &arena, NULL) &&
                      kiln_key_equal(now.key, wanted->key);
    kiln_arena_release(&arena);
    return same;
}

bool kiln_store_write(const struct kiln_cached *cached, const struct kiln_resolver *resolver)
{
    kiln_error *error = NULL;
    const bool written = kiln_cached_write(cached, &resolver->local, &error) == KILN_OK;
    if (!written)
        kiln_resolver_say(resolver, not_stored, kiln_error_message(error));
    kiln_error_free(error);
    return written;
}

static bool may_export(const struct kiln_miss *miss)
{
    return !miss->wanted->unverified && kiln_unit_needs_no_probe(&miss->wanted->unit) &&
           !kiln_traits_of(&miss->device->target)->exports_only_alone;
}

static bool add_binary(struct kiln_cached *cached, const cl_icd_dispatch *cl, cl_program program,
                       const struct kiln_device *built_on)
{
    cl_device_id device = built_on->id;
    struct kiln_entry entry = {.state = KILN_ENTRY_PLAIN};
    struct kiln_bytes binary;
    if (kiln_built_with_record(&entry.built_with, built_on, NULL, &cached->arena) ||
        kiln_export_kernels(&entry.kernels, cl, program, device, &cached->arena) ||
        kiln_export_binary(&binary, cl, program, device, &cached->arena))
        return false;
    entry.log = kiln_build_log(cl, program, device, &cached->arena);
    kiln_cached_add_entry(cached, entry, binary, (struct kiln_bytes){0});
    return true;
}

/*
 * Whether another process has stored a binary by now, or has found that none works. A warm-up's
 * failure that came before there were kernels has passed, since the program is built.
 */
static bool is_settled(const struct kiln_bundle *old, struct kiln_arena *arena)
{
    struct kiln_entry entry;
    return kiln_bundle_count(old, KILN_ENTRIES) &&
           kiln_bundle_entry_at(&entry, old, 0, arena, NULL) == KILN_OK &&
           (kiln_store_is_final(&entry) || entry.kernels.count);
}

static void store_entry(const struct kiln_resolver *resolver, const struct kiln_miss *miss,
                        cl_program program)
{
    struct kiln_cached cached = {0};
    const struct kiln_bundle *old = NULL;
    const struct kiln_key key = kiln_entry_key(miss->wanted->key, miss->device->key);
    if (!miss->refused)
        kiln_local_find(&old, NULL, &resolver->local, miss->device, key, false, &cached.arena,
                        NULL);
    /* A failure that has passed must not keep the build from being finished. */
    struct kiln_variant variant;
    if (old && !miss->failed &&
        kiln_bundle_variant_at(&variant, old, 0, &cached.arena, NULL) == KILN_OK &&
        variant.may_fail)
        old = NULL;
    const bool settled = old && is_settled(old, &cached.arena);
    if (!settled && (program || !old) && still_keyed(miss->wanted)) {
        kiln_store_describe(&cached, miss);
        if ((program && add_binary(&cached, resolver->cl, program, miss->device)) || !old)
            kiln_store_write(&cached, resolver);
    }
    kiln_cached_release(&cached);
}

/* A program that names a folder knows the filters that it has by then. Any other may not. */
static bool has_unwary_filter(const struct kiln_resolver *resolver)
{
    return resolver->filters && !resolver->local.by_program && kiln_is_sandboxed();
}

bool kiln_store_may_write(const struct kiln_resolver *resolver, const struct kiln_device *device)
{
    if (resolver->learn)
        return resolver->may_learn(device);
    if (resolver->flags & KILN_FLAG_USER_CACHE && has_unwary_filter(resolver))
        return false;
    return kiln_system_filter_count() == resolver->filters;
}

/* The folder that a layer learns in is not made for this: its home may have been removed. */
bool kiln_store_mark(struct kiln_mark *out, const struct kiln_resolver *resolver,
                     const struct kiln_device *device, struct kiln_key key, bool eager)
{
    const char *cache = resolver->local.folder;
    enum kiln_mark_access access = KILN_MARK_READ;
    const bool asks_itself = resolver->learn || resolver->flags & KILN_FLAG_USER_CACHE;
    if (cache && (asks_itself || !has_unwary_filter(resolver)) &&
        kiln_store_may_write(resolver, device))
        access = resolver->learn ? KILN_MARK_WRITE : KILN_MARK_MAKE_FOLDER;
    return kiln_mark_begin(out, cache, access, key, eager);
}

bool kiln_store_knows(const struct kiln_device *device)
{
    struct kiln_arena arena = {0};
    bool known = !device->doubt && kiln_device_now(device, &arena) == device;
    KILN_EACH (const struct kiln_driver_file, file, device->files)
        known &= kiln_driver_file_is_known(file);
    kiln_arena_release(&arena);
    return known;
}

static void store(const struct kiln_resolver *resolver, const struct kiln_miss *miss)
{
    if (!resolver->local.folder || resolver->flags & KILN_FLAG_DISABLE || miss->wanted->unkeyable ||
        kiln_binary_shortfall(&miss->device->target, &miss->wanted->unit) ||
        !kiln_store_knows(miss->device))
        return;
    if (resolver->learn)
        resolver->learn(miss);
    else if (kiln_store_may_write(resolver, miss->device))
        store_entry(resolver, miss, may_export(miss) ? miss->program : NULL);
    else
        kiln_resolver_say(resolver, not_stored, "the program has entered a sandbox");
}

void kiln_store_program(const struct kiln_resolver *resolver, const struct kiln_device *device,
                        const struct kiln_wanted *wanted, cl_program program, kiln_reason reason)
{
    const bool refused = reason == KILN_REASON_DAMAGED || reason == KILN_REASON_REJECTED;
    store(resolver, &(struct kiln_miss){device, wanted, resolver->cl, program, .refused = refused});
}

void kiln_store_failure(const struct kiln_resolver *resolver, const struct kiln_device *device,
                        const struct kiln_wanted *wanted)
{
    store(resolver, &(struct kiln_miss){device, wanted, .failed = true});
}
