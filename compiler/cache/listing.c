#include "compiler/cache/listing.h"

#include "cache/fail.h"
#include "cache/unit/label.h"
#include "compiler/cache/cached.h"
#include "compiler/library/library.h"
#include "compiler/worker/devices.h"
#include "runtime/host/build_notes.h"

#include <stdlib.h>

#define NO_APPLICATION "unknown"

static const char *application_of(const struct kiln_variant *variant)
{
    return variant->applications.count ? variant->applications.items[0] : NO_APPLICATION;
}

static const char *owner_of(const struct kiln_local *local, const struct kiln_local_file *file,
                            struct kiln_arena *arena)
{
    struct kiln_arena scratch = {0};
    struct kiln_variant variant;
    const struct kiln_learning stored = kiln_learning_open(local, file->key, &scratch);
    const char *owner = kiln_learning_variant(&variant, &stored, &scratch)
                            ? FORMAT(arena, "%s", application_of(&variant))
                            : NO_APPLICATION;
    kiln_bundle_close(stored.bundle);
    kiln_arena_release(&scratch);
    return owner;
}

static int largest_first(const void *left, const void *right)
{
    const struct holding *a = left, *b = right;
    return a->bytes == b->bytes  ? strcmp(a->application, b->application)
           : a->bytes > b->bytes ? -1
                                 : 1;
}

struct holdings cache_holdings(const struct kiln_local *local, struct kiln_local_files files,
                               struct kiln_arena *arena)
{
    struct holdings all = {0};
    KILN_EACH (const struct kiln_local_file, file, files) {
        const char *owner = owner_of(local, file, arena);
        size_t i = 0;
        while (i < all.count && strcmp(all.items[i].application, owner))
            i++;
        if (i == all.count)
            PUSH(arena, all, (struct holding){.application = owner});
        all.items[i].count++;
        all.items[i].bytes += file->size;
    }
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, largest_first);
    return all;
}

kiln_status cache_select(struct kiln_local_files *files, const struct kiln_local *local,
                         const char *application, struct kiln_arena *arena, kiln_error **error)
{
    struct kiln_local_files own = {0};
    struct kiln_texts others = {0};
    KILN_EACH (const struct kiln_local_file, file, *files) {
        const char *owner = owner_of(local, file, arena);
        if (strcmp(owner, application))
            PUSH(arena, others, owner);
        else
            PUSH(arena, own, *file);
    }
    *files = own;
    if (own.count)
        return KILN_OK;
    kiln_texts_sort(&others);
    return KILN_FAIL(
        error, KILN_ERROR_NOT_FOUND, "%s has no entry that \"%s\" stored%s; %s%s", local->folder,
        application, suggestion(application, others.items, others.count).text,
        others.count ? "its applications are " : "it is empty", texts_join(&others, ", ", arena));
}

/* From the best that is known: its binary, the application's own build, or its source. */
static struct kiln_texts kernels_of(const struct cached *cached, struct kiln_arena *arena)
{
    struct kiln_texts names = {0};
    KILN_EACH (const struct kiln_kernel, kernel, cached->entry.kernels)
        PUSH(arena, names, kernel->name);
    kiln_texts_sort(&names);
    if (names.count || cached->variant.kernels.count)
        return names.count ? names : cached->variant.kernels;
    const struct kiln_unit unit = variant_unit(&cached->program, &cached->variant, arena);
    return kiln_kernels_in_text(&unit, arena);
}

static const char *id_of(const struct cached *cached, struct kiln_arena *arena)
{
    return FORMAT(arena, "%.*s", KILN_ID_DIGITS, kiln_key_to_text(cached->variant.key).text);
}

static const char *note_of(const struct cached *cached)
{
    return cached->entry.note && *cached->entry.note ? cached->entry.note : NULL;
}

void cache_print_entry(const struct kiln_local *local, const struct kiln_local_file *file)
{
    struct kiln_arena arena = {0};
    struct cached cached;
    kiln_error *error = NULL;
    if (cached_load(&cached, local, file->key, &arena, &error) == KILN_OK) {
        const struct kiln_texts kernels = kernels_of(&cached, &arena);
        print_line("  %s  %-8s  %9s  application %s%s%s", id_of(&cached, &arena),
                   cached_state_name(&cached, &arena), format_size(file->size).text,
                   application_of(&cached.variant), kernels.count ? "; kernels " : "",
                   texts_join(&kernels, ", ", &arena));
        print_line("      %s on %s", variant_label(&cached.variant, &arena),
                   target_label(&cached.target, &arena));
        if (note_of(&cached))
            print_line("      %s", note_of(&cached));
    } else {
        print_line("  %*s  %-8s  %9s  %s", KILN_ID_DIGITS, "", "unusable",
                   format_size(file->size).text, kiln_error_message(error));
    }
    kiln_error_free(error);
    kiln_arena_release(&arena);
}

json_t *cache_entry_json(const struct kiln_local *local, const struct kiln_local_file *file)
{
    struct kiln_arena arena = {0};
    struct cached cached;
    kiln_error *error = NULL;
    const bool sound = cached_load(&cached, local, file->key, &arena, &error) == KILN_OK;
    const struct kiln_texts kernels = sound ? kernels_of(&cached, &arena) : (struct kiln_texts){0};
    json_t *object = json_pack(
        "{so so? so so ss sI sI so? so? so? so? so? sI}", "key", json_key(file->key),       //
        "build", sound ? json_text(id_of(&cached, &arena)) : NULL,                          //
        "application", json_text(sound ? application_of(&cached.variant) : NO_APPLICATION), //
        "kernels", json_texts(&kernels),                                                    //
        "state", sound ? cached_state_name(&cached, &arena) : "unusable",                   //
        "size", (json_int_t)file->size, "used", (json_int_t)file->used.tv_sec,              //
        "program", sound ? json_text(cached.program.record.name) : NULL,                    //
        "options", sound ? json_text(cached.variant.options) : NULL,                        //
        "target", sound ? json_target(&cached.target, cached.target_key) : NULL,            //
        "problem", sound ? NULL : json_text(kiln_error_message(error)),                     //
        "note", sound && note_of(&cached) ? json_text(note_of(&cached)) : NULL,             //
        "launch_count", (json_int_t)(sound ? cached.variant.launches.count : 0));
    kiln_error_free(error);
    kiln_arena_release(&arena);
    return object;
}
