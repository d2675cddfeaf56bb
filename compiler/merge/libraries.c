/* Joining the libraries of bundles. A hundred shards of one library take the memory of one. */
#include "compiler/merge/merge.h"

#include "compiler/print.h"

size_t merge_report_conflicts(const struct merge *merge, const struct library *other,
                              const struct merge_input *input)
{
    size_t conflicts = 0;
    KILN_EACH (struct program *, program, other->programs) {
        const struct kiln_program *record = &(*program)->record;
        const struct program *known = library_find(&merge->library, record->name);
        const char *difference = known ? program_difference(known, *program) : NULL;
        if (difference && input->cached)
            print_warning("%s is left out: its %s has %s than in %s", input->path, record->name,
                          difference, known->origin);
        else if (difference)
            print_problem("conflict: %s has %s in %s than in %s", record->name, difference,
                          input->path, known->origin);
        conflicts += difference != NULL;
    }
    return conflicts;
}

/* Copies a record, with all that it points to, unless an equal one was copied before. */
static bool copy_if_new(void *out, const struct kiln_schema *schema, const void *record,
                        struct merge *merge)
{
    struct kiln_buffer fields = {0};
    kiln_buffer_add32(&fields, (uint32_t)schema->size);
    kiln_fields_encode(&fields, schema, record);
    must_succeed(!fields.failed);
    const struct kiln_key key = kiln_key_of_bytes(kiln_buffer_bytes(&fields));
    if (kiln_map_get(&merge->seen, key)) {
        kiln_buffer_release(&fields);
        return false;
    }
    struct kiln_arena *arena = &merge->library.arena;
    const struct kiln_bytes kept = keep_buffer(&fields, arena);
    const struct kiln_bytes bytes = {kept.data + sizeof(uint32_t), kept.size - sizeof(uint32_t)};
    must_succeed(kiln_fields_decode(out, schema, bytes, arena) == KILN_OK &&
                 kiln_map_put(&merge->seen, key, merge));
    return true;
}

/* Two bundles may each declare a part of what one source provides. */
static void join_provided(struct program *program, const struct program *other,
                          struct kiln_arena *arena)
{
    const struct kiln_texts *known = &program->record.provides, *given = &other->record.provides;
    if (!given->count || !strcmp(texts_join(known, " ", arena), texts_join(given, " ", arena)))
        return;
    struct kiln_texts all = {0};
    KILN_EACH (const char *, name, *known)
        PUSH(arena, all, *name);
    KILN_EACH (const char *, name, *given)
        PUSH(arena, all, FORMAT(arena, "%s", *name));
    kiln_texts_sort(&all);
    program->record.provides = all;
}

static struct program *join_program(struct merge *merge, const struct program *other,
                                    const struct merge_input *input)
{
    struct kiln_arena *arena = &merge->library.arena;
    struct program *program = library_find(&merge->library, other->record.name);
    if (!program) {
        program = library_add_program(&merge->library, other->record.name);
        program->origin = input->path;
        copy_if_new(&program->record, &kiln_program_schema, &other->record, merge);
        program_copy_contents(program, other, arena);
    }
    join_provided(program, other, arena);
    const struct limit *other_limit = limits_join(&program->limits, other->limits, arena);
    if (other_limit)
        print_warning("%s limits the `%s` of %s otherwise than an earlier input: the first is kept",
                      input->path, other_limit->figure, other->record.name);
    KILN_EACH (const char *, kernel, other->found) {
        const struct kiln_key key = kiln_key_of_pair(
            KILN_KEY_LOCAL, kiln_key_of_text(other->record.name), kiln_key_of_text(*kernel));
        if (!kiln_map_get(&merge->seen, key))
            PUSH(arena, program->found, FORMAT(arena, "%s", *kernel));
        must_succeed(kiln_map_put(&merge->seen, key, merge));
    }
    return program;
}

static kiln_status join_variant(struct merge *merge, struct program *program,
                                const struct kiln_variant *other, kiln_error **error)
{
    struct kiln_variant variant;
    if (!copy_if_new(&variant, &kiln_variant_schema, other, merge))
        return KILN_OK;
    /* A cache or a recording must not make a declared variant optional. */
    if (kiln_map_get(&merge->library.declared, kiln_declared_key(variant.program, variant.key)))
        variant.optional = variant.may_fail = false;
    return library_add_variant(&merge->library, program, variant, error);
}

struct tuning_source {
    const char *path;
    struct kiln_tuning tuning;
};

static void join_tuning(struct merge *merge, const struct kiln_tuning *other,
                        const struct merge_input *input)
{
    struct kiln_tuning tuning;
    struct kiln_key key;
    if (!copy_if_new(&tuning, &kiln_tuning_schema, other, merge))
        return;
    must_succeed(kiln_tuning_key(&key, &tuning));
    struct tuning_source *first = kiln_map_get(&merge->tunings, key);
    if (first && kiln_tuning_is_unchecked(&tuning))
        return;
    if (first && kiln_tuning_is_unchecked(&first->tuning))
        first = NULL;
    if (first && kiln_range_equal(&first->tuning.local, &tuning.local) &&
        !strcmp(first->tuning.macros, tuning.macros))
        return;
    if (first && kiln_tuning_has_macros(&tuning)) {
        print_warning("%s chose %s and %s chose %s on %s: the first is kept", first->path,
                      first->tuning.macros, input->path, tuning.macros, tuning.device_name);
        return;
    }
    if (first) {
        print_warning("%s and %s tune %s at %s on %s differently: the first is kept", first->path,
                      input->path, tuning.kernel, format_range(&tuning.global).text,
                      tuning.device_name);
        return;
    }
    first = NEW(&merge->library.arena, struct tuning_source, 1);
    *first = (struct tuning_source){input->path, tuning};
    must_succeed(kiln_map_put(&merge->tunings, key, first));
    PUSH(&merge->library.arena, merge->library.tunings, tuning);
}

kiln_status merge_library(struct merge *merge, const struct library *other,
                          const struct merge_input *input, kiln_error **error)
{
    KILN_EACH (struct program *, source, other->programs) {
        struct program *program = join_program(merge, *source, input);
        KILN_EACH (const struct kiln_variant, variant, (*source)->variants) {
            const kiln_status status = join_variant(merge, program, variant, error);
            if (status != KILN_OK)
                return status;
        }
    }
    KILN_EACH (const struct kiln_tuning, tuning, other->tunings)
        join_tuning(merge, tuning, input);
    return KILN_OK;
}
