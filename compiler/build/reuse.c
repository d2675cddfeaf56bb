#include "compiler/build/reuse.h"

#include "cache/bundle/remembered.h"
#include "cache/fail.h"
#include "compiler/diagnostics/stored.h"
#include "compiler/inspect/entry.h"
#include "compiler/print.h"
#include "runtime/core/identity/built_with.h"
#include "runtime/core/identity/file.h"
#include "runtime/core/resolve/family.h"

static bool loses_driver_code(const struct build_results *results, const struct kiln_entry *entry)
{
    return results->no_driver_code && entry->driver_code.size;
}

static void add_packed(struct build_results *results, const struct packed_entry *packed)
{
    struct kiln_entry entry = packed->entry;
    if (loses_driver_code(results, &entry)) {
        entry.state = KILN_ENTRY_PLAIN;
        entry.recipe = (struct kiln_key){{0}};
        entry.driver_code.size = 0;
    }
    if (results->status == KILN_OK)
        results->status = kiln_writer_add_entry(results->writer, &entry, packed->binary,
                                                packed->spare, results->error);
}

/* Every part is proven before any is copied, since the writer cannot take one back. */
static bool copy_entry(struct build_results *results, const struct kiln_bundle *bundle,
                       const struct kiln_entry *entry, struct kiln_arena *arena)
{
    struct request stored;
    if (entry_read_listed(&stored, bundle, entry->variant, entry->target, arena, NULL) != KILN_OK)
        return false;
    if (loses_driver_code(results, &stored.entry))
        add_packed(results, &(struct packed_entry){stored.entry, stored.binary, stored.spare});
    else if (results->status == KILN_OK)
        results->status = entry_copy(results->writer, bundle, &stored, results->error);
    return true;
}

static bool must_strip(const struct build_results *results, const struct kiln_bundle *bundle)
{
    return results->library->no_source && !kiln_bundle_remembers(bundle, KILN_NO_SOURCE);
}

/* A binary that stripping changes is built again instead, so that the driver gets to check it. */
static bool reuse_stripped(struct build_results *results, const struct kiln_bundle *bundle,
                           const struct kiln_entry *entry, struct kiln_arena *arena)
{
    struct packed_entry packed;
    struct request stored;
    if (entry_read_listed(&stored, bundle, entry->variant, entry->target, arena, NULL) != KILN_OK)
        return false;
    const struct kiln_key whole = kiln_key_of_bytes(stored.binary);
    if (strip_stored(&packed, &results->stripper, bundle, &stored, arena, NULL) != KILN_OK)
        return false;
    if (packed.binary.size && !kiln_key_equal(whole, kiln_key_of_bytes(packed.binary)))
        return false;
    add_packed(results, &packed);
    return true;
}

static bool still_holds(const struct build_results *results, const struct job *job,
                        struct kiln_key recipe, const struct kiln_bundle *bundle,
                        const struct kiln_entry *entry)
{
    const bool stripped = results->library->no_source && !must_strip(results, bundle);
    if (stripped && bundle == results->library->bundle)
        return true; /* with no source, there is no better one to be had */
    if (entry->state == KILN_ENTRY_FAILED && !job->optional)
        return false;
    /* It may have lost its warnings to --no-source, but with -w they are not missed. */
    if (stripped && results->result->report.warnings == WARNINGS_HIDDEN &&
        kiln_key_equal(entry->recipe,
                       stripped_recipe(build_results_recipe(results, job, true, recipe))))
        return true;
    recipe = build_results_recipe(results, job, entry_names_places(entry), recipe);
    return kiln_key_equal(entry->recipe, stripped ? stripped_recipe(recipe) : recipe);
}

/*
 * Whether the driver's files are those that built the entry, with no trust in their times. It puts
 * today's times in the entry, which spare each program the hashing, and says if any was new.
 */
static bool has_this_driver(struct kiln_entry *entry, bool *new_times, const struct device *device,
                            struct kiln_arena *arena)
{
    const struct kiln_device here = device_for_resolver(device);
    *new_times = false;
    KILN_EACH (struct kiln_driver_file, recorded, entry->built_with) {
        const struct kiln_driver_file file = kiln_built_with_here(recorded, &here, arena);
        if (!kiln_driver_file_matches(&file, recorded, true))
            return false;
        *new_times |= file.modified != recorded->modified;
        recorded->modified = file.modified;
    }
    return true;
}

static bool rewrite_entry(struct build_results *results, const struct kiln_bundle *bundle,
                          const struct kiln_entry *entry, struct kiln_arena *arena)
{
    struct request stored;
    if (entry_read(&stored, bundle, entry->variant, entry->target, arena, NULL) != KILN_OK)
        return false;
    stored.entry.built_with = entry->built_with;
    add_packed(results, &(struct packed_entry){stored.entry, stored.binary, stored.spare});
    return true;
}

