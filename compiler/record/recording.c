#include "compiler/record/recording.h"

#include "cache/file.h"
#include "cache/limits.h"
#include "compiler/record/units.h"
#include "runtime/layer/distinct.h"

/* Where the library has a variant. Its list may move, so this is no pointer. */
struct place {
    struct program *program;
    size_t position;
};

struct merger {
    struct library *library;
    struct gains *gains;
    struct kiln_arena arena;
    struct naming naming;
    struct recorded_units units;
    struct kiln_map programs; /* those with no options of their own, by key_without_options() */
    struct kiln_map places;   /* by variant key */
    struct kiln_distinct launches;
};

static void put(struct kiln_map *map, struct kiln_key key, void *value)
{
    must_succeed(kiln_map_put(map, key, value));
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

/* Equal for two programs whose variants may stand side by side in one. */
static struct kiln_key key_without_options(const struct program *program)
{
    if (kiln_program_is_whole_source(&program->record))
        return program->record.source.at[KILN_POSITIONS_LINES];
    struct kiln_arena arena = {0};
    struct kiln_unit unit = variant_unit(program, &(struct kiln_variant){.options = ""}, &arena);
    unit.positions = KILN_POSITIONS_LINES;
    const struct kiln_key key = kiln_unit_key(&unit);
    kiln_arena_release(&arena);
    return key;
}

static void note_program(struct merger *merger, struct program *program)
{
    naming_take(&merger->naming, program->record.name);
    /* A new file beside the program must not stand in for one that it includes from elsewhere. */
    KILN_EACH (const struct kiln_source_file, file, program->record.files)
        naming_take(&merger->naming, kiln_base_name(file->name));
    units_note_files(&merger->units, program);
    if (!*program->record.options && !program->record.kernels.count)
        put(&merger->programs, key_without_options(program), program);
    for (size_t i = 0; i < program->variants.count; i++)
        note_variant(merger, program, i);
}

/* The library's program that is like this one, which has no name yet. */
static struct program *program_like(struct merger *merger, struct program *described,
                                    struct kiln_key variant)
{
    struct program *program = kiln_map_get(&merger->programs, key_without_options(described));
    if (program)
        return program;
    units_name(&merger->units, described, variant);
    program = library_add_program(merger->library, described->record.name);
    *program = *described;
    note_program(merger, program);
    return program;
}

/* It was recorded before, on a device that built it. */
static void note_failure(struct merger *merger, const struct place *place)
{
    struct kiln_variant *variant = &place->program->variants.items[place->position];
    if (!variant->may_fail)
        merger->gains->variants++;
    variant->optional = variant->may_fail = true;
}

static void note_application(struct merger *merger, const struct kiln_event *event)
{
    const struct place *place = kiln_map_get(&merger->places, event->variant);
    struct kiln_variant *variant = place ? &place->program->variants.items[place->position] : NULL;
    if (!variant || !*event->application)
        return;
    const size_t known = variant->applications.count;
    texts_add(&variant->applications, event->application, &merger->library->arena);
    kiln_texts_sort(&variant->applications);
    merger->gains->applications |= variant->applications.count > known;
}

static kiln_status add_variant(struct merger *merger, struct kiln_event *event, kiln_error **error)
{
    const struct place *place = kiln_map_get(&merger->places, event->variant);
    if (place && event->failed)
        note_failure(merger, place);
    if (place || (!event->failed && units_is_input(&merger->units, event->variant)))
        return KILN_OK;
    /* Another device may lack what this one had, and must not fail the whole build for it. */
    struct kiln_variant variant = {.optional = true, .may_fail = event->failed};
    struct program *program = NULL;
    const char *why =
        library_variant_count(merger->library) >= KILN_MAX_VARIANTS
            ? "the library is at its limit of variants: record into another folder"
            : units_describe(&program, &variant.options, &merger->units, event->variant);
    if (why) {
        *event = (struct kiln_event){.kind = KILN_EVENT_LEFT_OUT, .text = why};
        return KILN_OK;
    }
    program = program_like(merger, program, event->variant);
    const kiln_status status = library_add_variant(merger->library, program, variant, error);
    if (status == KILN_OK) {
        note_variant(merger, program, program->variants.count - 1);
        merger->gains->variants++;
    }
    return status;
}

bool launch_fits_manifest(const struct kiln_launch *launch)
{
    bool fits = *launch->kernel && text_is_utf8(launch->kernel);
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

static bool same_range(const struct kiln_range *a, const struct kiln_range *b)
{
    return a->dimensions == b->dimensions &&
           !memcmp(a->values, b->values, a->dimensions * sizeof *a->values);
}

/* The library may have the launch from a recording that kept no values. */
static bool fill_arguments(struct kiln_variant *variant, const struct kiln_launch *seen)
{
    KILN_EACH (struct kiln_launch, launch, variant->launches) {
        if (strcmp(launch->kernel, seen->kernel) || !same_range(&launch->global, &seen->global) ||
            !same_range(&launch->local, &seen->local) ||
            !same_range(&launch->offset, &seen->offset))
            continue;
        if (launch->arguments.count || !seen->arguments.count)
            return false;
        launch->arguments = seen->arguments;
        return true;
    }
    return false;
}

static void add_launch(struct merger *merger, const struct kiln_event *event)
{
    const struct place *place = kiln_map_get(&merger->places, event->variant);
    if (!place || !launch_fits_manifest(&event->launch))
        return;
    const enum kiln_novelty novelty =
        kiln_distinct_add(&merger->launches, event->variant, &event->launch);
    merger->gains->excess |= novelty == KILN_LAUNCH_EXCESS;
    struct kiln_variant *variant = &place->program->variants.items[place->position];
    if (novelty == KILN_LAUNCH_KNOWN)
        merger->gains->launches += fill_arguments(variant, &event->launch);
    if (novelty != KILN_LAUNCH_NEW)
        return;
    PUSH(&merger->library->arena, variant->launches, event->launch);
    merger->gains->launches++;
}

kiln_status recording_add(struct gains *gains, struct library *library, const char *folder,
                          struct events *events, kiln_error **error)
{
    *gains = (struct gains){.excess = events_count(events, KILN_EVENT_EXCESS) != 0};
    struct merger merger = {.library = library, .gains = gains, .naming.folder = folder};
    merger.units = (struct recorded_units){.library = library, .naming = &merger.naming};
    KILN_EACH (struct program *, program, library->programs)
        note_program(&merger, *program);
    units_gather(&merger.units, events);

    kiln_status status = KILN_OK;
    KILN_EACH (struct kiln_event, event, *events)
        if (status == KILN_OK && event->kind == KILN_EVENT_VARIANT)
            status = add_variant(&merger, event, error);
    KILN_EACH (const struct kiln_event, event, *events)
        if (event->kind == KILN_EVENT_LAUNCH)
            add_launch(&merger, event);
        else if (event->kind == KILN_EVENT_VARIANT)
            note_application(&merger, event);

    kiln_distinct_release(&merger.launches);
    units_release(&merger.units);
    naming_release(&merger.naming);
    kiln_map_release(&merger.places);
    kiln_map_release(&merger.programs);
    kiln_arena_release(&merger.arena);
    return status;
}
