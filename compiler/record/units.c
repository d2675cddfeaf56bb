#include "compiler/record/units.h"

#include "cache/limits.h"
#include "compiler/library/spirv.h"
#include "compiler/print.h"

#define LOST "its source was lost"
#define OTHER_KEY "its source cannot be written to a file so that it still hits"

/* The kernels that ran say more about a program than those that it happens to hold. */
struct kernels {
    struct kiln_texts held, launched;
};

struct contents {
    struct kiln_event event;
    struct kernels kernels;
    struct program *model; /* with these contents and nothing else, once it is needed */
};

struct unit {
    struct kiln_event event;
    struct contents *contents; /* NULL for a link */
    struct kernels *kernels;
    bool is_input;
};

static void put(struct kiln_map *map, struct kiln_key key, void *value)
{
    must_succeed(kiln_map_put(map, key, value));
}

bool text_is_utf8(const char *text)
{
    json_t *string = json_string(text);
    json_decref(string);
    return string != NULL;
}

static void add_unit(struct recorded_units *units, const struct kiln_event *event)
{
    struct unit *unit = kiln_map_get(&units->units, event->variant);
    if (!unit) {
        unit = NEW(&units->arena, struct unit, 1);
        unit->event = *event;
        if (event->form != KILN_FORM_LINK)
            unit->contents = kiln_map_get(&units->contents, event->source);
        unit->kernels =
            unit->contents ? &unit->contents->kernels : NEW(&units->arena, struct kernels, 1);
        put(&units->units, event->variant, unit);
    }
    char *rest = FORMAT(&units->arena, "%s", event->kernels);
    for (const char *name; (name = strtok_r(rest, ";", &rest));)
        PUSH(&units->arena, unit->kernels->held, name);
    for (size_t i = 0; i < kiln_event_input_count(event); i++) {
        struct unit *input = kiln_map_get(&units->units, kiln_event_input(event, i));
        if (input)
            input->is_input = true;
    }
}

void units_gather(struct recorded_units *units, const struct events *events)
{
    KILN_EACH (const struct kiln_event, event, *events) {
        if (event->kind == KILN_EVENT_VARIANT)
            add_unit(units, event);
        if (event->kind == KILN_EVENT_SOURCE && !kiln_map_get(&units->contents, event->source)) {
            struct contents *contents = NEW(&units->arena, struct contents, 1);
            contents->event = *event;
            put(&units->contents, event->source, contents);
        }
    }
    KILN_EACH (const struct kiln_event, event, *events) {
        const struct unit *unit = kiln_map_get(&units->units, event->variant);
        if (event->kind == KILN_EVENT_LAUNCH && unit)
            PUSH(&units->arena, unit->kernels->launched, event->launch.kernel);
    }
}

static struct kiln_key file_key(const struct program *program)
{
    return program->record.source.at[KILN_POSITIONS_LINES];
}

void units_note_files(struct recorded_units *units, struct program *program)
{
    const struct programs parts = program_parts(program, &units->arena);
    KILN_EACH (struct program *, part, parts) {
        if ((*part)->record.form == KILN_FORM_LINK)
            continue;
        naming_take(units->naming, kiln_program_file(&(*part)->record));
        if (!(*part)->record.files.count && !kiln_map_get(&units->files, file_key(*part)))
            put(&units->files, file_key(*part), *part);
    }
}

bool units_is_input(const struct recorded_units *units, struct kiln_key variant)
{
    const struct unit *unit = kiln_map_get(&units->units, variant);
    return unit && unit->is_input;
}

/* This and the others like it return NULL, or else what is wrong. */
static const char *make_model(struct recorded_units *units, const struct unit *unit,
                              const struct kiln_build_options *options)
{
    struct contents *contents = unit->contents;
    if (contents->model)
        return NULL;
    struct program *model = program_new("", &units->library->arena);
    struct kiln_flat_source flat;
    if (unit->event.form == KILN_FORM_IL)
        program_set_module(model, contents->event.module);
    else if (kiln_flatten_text(&flat, kiln_text_bytes(contents->event.text), options, &units->arena,
                               NULL) == KILN_OK &&
             !flat.unkeyable)
        library_set_source(units->library, model, &flat);
    else
        return OTHER_KEY;
    contents->model = model;
    return NULL;
}

static const char *check_module(const struct program *program, struct kiln_arena *arena)
{
    struct spirv_module module;
    if (program->module.size > KILN_MAX_FLATTENED_BYTES)
        return "the module is past the limit of a file's size";
    const char *problem = spirv_read(&module, program->module, arena);
    if (!problem)
        problem = spirv_check_constants(program->record.constants, &module, arena);
    return problem ? FORMAT(arena, "the IL is not a SPIR-V module for OpenCL: %s", problem) : NULL;
}

