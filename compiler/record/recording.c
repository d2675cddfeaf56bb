#include "compiler/record/recording.h"

#include "cache/limits.h"
#include "compiler/print.h"
#include "runtime/layer/distinct.h"

#include <ctype.h>
#include <sys/stat.h>

enum {
    MOST_NAMED = 3,   /* kernels in one file's name */
    LONGEST_STEM = 64 /* characters that they may take */
};

/* One text from the journal. */
struct source {
    const char *text;
    struct kiln_texts kernels;
    struct kiln_texts launched;
    struct kiln_flat_source flat; /* once it is needed */
};

/* Where the library has a variant. Its list may move, so this is no pointer. */
struct place {
    struct program *program;
    size_t position;
};

struct merger {
    struct library *library;
    const char *folder;
    struct gains *gains;
    struct kiln_arena arena;
    struct kiln_map sources;  /* by the key of the text, and by the key of each variant */
    struct kiln_map programs; /* those with no options of their own, by source key */
    struct kiln_map places;   /* by variant key */
    struct kiln_map names;    /* in lower case, for file systems that ignore it */
    struct kiln_map copies;   /* the last number that each stem took, in lower case too */
    struct kiln_distinct launches;
};

static void put(struct kiln_map *map, struct kiln_key key, void *value)
{
    must_succeed(kiln_map_put(map, key, value));
}

static struct kiln_key name_key(const char *name, struct kiln_arena *arena)
{
    char *lower = FORMAT(arena, "%s", name);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return kiln_key_of_text(lower);
}

static void note_variant(struct merger *merger, struct program *program, size_t position)
{
    const struct kiln_variant *variant = &program->variants.items[position];
    struct place *place = NEW(&merger->arena, struct place, 1);
    *place = (struct place){program, position};
    put(&merger->places, variant->key, place);
    KILN_EACH (const struct kiln_launch, launch, variant->launches)
        kiln_distinct_add(&merger->launches, variant->key, launch);
}

static void note_program(struct merger *merger, struct program *program)
{
    put(&merger->names, name_key(program->record.name, &merger->arena), program);
    /* A new file beside the program must not stand in for one that it includes from elsewhere. */
    KILN_EACH (const struct kiln_source_file, file, program->record.files)
        put(&merger->names, name_key(basename(file->name), &merger->arena), program);
    if (!*program->record.options && !program->record.kernels.count)
        put(&merger->programs, program->record.source.at[KILN_POSITIONS_LINES], program);
    for (size_t i = 0; i < program->variants.count; i++)
        note_variant(merger, program, i);
}

static void gather_sources(struct merger *merger, const struct events *events)
{
    KILN_EACH (const struct kiln_event, event, *events) {
        struct source *source = kiln_map_get(&merger->sources, event->source);
        if (event->kind == KILN_EVENT_SOURCE && !source) {
            source = NEW(&merger->arena, struct source, 1);
            source->text = event->text;
            put(&merger->sources, event->source, source);
        } else if (event->kind == KILN_EVENT_VARIANT && source) {
            put(&merger->sources, event->variant, source);
            char *rest = FORMAT(&merger->arena, "%s", event->kernels);
            for (const char *name; (name = strtok_r(rest, ";", &rest));)
                PUSH(&merger->arena, source->kernels, name);
        }
    }
    KILN_EACH (const struct kiln_event, event, *events) {
        struct source *source = kiln_map_get(&merger->sources, event->variant);
        if (event->kind == KILN_EVENT_LAUNCH && source)
            PUSH(&merger->arena, source->launched, event->launch.kernel);
    }
}

static bool is_taken(struct merger *merger, const char *name)
{
    struct stat info;
    return kiln_map_get(&merger->names, name_key(name, &merger->arena)) ||
           !lstat(FORMAT(&merger->arena, "%s/%s", merger->folder, name), &info);
}

/* STEM.cl, STEM.2.cl and so on. Each search goes on where the last one ended. */
static const char *free_name(struct merger *merger, const char *stem)
{
    const struct kiln_key key = name_key(stem, &merger->arena);
    unsigned *copy = kiln_map_get(&merger->copies, key);
    if (!copy) {
        copy = NEW(&merger->arena, unsigned, 1);
        put(&merger->copies, key, copy);
    }
    const char *name;
    do {
        ++*copy;
        name = *copy == 1 ? FORMAT(&merger->arena, "%s.cl", stem)
                          : FORMAT(&merger->arena, "%s.%u.cl", stem, *copy);
    } while (is_taken(merger, name));
    return name;
}

/* The kernels that ran say more about a source than those that it happens to hold. */
static const char *new_name(struct merger *merger, struct source *source)
{
    struct kiln_texts kernels = source->launched.count ? source->launched : source->kernels;
    kiln_texts_sort(&kernels);
    if (kernels.count > MOST_NAMED)
        kernels.count = MOST_NAMED;
    while (kernels.count > 1 && strlen(texts_join(&kernels, "-", &merger->arena)) > LONGEST_STEM)
        kernels.count--;
    char *stem = FORMAT(&merger->arena, "%.*s", LONGEST_STEM,
                        kernels.count ? texts_join(&kernels, "-", &merger->arena) : "program");
    for (char *at = stem; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '-')
            *at = '_';
    return free_name(merger, stem);
}

