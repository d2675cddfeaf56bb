#include "compiler/library/library.h"

#include "cache/fail.h"
#include "cache/limits.h"
#include "cache/source/replay.h"
#include "cache/unit/label.h"

void library_release(struct library *library)
{
    kiln_bundle_close(library->bundle);
    kiln_map_release(&library->by_name);
    kiln_map_release(&library->outside);
    kiln_map_release(&library->declared);
    kiln_map_release(&library->details);
    kiln_arena_release(&library->arena);
    *library = (struct library){0};
}

struct program *library_find(const struct library *library, const char *name)
{
    return kiln_map_get(&library->by_name, kiln_key_of_text(name));
}

struct program *library_add_program(struct library *library, const char *name)
{
    struct program *program = program_new(name, &library->arena);
    PUSH(&library->arena, library->programs, program);
    must_succeed(kiln_map_put(&library->by_name, kiln_key_of_text(name), program));
    return program;
}

void library_set_source(struct library *library, struct program *program,
                        const struct kiln_flat_source *source)
{
    struct kiln_arena *arena = &library->arena;
    program->text = FORMAT(arena, "%s", source->text);
    program->record.source = source->keys;
    if (!source->files.count ||
        (source->files.count == 1 && !kiln_name_is_literal(source->files.items[0].place.name)))
        return;
    program->file_texts = NEW(arena, const char *, source->files.count);
    KILN_EACH (const struct kiln_flat_file, file, source->files) {
        program->file_texts[program->record.files.count] = FORMAT(arena, "%s", file->text);
        PUSH(arena, program->record.files,
             (struct kiln_source_file){FORMAT(arena, "%s", file->place.name),
                                       kiln_key_of_text(file->text)});
    }
}

static kiln_status set_key(struct kiln_variant *variant, const struct program *program,
                           kiln_error **error)
{
    struct kiln_arena arena = {0};
    struct kiln_unit unit;
    const char *unkeyable = NULL;
    kiln_status status =
        kiln_unit_of_variant(&unit, &unkeyable, &program->record, variant->options, &arena, error);
    if (status == KILN_OK && unkeyable)
        status = KILN_FAIL(error, KILN_ERROR_FORMAT, "%s: %s cannot be prebuilt: %s",
                           program->origin, variant_label(variant, &arena), unkeyable);
    if (status == KILN_OK)
        variant->key = kiln_unit_key(&unit);
    kiln_arena_release(&arena);
    return status;
}

/* Gives `kept` the requirements, launches and applications of `other` that it lacks. */
static void add_details(struct library *library, struct kiln_variant *kept,
                        const struct kiln_variant *other)
{
    const struct kiln_key owner = kiln_declared_key(kept->program, kept->key);
    KILN_EACH (const char *, extension, other->required_extensions)
        if (set_add(&library->details,
                    kiln_key_of_pair(KILN_KEY_LOCAL, kiln_key_of_text(*extension), owner)))
            PUSH(&library->arena, kept->required_extensions,
                 FORMAT(&library->arena, "%s", *extension));
    KILN_EACH (const struct kiln_launch, launch, other->launches) {
        struct kiln_key key;
        must_succeed(kiln_fields_key(&key, &kiln_launch_schema, launch));
        if (set_add(&library->details, kiln_key_of_pair(KILN_KEY_LOCAL, owner, key)))
            PUSH(&library->arena, kept->launches, *launch);
    }
    KILN_EACH (const char *, name, other->applications)
        PUSH(&library->arena, kept->applications, FORMAT(&library->arena, "%s", *name));
    if (other->applications.count)
        kiln_texts_sort(&kept->applications);
}

kiln_status library_add_variant(struct library *library, struct program *program,
                                struct kiln_variant variant, kiln_error **error)
{
    struct kiln_arena *arena = &library->arena;
    variant.program = program->record.name;
    const kiln_status status = set_key(&variant, program, error);
    if (status != KILN_OK)
        return status;

    const struct kiln_key key = kiln_declared_key(variant.program, variant.key);
    size_t *position = kiln_map_get(&library->declared, key);
    if (!position && library->declared.count >= KILN_MAX_VARIANTS)
        return KILN_FAIL(error, KILN_ERROR_LIMIT,
                         "%s: the library is past the limit of %d variants", program->origin,
                         KILN_MAX_VARIANTS);
    if (!position) {
        position = NEW(arena, size_t, 1);
        *position = program->variants.count;
        must_succeed(kiln_map_put(&library->declared, key, position));
        PUSH(arena, program->variants,
             (struct kiln_variant){.program = variant.program,
                                   .key = variant.key,
                                   .options = variant.options,
                                   .candidate = true});
    }
    struct kiln_variant *kept = &program->variants.items[*position];
    kept->optional |= variant.optional || variant.may_fail;
    kept->may_fail |= variant.may_fail;
    kept->candidate &= variant.candidate;
    add_details(library, kept, &variant);
    return KILN_OK;
}

const char *variant_options(const struct program *program, const struct kiln_variant *variant,
                            struct kiln_arena *arena)
{
    return variant_unit(program, variant, arena).options;
}

const char *variant_label(const struct kiln_variant *variant, struct kiln_arena *arena)
{
    const struct kiln_key_text key = kiln_key_to_text(variant->key);
    const bool keyed = !kiln_key_equal(variant->key, (struct kiln_key){{0}});
    return must(kiln_build_label(variant->program, keyed ? key.text : "", variant->options, arena));
}

size_t library_variant_count(const struct library *library)
{
    return library->declared.count;
}