static const char *describe(struct program *out, struct recorded_units *units, struct kiln_key key,
                            unsigned depth);

static const char *describe_link(struct program *out, struct recorded_units *units,
                                 const struct kiln_event *event, unsigned depth)
{
    struct kiln_arena *arena = &units->library->arena;
    if (depth >= KILN_MAX_LINK_DEPTH || !kiln_event_input_count(event))
        return LOST;
    out->record.link_options = event->text;
    for (size_t i = 0; i < kiln_event_input_count(event); i++) {
        struct program *input = program_new("", arena);
        const char *why = describe(input, units, kiln_event_input(event, i), depth + 1);
        if (why)
            return why;
        program_add_input(out, input, arena);
    }
    return NULL;
}

static const char *describe(struct program *out, struct recorded_units *units, struct kiln_key key,
                            unsigned depth)
{
    const struct unit *unit = kiln_map_get(&units->units, key);
    struct kiln_build_options options;
    if (!unit || (unit->event.form != KILN_FORM_LINK && !unit->contents))
        return LOST;
    const struct kiln_event *event = &unit->event;
    if (!text_is_utf8(event->text))
        return "the options are not UTF-8";
    if (kiln_options_parse(&options, event->text, &units->arena, NULL) != KILN_OK ||
        options.folders.count)
        return "-I follows an option that Kiln does not know, or a quote that is not closed";
    if (event->form == KILN_FORM_LINK)
        return describe_link(out, units, event, depth);
    const char *why = make_model(units, unit, &options);
    if (why)
        return why;
    *out = *unit->contents->model;
    out->record.options = event->text;
    out->record.object = event->object;
    out->record.constants = event->constants;
    return event->form == KILN_FORM_IL ? check_module(out, &units->library->arena) : NULL;
}

const char *units_describe(struct program **out, const char **options, struct recorded_units *units,
                           struct kiln_key variant)
{
    struct program *program = *out = program_new("", &units->library->arena);
    const char *why = describe(program, units, variant, 0);
    if (why)
        return why;
    *options = program->record.options;
    program->record.options = "";
    struct kiln_unit unit;
    struct kiln_arena scratch = {0};
    const bool same =
        !kiln_unit_of_variant(&unit, &why, &program->record, *options, &scratch, NULL) && !why &&
        kiln_key_equal(kiln_unit_key(&unit), variant);
    kiln_arena_release(&scratch);
    return same ? NULL : OTHER_KEY;
}

static const char *new_name(struct recorded_units *units, const struct program *program,
                            struct kiln_texts *kernels)
{
    static const char *const suffixes[] = {
        [KILN_FORM_SOURCE] = ".cl", [KILN_FORM_IL] = ".spv", [KILN_FORM_LINK] = ""};
    return FORMAT(&units->library->arena, "%s",
                  naming_new(units->naming, kernels, suffixes[program->record.form]));
}

/* Returns false if no other has its contents. */
static bool share_file(struct recorded_units *units, struct program *program)
{
    const struct program *other = kiln_map_get(&units->files, file_key(program));
    if (!other)
        return false;
    program->record.file = kiln_program_file(&other->record);
    program->record.source = other->record.source;
    program->text = other->text;
    return true;
}

static void name_inputs(struct recorded_units *units, struct program *link,
                        struct kiln_texts *kernels)
{
    for (size_t i = 0; i < link->inputs.count; i++) {
        struct program *input = link->inputs.items[i];
        if (input->record.form == KILN_FORM_LINK) {
            name_inputs(units, input, kernels);
        } else if (share_file(units, input)) {
            input->record.name = input->record.file;
        } else {
            input->record.name = new_name(units, input, kernels);
            put(&units->files, file_key(input), input);
        }
        link->record.inputs.items[i] = input->record;
    }
}

void units_name(struct recorded_units *units, struct program *program, struct kiln_key variant)
{
    const struct unit *unit = kiln_map_get(&units->units, variant);
    struct kiln_texts *kernels =
        unit->kernels->launched.count ? &unit->kernels->launched : &unit->kernels->held;
    program->origin = program->record.name = new_name(units, program, kernels);
    if (program->record.form == KILN_FORM_LINK)
        name_inputs(units, program, kernels);
    else if (!kiln_program_is_whole_source(&program->record))
        share_file(units, program);
}

void units_release(struct recorded_units *units)
{
    kiln_map_release(&units->contents);
    kiln_map_release(&units->units);
    kiln_map_release(&units->files);
    kiln_arena_release(&units->arena);
}
