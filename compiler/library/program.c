#include "compiler/library/program.h"

#include "cache/bundle/remembered.h"
#include "cache/fail.h"

struct program *program_new(const char *name, struct kiln_arena *arena)
{
    struct program *program = NEW(arena, struct program, 1);
    program->origin = program->record.name = FORMAT(arena, "%s", name);
    program->text = program->record.options = program->record.link_options = "";
    return program;
}

void program_set_module(struct program *program, struct kiln_bytes module)
{
    const struct kiln_key key = kiln_key_of_bytes(module);
    program->record.form = KILN_FORM_IL;
    program->record.source = (struct kiln_source_keys){{key, key, key}};
    program->module = module;
}

void program_add_input(struct program *program, struct program *input, struct kiln_arena *arena)
{
    program->record.form = KILN_FORM_LINK;
    PUSH(arena, program->inputs, input);
    PUSH(arena, program->record.inputs, input->record);
}

struct kiln_bytes program_contents(const struct program *program)
{
    return program->record.form == KILN_FORM_IL ? program->module : kiln_text_bytes(program->text);
}

static void add_parts(struct programs *parts, struct program *program, struct kiln_arena *arena)
{
    PUSH(arena, *parts, program);
    KILN_EACH (struct program *, input, program->inputs)
        add_parts(parts, *input, arena);
}

struct programs program_parts(struct program *program, struct kiln_arena *arena)
{
    struct programs parts = {0};
    add_parts(&parts, program, arena);
    return parts;
}

/* `*out` has a NUL after it. */
static kiln_status read_contents(struct kiln_bytes *out, const struct kiln_bundle *bundle,
                                 struct kiln_key key, const char *name, struct kiln_arena *arena,
                                 kiln_error **error)
{
    const kiln_status status = kiln_bundle_get(out, bundle, KILN_SOURCES, key, arena, error);
    if (status == KILN_ERROR_NOT_FOUND && kiln_bundle_remembers(bundle, KILN_NO_SOURCE)) {
        *out = kiln_text_bytes("");
        return KILN_OK;
    }
    if (status == KILN_ERROR_NOT_FOUND ||
        (status == KILN_OK && !kiln_key_equal(kiln_key_of_bytes(*out), key)))
        return KILN_FAIL(error, KILN_ERROR_FORMAT, "%s is damaged: it lacks the source of %s",
                         bundle->path, name);
    return status;
}

static kiln_status read_text(const char **out, const struct kiln_bundle *bundle,
                             struct kiln_key key, const char *name, struct kiln_arena *arena,
                             kiln_error **error)
{
    struct kiln_bytes text = {0};
    const kiln_status status = read_contents(&text, bundle, key, name, arena, error);
    *out = (const char *)text.data;
    if (status == KILN_OK && memchr(text.data, 0, text.size))
        return KILN_FAIL(error, KILN_ERROR_FORMAT, "%s is damaged: the source of %s is not text",
                         bundle->path, name);
    return status;
}

kiln_status program_unpack(struct program *out, const struct kiln_program *record,
                           const struct kiln_bundle *bundle, struct kiln_arena *arena,
                           kiln_error **error)
{
    const struct kiln_key key = record->source.at[KILN_POSITIONS_FILES];
    out->record = *record;
    out->text = "";
    out->file_texts = NEW(arena, const char *, record->files.count);
    kiln_status status = KILN_OK;
    if (record->form == KILN_FORM_SOURCE)
        status = read_text(&out->text, bundle, key, record->name, arena, error);
    else if (record->form == KILN_FORM_IL)
        status = read_contents(&out->module, bundle, key, record->name, arena, error);
    else if (record->form != KILN_FORM_LINK)
        return KILN_FAIL(error, KILN_ERROR_VERSION,
                         "%s has a kind of program that this Kiln does not know: upgrade Kiln",
                         bundle->path);
    for (size_t i = 0; status == KILN_OK && i < record->files.count; i++)
        status = read_text(&out->file_texts[i], bundle, record->files.items[i].contents,
                           record->files.items[i].name, arena, error);
    for (size_t i = 0; status == KILN_OK && i < record->inputs.count; i++) {
        struct program *input = program_new(record->inputs.items[i].name, arena);
        PUSH(arena, out->inputs, input);
        status = program_unpack(input, &record->inputs.items[i], bundle, arena, error);
    }
    return status;
}

void program_copy_contents(struct program *out, const struct program *other,
                           struct kiln_arena *arena)
{
    const struct kiln_bytes module = other->module;
    out->text = FORMAT(arena, "%s", other->text);
    out->module = (struct kiln_bytes){
        must(kiln_arena_text(arena, (const char *)module.data, module.size)), module.size};
    out->file_texts = NEW(arena, const char *, other->record.files.count);
    for (size_t i = 0; i < other->record.files.count; i++)
        out->file_texts[i] = FORMAT(arena, "%s", other->file_texts[i]);
    for (size_t i = 0; i < other->inputs.count; i++) {
        struct program *input = program_new(out->record.inputs.items[i].name, arena);
        input->record = out->record.inputs.items[i];
        program_copy_contents(input, other->inputs.items[i], arena);
        PUSH(arena, out->inputs, input);
    }
}

static bool same_contents(const struct kiln_program *a, const struct kiln_program *b)
{
    bool same =
        a->form == b->form && a->inputs.count == b->inputs.count &&
        kiln_key_equal(a->source.at[KILN_POSITIONS_FILES], b->source.at[KILN_POSITIONS_FILES]);
    for (size_t i = 0; same && i < a->inputs.count; i++)
        same = same_contents(&a->inputs.items[i], &b->inputs.items[i]);
    return same;
}

static bool same_candidates(struct kiln_texts a, struct kiln_texts b)
{
    bool same = a.count == b.count;
    for (size_t i = 0; same && i < a.count; i++)
        same = !strcmp(a.items[i], b.items[i]);
    return same;
}

const char *program_difference(const struct program *a, const struct program *b)
{
    if (!same_contents(&a->record, &b->record))
        return "another source";
    if (!same_candidates(a->record.candidates, b->record.candidates))
        return "other tuned macros";
    struct kiln_arena arena = {0};
    struct kiln_unit first, second;
    const char *unkeyable = NULL;
    const bool same =
        kiln_unit_of_variant(&first, &unkeyable, &a->record, NULL, &arena, NULL) == KILN_OK &&
        kiln_unit_of_variant(&second, &unkeyable, &b->record, NULL, &arena, NULL) == KILN_OK &&
        kiln_key_equal(kiln_unit_key(&first), kiln_unit_key(&second));
    kiln_arena_release(&arena);
    return same ? NULL : "other options";
}

static void fill(struct kiln_unit *unit, const struct program *program)
{
    unit->contents = program_contents(program);
    for (size_t i = 0; i < unit->inputs.count; i++)
        fill(&unit->inputs.items[i], program->inputs.items[i]);
}

struct kiln_unit variant_unit(const struct program *program, const struct kiln_variant *variant,
                              struct kiln_arena *arena)
{
    /* Its options were parsed when it was added, so only memory can fail. */
    struct kiln_unit unit;
    const char *unkeyable = NULL;
    must_succeed(kiln_unit_of_variant(&unit, &unkeyable, &program->record, variant->options, arena,
                                      NULL) == KILN_OK);
    fill(&unit, program);
    return unit;
}
