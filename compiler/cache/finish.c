#include "compiler/cache/finish.h"

#include "cache/cached.h"
#include "cache/fail.h"
#include "compiler/cache/cached.h"
#include "compiler/inspect/entry.h"
#include "compiler/print.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BATCH = 64 /* entries built at once: it bounds the memory, and what an interruption loses */
};

struct pending {
    struct kiln_arena arena;
    struct cached cached;
    struct timespec used;
};

struct batch {
    struct library library;
    struct pending items[BATCH];
    size_t count;
};

static bool is_wanted(const struct cache_finish *finish, struct pending *pending,
                      const struct device *device, struct devices all)
{
    const struct cached *cached = &pending->cached;
    if (kiln_key_equal(cached->target_key, device->key))
        return kiln_key_equal(cached->entry.recipe, (struct kiln_key){{0}});
    KILN_EACH (const struct device, other, all)
        if (kiln_key_equal(cached->target_key, other->key))
            return false;
    const struct kiln_key successor = kiln_entry_key(cached->variant.key, device->key);
    return !strcmp(cached->target.platform_name, device->target.platform_name) &&
           access(must(kiln_local_path(finish->local, successor, &pending->arena)), F_OK);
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
    const struct kiln_variant variant = {.options = cached->variant.options, .optional = true};
    return library_add_variant(library, program, variant, error);
}

static kiln_status store(const struct kiln_local *local, struct pending *pending,
                         const struct device *device, const struct request *built,
                         kiln_error **error)
{
    const struct cached *cached = &pending->cached;
    const struct kiln_key key = kiln_entry_key(cached->variant.key, device->key);
    const struct kiln_unit unit = variant_unit(&cached->program, &cached->variant, &pending->arena);
    struct kiln_cached finished = {0};
    kiln_cached_describe(&finished, &device->target, &cached->program.record, &cached->variant,
                         &unit);
    kiln_cached_add_entry(&finished, built->entry, built->binary, built->spare);
    const kiln_status status = kiln_cached_write(&finished, local, error);
    kiln_cached_release(&finished);

    /* Finishing is no use, so the order of eviction stays. */
    utimensat(AT_FDCWD, must(kiln_local_path(local, key, &pending->arena)),
              (const struct timespec[]){pending->used, pending->used}, AT_SYMLINK_NOFOLLOW);
    return status;
}

static kiln_status build_batch(struct cache_finish *finish, struct batch *batch,
                               struct device *device, kiln_error **error)
{
    struct build_result result = {0};
    const struct build_settings settings = {
        .output = FORMAT(&result.arena, "%s/batch.kiln", pool_scratch(finish->pool)),
        .jobs = finish->jobs,
        .finishing = FINISH_FULLY,
        .force = true,
        .keep_going = true,
        .quiet = finish->quiet};
    struct kiln_bundle *bundle = NULL;
    kiln_status status = build_library(&result, &batch->library, (struct devices){device, 1},
                                       finish->pool, &settings, error);
    if (status == KILN_OK)
        status = kiln_bundle_open(&bundle, settings.output, error);
    for (size_t i = 0; status == KILN_OK && i < batch->count; i++) {
        struct pending *pending = &batch->items[i];
        struct request built = {0};
        status = entry_read(&built, bundle, pending->cached.variant.key, device->key,
                            &pending->arena, error);
        if (status == KILN_OK)
            status = store(finish->local, pending, device, &built, error);
        else if (status == KILN_ERROR_NOT_FOUND) /* a Kiln that keys otherwise wrote it */
            status = KILN_OK;
        ++*(built.binary.size ? &finish->built : &finish->failed);
    }
    kiln_bundle_close(bundle);
    kiln_arena_release(&result.arena);
    return status;
}

/* A damaged entry is removed, so that its program can store it again. */
static void consider(const struct cache_finish *finish, struct batch *batch,
                     const struct kiln_local_file *file, const struct device *device,
                     struct devices all)
{
    struct pending *pending = &batch->items[batch->count];
    *pending = (struct pending){.used = file->used};
    kiln_error *error = NULL;
    kiln_status status =
        cached_load(&pending->cached, finish->local, file, &pending->arena, &error);
    const bool removed = status == KILN_ERROR_FORMAT && !unlink(file->path);
    if (status == KILN_OK && is_wanted(finish, pending, device, all)) {
        add_to_library(&batch->library, &pending->cached, &error);
        batch->count++;
    } else {
        kiln_arena_release(&pending->arena);
    }
    if (error)
        print_warning("%s%s", kiln_error_message(error), removed ? "; it has been removed" : "");
    kiln_error_free(error);
}

kiln_status cache_finish_device(struct cache_finish *finish, struct device *device,
                                struct devices all, kiln_error **error)
{
    struct kiln_arena arena = {0};
    struct kiln_local_files files;
    kiln_status status = kiln_local_list(&files, finish->local, &arena, error);
    for (size_t next = 0; status == KILN_OK && next < files.count;) {
        struct batch *batch = NEW(&arena, struct batch, 1);
        for (; next < files.count && batch->count < BATCH; next++)
            if (!files.items[next].temporary)
                consider(finish, batch, &files.items[next], device, all);
        if (batch->count)
            status = build_batch(finish, batch, device, error);
        library_release(&batch->library);
        for (size_t i = 0; i < batch->count; i++)
            kiln_arena_release(&batch->items[i].arena);
    }
    kiln_arena_release(&arena);
    return status;
}
