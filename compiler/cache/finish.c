#include "compiler/cache/finish.h"

#include "cache/fail.h"
#include "compiler/cache/entries.h"
#include "compiler/cache/learn_requests.h"
#include "compiler/drivers/own_code.h"
#include "compiler/inspect/entry.h"
#include "compiler/print.h"
#include "runtime/core/identity/built_with.h"

enum {
    BATCH = 64 /* entries built at once: it bounds the memory, and what an interruption loses */
};

struct batch {
    struct pending items[BATCH];
    size_t count;
};

static bool is_wanted(const struct cache_finish *finish, struct pending *pending,
                      const struct device *device, struct devices all)
{
    struct cached *cached = &pending->cached;
    const struct kiln_device here = device_for_resolver(device);
    if (kiln_key_equal(cached->target_key, device->key))
        return cached_drop_if_stale(cached, &here, &pending->arena) || !cached_is_settled(cached) ||
               !own_code_fits(cached->entry.driver_code, &device->target);
    KILN_EACH (const struct device, other, all)
        if (kiln_key_equal(cached->target_key, other->key))
            return false;
    const struct kiln_key successor = kiln_entry_key(cached->variant.key, device->key);
    return !strcmp(cached->target.platform_name, device->target.platform_name) &&
           !cache_has(finish->local, successor);
}

static kiln_status add_to_library(struct library *library, const struct cached *cached,
                                  kiln_error **error)
{
    /* Two entries may hold two versions of one program. */
    const char *name = cached->program.record.name;
    struct program *program = library_find(library, name);
    if (program && program_difference(program, &cached->program)) {
        name = FORMAT(&library->arena, "%s (%zu)", name, library->programs.count);
        program = NULL;
    }
    if (!program) {
        program = library_add_program(library, name);
        name = program->record.name;
        *program = cached->program;
        program->origin = program->record.name = name;
    }
    const struct kiln_variant variant = {.options = cached->variant.options,
                                         .optional = true,
                                         .launches = cached->variant.launches,
                                         .may_fail = cached->variant.may_fail};
    return library_add_variant(library, program, variant, error);
}

static kiln_status take_result(struct pending *pending, const struct kiln_bundle *bundle,
                               const struct device *device, kiln_error **error)
{
    struct cached *cached = &pending->cached;
    struct request built;
    const kiln_status status =
        entry_read(&built, bundle, cached->variant.key, device->key, &pending->arena, error);
    cached->target = device->target;
    cached->target_key = device->key;
    cached->entry = built.entry;
    cached->binary = built.binary;
    cached->spare = built.spare;
    /* The driver was seen to refuse the program's own text and options. No binary stands for that.
     */
    if (cached->variant.may_fail && cached->binary.size) {
        cached->entry =
            (struct kiln_entry){.variant = built.entry.variant,
                                .target = built.entry.target,
                                .state = KILN_ENTRY_FAILED,
                                .note = "it builds now, but the program's own build failed",
                                .log = ""};
        cached->binary = cached->spare = (struct kiln_bytes){0};
    }
    /* A Kiln that keys otherwise wrote it, and it stays as source. */
    return status == KILN_ERROR_NOT_FOUND ? KILN_OK : status;
}

/* An entry that has only gained launches need not have its other code compiled again. */
static void offer_binary(struct kiln_map *earlier, struct pending *pending,
                         const struct device *device)
{
    struct cached *cached = &pending->cached;
    const struct kiln_device here = device_for_resolver(device);
    if (cached->binary.size && kiln_key_equal(cached->target_key, device->key) &&
        !kiln_built_with_changed(cached->entry.built_with, &here, &pending->arena))
        must_succeed(kiln_map_put(earlier, kiln_entry_key(cached->variant.key, device->key),
                                  &cached->binary));
}