static bool reuse_proven(struct kiln_entry *entry, struct build_results *results,
                         const struct job *job, struct kiln_key recipe,
                         const struct kiln_bundle *bundle, struct kiln_arena *arena)
{
    const struct kiln_key key =
        kiln_entry_key(job->declarers->items[0].variant->key, job->device->key);
    bool new_times;
    if (kiln_bundle_get_entry(entry, bundle, key, arena, NULL) != KILN_OK ||
        !still_holds(results, job, recipe, bundle, entry) ||
        !has_this_driver(entry, &new_times, job->device, arena))
        return false;
    if (must_strip(results, bundle))
        return reuse_stripped(results, bundle, entry, arena);
    return new_times ? rewrite_entry(results, bundle, entry, arena)
                     : copy_entry(results, bundle, entry, arena);
}

/* The key that earlier releases gave the same target. */
static struct kiln_key old_key(const struct device *device)
{
    const struct kiln_device here = device_for_resolver(device);
    struct kiln_device old;
    if (kiln_target_is_family(&device->target) && !*device->target.extensions)
        return device->key;
    must_succeed(kiln_device_as_of_old(&old, &here));
    return old.key;
}

static bool copy_target(struct build_results *results, const struct kiln_bundle *bundle,
                        struct kiln_key key, struct kiln_arena *arena)
{
    struct kiln_bytes bytes;
    if (kiln_writer_has(results->writer, KILN_TARGETS, key))
        return true;
    if (kiln_bundle_get(&bytes, bundle, KILN_TARGETS, key, arena, NULL) != KILN_OK)
        return false;
    if (results->status == KILN_OK)
        results->status =
            kiln_writer_add(results->writer, KILN_TARGETS, key, bytes, results->error);
    return true;
}

/* With no source, an earlier release's entry cannot be made again. It stays under its own key. */
static bool keep_irreplaceable(struct kiln_entry *entry, struct build_results *results,
                               const struct job *job, const struct kiln_bundle *bundle,
                               struct kiln_arena *arena)
{
    if (bundle != results->library->bundle || !kiln_bundle_remembers(bundle, KILN_NO_SOURCE))
        return false;
    const struct kiln_key key =
        kiln_entry_key(job->declarers->items[0].variant->key, old_key(job->device));
    return kiln_bundle_get_entry(entry, bundle, key, arena, NULL) == KILN_OK &&
           copy_target(results, bundle, entry->target, arena) &&
           copy_entry(results, bundle, entry, arena);
}

bool reuse_entry(struct build_results *results, const struct job *job, struct kiln_key recipe,
                 const struct kiln_bundle *bundle)
{
    struct kiln_arena arena = {0};
    struct kiln_entry entry;
    const bool reused = bundle && (reuse_proven(&entry, results, job, recipe, bundle, &arena) ||
                                   keep_irreplaceable(&entry, results, job, bundle, &arena));
    if (reused)
        build_results_reuse(results, job, &entry);
    if (reused && results->status == KILN_OK)
        results->status =
            limit_check_reused(build_results_limits(results), job, bundle, &entry, results->error);
    kiln_arena_release(&arena);
    return reused;
}

/* An earlier release's entries would serve every later build of the driver, so they are replaced.
 */
static bool is_here(struct devices devices, struct kiln_key target)
{
    KILN_EACH (const struct device, device, devices)
        if (kiln_key_equal(device->key, target) || kiln_key_equal(old_key(device), target))
            return true;
    return false;
}

static size_t count_other_targets(const struct kiln_bundle *bundle, struct devices devices)
{
    size_t count = 0;
    struct kiln_blob row;
    for (uint64_t i = 0; i < kiln_bundle_count(bundle, KILN_TARGETS); i++)
        count += kiln_bundle_row(&row, bundle, KILN_TARGETS, i, NULL) == KILN_OK &&
                 !is_here(devices, row.key);
    return count;
}

void reuse_check_other_targets(struct build_results *results, const struct kiln_bundle *bundle,
                               struct devices devices)
{
    struct devices targets = {0};
    if (bundle)
        bundle_targets(&targets, bundle, &results->result->arena, NULL);
    KILN_EACH (const struct device, target, targets)
        if (!is_here(devices, target->key))
            limit_check_kept(build_results_limits(results), bundle, target);
}

static struct kiln_map variant_keys(const struct library *library)
{
    struct kiln_map keys = {0};
    struct kiln_arena arena = {0};
    const struct declarers declarers = plan_declarers(library, &arena);
    KILN_EACH (const struct declarer, declarer, declarers)
        set_add(&keys, declarer->variant->key);
    kiln_arena_release(&arena);
    return keys;
}