static struct program *program_of(struct merger *merger, struct source *source)
{
    struct program *program =
        kiln_map_get(&merger->programs, source->flat.keys.at[KILN_POSITIONS_LINES]);
    if (program)
        return program;
    program = library_add_program(merger->library, new_name(merger, source));
    library_set_source(merger->library, program, &source->flat);
    note_program(merger, program);
    return program;
}

static bool is_utf8(const char *text)
{
    json_t *string = json_string(text);
    json_decref(string);
    return string != NULL;
}

/* Why the folder would not load, or would not give this variant's key; or NULL. */
static const char *obstacle(struct merger *merger, struct source *source,
                            const struct kiln_event *event)
{
    struct kiln_build_options options;
    if (!source)
        return "its source was lost";
    if (library_variant_count(merger->library) >= KILN_MAX_VARIANTS)
        return "the library is at its limit of variants: record into another folder";
    if (!is_utf8(event->text))
        return "the options are not UTF-8";
    if (kiln_options_parse(&options, event->text, &merger->arena, NULL) != KILN_OK ||
        options.folders.count)
        return "-I follows an option that Kiln does not know, or a quote that is not closed";
    if ((!source->flat.text && kiln_flatten_text(&source->flat, kiln_text_bytes(source->text),
                                                 &options, &merger->arena, NULL) != KILN_OK) ||
        !kiln_key_equal(kiln_variant_key(&source->flat.keys, &options), event->variant))
        return "the source would have another key in a library";
    return NULL;
}

static kiln_status add_variant(struct merger *merger, struct kiln_event *event, kiln_error **error)
{
    if (kiln_map_get(&merger->places, event->variant))
        return KILN_OK;
    struct source *source = kiln_map_get(&merger->sources, event->source);
    const char *why = obstacle(merger, source, event);
    if (why) {
        *event = (struct kiln_event){.kind = KILN_EVENT_LEFT_OUT, .text = why};
        return KILN_OK;
    }
    struct program *program = program_of(merger, source);
    /* Another device may lack what this one had, and must not fail the whole build for it. */
    const struct kiln_variant variant = {.options = event->text, .optional = true};
    const kiln_status status = library_add_variant(merger->library, program, variant, error);
    if (status == KILN_OK) {
        note_variant(merger, program, program->variants.count - 1);
        merger->gains->variants++;
    }
    return status;
}

/* A driver may accept what a manifest's reader does not. */
static bool fits_manifest(const struct kiln_launch *launch)
{
    bool fits = *launch->kernel && is_utf8(launch->kernel);
    for (size_t i = 0; i < KILN_COUNT(launch->global.values); i++)
        fits &= (launch->global.values[i] | launch->local.values[i] | launch->offset.values[i]) <=
                INT64_MAX;
    KILN_EACH (const struct kiln_argument, argument, launch->arguments) {
        const uint64_t size =
            argument->kind == KILN_ARGUMENT_VALUE ? argument->value.size : argument->size;
        fits &= argument->kind == KILN_ARGUMENT_NULL || (size && size <= INT64_MAX);
    }
    return fits;
}

static void add_launch(struct merger *merger, const struct kiln_event *event)
{
    const struct place *place = kiln_map_get(&merger->places, event->variant);
    if (!place || !fits_manifest(&event->launch))
        return;
    const enum kiln_novelty novelty =
        kiln_distinct_add(&merger->launches, event->variant, &event->launch);
    merger->gains->excess |= novelty == KILN_LAUNCH_EXCESS;
    if (novelty != KILN_LAUNCH_NEW)
        return;
    struct kiln_variant *variant = &place->program->variants.items[place->position];
    PUSH(&merger->library->arena, variant->launches, event->launch);
    merger->gains->launches++;
}

kiln_status recording_add(struct gains *gains, struct library *library, const char *folder,
                          struct events *events, kiln_error **error)
{
    *gains = (struct gains){.excess = events_count(events, KILN_EVENT_EXCESS) != 0};
    struct merger merger = {.library = library, .folder = folder, .gains = gains};
    KILN_EACH (struct program *, program, library->programs)
        note_program(&merger, *program);
    gather_sources(&merger, events);

    kiln_status status = KILN_OK;
    KILN_EACH (struct kiln_event, event, *events)
        if (status == KILN_OK && event->kind == KILN_EVENT_VARIANT)
            status = add_variant(&merger, event, error);
    KILN_EACH (const struct kiln_event, event, *events)
        if (event->kind == KILN_EVENT_LAUNCH)
            add_launch(&merger, event);

    kiln_distinct_release(&merger.launches);
    kiln_map_release(&merger.copies);
    kiln_map_release(&merger.names);
    kiln_map_release(&merger.places);
    kiln_map_release(&merger.programs);
    kiln_map_release(&merger.sources);
    kiln_arena_release(&merger.arena);
    return status;
}
