/* What becomes of the local cache after a warm-up: a bundle, or nothing. */
#include "cache/bundle/writer.h"
#include "cache/fail.h"
#include "cache/system/libraries.h"
#include "runtime/core/api/runtime.h"
#include "runtime/core/local/lookup.h"
#include "runtime/core/local/mark.h"
#include "runtime/core/local/trim.h"

/* Copies a section, but for the rows whose keys are in `replaced`, which may be NULL. */
static kiln_status copy_section(struct kiln_writer *writer, const struct kiln_bundle *bundle,
                                enum kiln_section section, const struct kiln_map *replaced,
                                kiln_error **error)
{
    kiln_status status = KILN_OK;
    for (uint64_t at = 0; status == KILN_OK && at < kiln_bundle_count(bundle, section); at++) {
        struct kiln_blob row;
        status = kiln_bundle_row(&row, bundle, section, at, error);
        if (status == KILN_OK && !(replaced && kiln_map_get(replaced, row.key)))
            status = kiln_writer_copy(writer, section, bundle, &row, error);
    }
    return status;
}

struct found_kernel {
    struct kiln_kernel_name record;
    struct found_kernel *next;
};

struct saving {
    struct kiln_writer *writer;
    const struct kiln_bundle *bundle;
    const struct kiln_device *device;
    struct kiln_map replaced; /* by entry key */
    struct kiln_map by_name;
    struct found_kernel *kernels; /* that the bundle does not list */
    struct kiln_arena arena;
};

/* A name that the bundle lists keeps its meaning. False when memory runs out. */
static bool note_kernel(struct saving *saving, const char *name, const char *program)
{
    struct kiln_arena *arena = &saving->arena;
    const struct kiln_key key = kiln_key_of_text(name);
    struct kiln_blob row;
    if (kiln_bundle_find(&row, saving->bundle, KILN_KERNELS, key, NULL) != KILN_ERROR_NOT_FOUND)
        return true;
    struct found_kernel *kernel = kiln_map_get(&saving->by_name, key);
    if (!kernel) {
        if (!(kernel = kiln_arena_array(arena, 1, sizeof *kernel)) ||
            !(kernel->record.name = kiln_arena_text(arena, name, strlen(name))) ||
            !kiln_map_put(&saving->by_name, key, kernel))
            return false;
        kernel->next = saving->kernels;
        saving->kernels = kernel;
    }
    return kiln_texts_add_copy(&kernel->record.programs, program, strlen(program), arena);
}

/* Adds what the cache has built of the variant at a position, if that never crashed. */
static kiln_status add_cached(struct saving *saving, const kiln_runtime *runtime, uint64_t position,
                              kiln_error **error)
{
    static const enum kiln_section built[] = {KILN_TARGETS, KILN_ENTRIES, KILN_BINARIES,
                                              KILN_SPARES};
    const struct kiln_local *local = &runtime->resolver.local;
    struct kiln_arena arena = {0};
    struct kiln_variant variant = {0};
    kiln_status status = kiln_bundle_variant_at(&variant, saving->bundle, position, &arena, error);
    const struct kiln_key key = kiln_entry_key(variant.key, saving->device->key);
    const struct kiln_bundle *entry = NULL;
    if (status == KILN_OK && !kiln_mark_exists(local->folder, key))
        status = kiln_local_find(&entry, NULL, local, saving->device, key, false, &arena, error);
    if (entry && kiln_bundle_count(entry, KILN_ENTRIES)) {
        struct kiln_entry record = {0};
        status = kiln_map_put(&saving->replaced, key, saving)
                     ? kiln_bundle_get_entry(&record, entry, key, &arena, error)
                     : KILN_FAIL_MEMORY(error);
        for (size_t i = 0; status == KILN_OK && i < record.kernels.count; i++)
            if (!note_kernel(saving, record.kernels.items[i].name, variant.program))
                status = KILN_FAIL_MEMORY(error);
        for (size_t i = 0; status == KILN_OK && i < KILN_COUNT(built); i++)
            status = copy_section(saving->writer, entry, built[i], NULL, error);
    }
    kiln_arena_release(&arena);
    return status == KILN_ERROR_NOT_FOUND ? KILN_OK : status;
}

kiln_status kiln_save_bundle(kiln_runtime *runtime, const char *path, kiln_error **error)
{
    if (!KILN_BEGIN_CALL(runtime && path, error))
        return KILN_ERROR_ARGUMENT;
    const struct kiln_resolver *resolver = &runtime->resolver;
    if (resolver->bundle_count != 1 || !resolver->local.folder ||
        resolver->flags & KILN_FLAG_DISABLE)
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                         "kiln_save_bundle() needs exactly one open bundle and a cache, and "
                         "KILN_DISABLE must be off");
    const struct kiln_bundle *bundle = resolver->bundles[0];
    struct saving saving = {.bundle = bundle};
    saving.device = kiln_device_now(&runtime->device, &saving.arena);
    kiln_status status = saving.device
                             ? kiln_writer_create(&saving.writer, path, bundle->level, 0666, error)
                             : KILN_FAIL_MEMORY(error);
    for (uint64_t at = 0; status == KILN_OK && at < kiln_bundle_count(bundle, KILN_VARIANTS); at++)
        status = add_cached(&saving, runtime, at, error);
    for (struct found_kernel *at = saving.kernels; status == KILN_OK && at; at = at->next) {
        kiln_texts_sort(&at->record.programs);
        status = kiln_writer_add_kernel_name(saving.writer, &at->record, error);
    }
    for (uint32_t i = 0; status == KILN_OK && i < bundle->index_count; i++)
        if (!bundle->indexes[i].internal)
            status = copy_section(saving.writer, bundle, bundle->indexes[i].section,
                                  &saving.replaced, error);
    if (status == KILN_OK)
        status = kiln_writer_commit(saving.writer, true, error);
    kiln_writer_free(saving.writer);
    kiln_map_release(&saving.replaced);
    kiln_map_release(&saving.by_name);
    kiln_arena_release(&saving.arena);
    return status;
}

kiln_status kiln_clear_cache(kiln_runtime *runtime, kiln_error **error)
{
    if (!KILN_BEGIN_CALL(runtime, error))
        return KILN_ERROR_ARGUMENT;
    const struct kiln_local emptied = {.folder = runtime->resolver.local.folder};
    return emptied.folder ? kiln_local_trim(&emptied, error) : KILN_OK;
}