/* False if it is damaged. */
static bool keep_stripped(struct build_results *results, const struct kiln_bundle *bundle,
                          const struct kiln_entry *entry, struct kiln_arena *arena)
{
    struct request stored;
    if (entry_read_listed(&stored, bundle, entry->variant, entry->target, arena, NULL) != KILN_OK)
        return false;
    struct packed_entry packed;
    kiln_error *error = NULL;
    const kiln_status status =
        strip_stored(&packed, &results->stripper, bundle, &stored, arena, &error);
    if (status == KILN_OK)
        add_packed(results, &packed);
    else if (status == KILN_ERROR_ARGUMENT && results->status == KILN_OK)
        results->status = KILN_FAIL(results->error, status, "%s", kiln_error_message(error));
    kiln_error_free(error);
    return status == KILN_OK || status == KILN_ERROR_ARGUMENT;
}

struct losses {
    size_t damaged;
    size_t outdated; /* binaries of variants that the library no longer has */
};

static void keep_entry(struct build_results *results, struct losses *losses,
                       const struct kiln_bundle *bundle, const struct kiln_entry *entry,
                       const struct kiln_map *variants, struct kiln_arena *arena)
{
    if (kiln_writer_has(results->writer, KILN_ENTRIES,
                        kiln_entry_key(entry->variant, entry->target)))
        return;
    if (variants && !kiln_map_get(variants, entry->variant)) {
        losses->outdated += kiln_entry_has_binary(entry);
    } else if (copy_target(results, bundle, entry->target, arena) &&
               (must_strip(results, bundle) ? keep_stripped(results, bundle, entry, arena)
                                            : copy_entry(results, bundle, entry, arena))) {
        results->result->kept++;
        results->kept_specialised |=
            entry->state == KILN_ENTRY_SPECIALISED && !results->library->no_source;
    } else {
        losses->damaged++;
    }
}

void reuse_other_targets(struct build_results *results, const struct kiln_bundle *bundle,
                         struct devices devices)
{
    struct losses losses = {0};
    struct kiln_map variants = variant_keys(results->library);
    const bool is_input = bundle == results->library->bundle;
    const uint64_t entries = kiln_bundle_count(bundle, KILN_ENTRIES);
    for (uint64_t i = 0; i < entries && results->status == KILN_OK; i++) {
        struct kiln_arena arena = {0};
        struct kiln_entry entry;
        if (kiln_bundle_entry_at(&entry, bundle, i, &arena, NULL) != KILN_OK)
            losses.damaged++;
        else if (!is_here(devices, entry.target))
            keep_entry(results, &losses, bundle, &entry, is_input ? NULL : &variants, &arena);
        kiln_arena_release(&arena);
    }
    kiln_map_release(&variants);
    if (losses.damaged && (is_input || count_other_targets(bundle, devices)))
        print_warning("%s has %zu damaged item%s, which cannot be kept", bundle->path,
                      losses.damaged, plural(losses.damaged));
    if (losses.outdated)
        print_warning(
            "%s had %zu binar%s for other targets, of sources or options that this library "
            "no longer has: build on those targets again",
            bundle->path, losses.outdated, losses.outdated == 1 ? "y" : "ies");
}

/* What is damaged is passed over. Returns false if the writer has failed. */
static bool carry_entry(struct kiln_writer *writer, const struct kiln_bundle *bundle,
                        const struct kiln_entry *entry, struct kiln_arena *arena)
{
    struct request stored;
    struct kiln_target target;
    if (kiln_writer_has(writer, KILN_ENTRIES, kiln_entry_key(entry->variant, entry->target)) ||
        kiln_bundle_get_target(&target, bundle, entry->target, arena, NULL) != KILN_OK ||
        entry_read_listed(&stored, bundle, entry->variant, entry->target, arena, NULL) != KILN_OK)
        return true;
    return kiln_writer_add_target(writer, &target, NULL) == KILN_OK &&
           entry_copy(writer, bundle, &stored, NULL) == KILN_OK;
}

bool reuse_later(struct build_results *results, const struct kiln_bundle *bundle)
{
    if (!bundle || must_strip(results, bundle))
        return true;
    bool intact = true;
    struct kiln_map variants = variant_keys(results->library);
    for (uint64_t i = 0; intact && i < kiln_bundle_count(bundle, KILN_ENTRIES); i++) {
        struct kiln_arena arena = {0};
        struct kiln_entry entry;
        if (kiln_bundle_entry_at(&entry, bundle, i, &arena, NULL) == KILN_OK &&
            kiln_map_get(&variants, entry.variant))
            intact = carry_entry(results->writer, bundle, &entry, &arena);
        kiln_arena_release(&arena);
    }
    kiln_map_release(&variants);
    return intact;
}