kiln_status cache_build(const struct cache_finish *finish, struct pending *items, size_t count,
                        struct device *device, kiln_error **error)
{
    struct library library = {0};
    struct kiln_map earlier = {0};
    for (size_t i = 0; i < count; i++) {
        offer_binary(&earlier, &items[i], device);
        kiln_error *refusal = NULL;
        if (add_to_library(&library, &items[i].cached, &refusal) != KILN_OK)
            print_warning("%s", kiln_error_message(refusal));
        kiln_error_free(refusal);
    }
    struct build_result result = {0};
    const struct build_settings settings = {
        .output = FORMAT(&result.arena, "%s/batch.kiln", pool_scratch(finish->pool)),
        .jobs = finish->jobs,
        .finishing = FINISH_FULLY,
        .force = true,
        .prune = true,
        .keep_going = true,
        .quiet = finish->quiet,
        .earlier = &earlier};
    struct kiln_bundle *bundle = NULL;
    kiln_status status = build_library(&result, &library, (struct devices){device, 1}, finish->pool,
                                       &settings, error);
    if (status == KILN_OK)
        status = kiln_bundle_open(&bundle, settings.output, error);
    for (size_t i = 0; status == KILN_OK && i < count; i++)
        status = take_result(&items[i], bundle, device, error);
    if (status == KILN_OK && count &&
        kiln_bundle_get(&items->cached.own_code, bundle, KILN_DRIVER_CODE, device->key,
                        &items->arena, NULL))
        items->cached.own_code.size = 0;
    compile_times_save(result.times, finish->local->folder);
    kiln_bundle_close(bundle);
    kiln_arena_release(&result.arena);
    kiln_map_release(&earlier);
    library_release(&library);
    return status;
}

/* An earlier release's entry would serve every later build of the driver, so its successor replaces
 * it. */
static void remove_old_entry(const struct kiln_local *local, struct pending *pending,
                             const struct device *device)
{
    const struct kiln_device here = device_for_resolver(device);
    struct kiln_device old;
    must_succeed(kiln_device_as_of_old(&old, &here));
    const struct kiln_key key = kiln_entry_key(pending->cached.variant.key, old.key);
    if (pending->cached.binary.size && !kiln_key_equal(old.key, here.key))
        cache_remove(local, key);
}

static kiln_status finish_batch(struct cache_finish *finish, struct batch *batch,
                                struct device *device, kiln_error **error)
{
    kiln_status status = cache_build(finish, batch->items, batch->count, device, error);
    for (size_t i = 0; status == KILN_OK && i < batch->count; i++) {
        struct cached *cached = &batch->items[i].cached;
        cached->learned = (struct kiln_learned){0};
        if (cached->entry.state && (status = cached_save(cached, finish->local, error)) == KILN_OK)
            remove_old_entry(finish->local, &batch->items[i], device);
        if (cached->binary.size || cached->entry.failure)
            finish->built++;
        else
            finish->failed++;
    }
    return status;
}

/* A damaged entry is removed, so that its program can store it again. */
static void consider(const struct cache_finish *finish, struct batch *batch,
                     const struct kiln_local_file *file, const struct device *device,
                     struct devices all)
{
    struct pending *pending = &batch->items[batch->count];
    *pending = (struct pending){0};
    kiln_error *error = NULL;
    kiln_status status =
        cached_load(&pending->cached, finish->local, file->key, &pending->arena, &error);
    const bool removed = status == KILN_ERROR_FORMAT && cache_remove(finish->local, file->key);
    if (status == KILN_OK && is_wanted(finish, pending, device, all))
        batch->count++;
    else
        kiln_arena_release(&pending->arena);
    if (error)
        print_warning("%s%s", kiln_error_message(error), removed ? "; it has been removed" : "");
    kiln_error_free(error);
}

kiln_status cache_finish_device(struct cache_finish *finish, struct device *device,
                                struct devices all, kiln_error **error)
{
    struct kiln_arena arena = {0};
    learn_requests_take(finish->local, device->key, &arena);
    struct kiln_local_files files;
    kiln_status status = cache_list(&files, finish->local, &arena, error);
    for (size_t next = 0; status == KILN_OK && next < files.count;) {
        struct batch *batch = NEW(&arena, struct batch, 1);
        for (; next < files.count && batch->count < BATCH; next++)
            consider(finish, batch, &files.items[next], device, all);
        if (batch->count)
            status = finish_batch(finish, batch, device, error);
        for (size_t i = 0; i < batch->count; i++)
            kiln_arena_release(&batch->items[i].arena);
    }
    kiln_arena_release(&arena);
    return status;
}
