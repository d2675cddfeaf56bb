#include "compiler/library/flattening.h"

#include "cache/fail.h"
#include "cache/file.h"
#include "cache/limits.h"
#include "cache/source/choices.h"
#include "cache/system.h"
#include "compiler/library/pieces.h"
#include "compiler/library/places.h"

#include <stdlib.h>

/* One text that some variants flatten to. */
struct outcome {
    const char *text;
    struct kiln_source_keys keys;
    struct kiln_texts options; /* of those variants, complete */
};

/* What the variants of one program have given so far. */
struct gathering {
    struct kiln_arena arena;
    struct {
        struct outcome **items;
        size_t count;
    } outcomes;
    struct kiln_map by_text;
    struct kiln_map named; /* the set of the files' names */
    struct kiln_map tried; /* the set of `all.sought` */
    struct kiln_texts choosers;
    struct kiln_flat_source all; /* with the files of every variant */
    bool evaluated;
    bool ambiguous; /* short names do not tell the files apart */
};

static void gathering_release(struct gathering *gathering)
{
    kiln_map_release(&gathering->by_text);
    kiln_map_release(&gathering->named);
    kiln_map_release(&gathering->tried);
    kiln_arena_release(&gathering->arena);
    *gathering = (struct gathering){0};
}

static void gather(struct gathering *gathering, const struct kiln_flat_source *flat,
                   const char *options)
{
    struct kiln_arena *arena = &gathering->arena;
    const struct kiln_key key = flat->keys.at[KILN_POSITIONS_FILES];
    struct outcome *outcome = kiln_map_get(&gathering->by_text, key);
    if (!outcome) {
        outcome = NEW(arena, struct outcome, 1);
        *outcome = (struct outcome){FORMAT(arena, "%s", flat->text), flat->keys, {0}};
        PUSH(arena, gathering->outcomes, outcome);
        must_succeed(kiln_map_put(&gathering->by_text, key, outcome));
    }
    PUSH(arena, outcome->options, FORMAT(arena, "%s", options));
    gathering->evaluated = flat->evaluated;

    char *rest = FORMAT(arena, "%s", flat->choosers);
    for (const char *name; (name = strtok_r(rest, " ", &rest));)
        PUSH(arena, gathering->choosers, name);
    kiln_texts_sort(&gathering->choosers);
    KILN_EACH (const struct kiln_flat_file, file, flat->files)
        if (set_add(&gathering->named, kiln_key_of_text(file->place.name)))
            PUSH(arena, gathering->all.files,
                 (struct kiln_flat_file){
                     {FORMAT(arena, "%s", file->place.path), FORMAT(arena, "%s", file->place.name)},
                     FORMAT(arena, "%s", file->text)});
    KILN_EACH (const char *, path, flat->sought)
        if (set_add(&gathering->tried, kiln_key_of_text(*path)))
            PUSH(arena, gathering->all.sought, FORMAT(arena, "%s", *path));
}

struct job {
    struct library *library;
    struct program *program;
    const struct declaration *declaration;
    struct kiln_flatten_input input;
    kiln_error **error;
};

/* The flattener says `NAME:LINE: ...`, and a user wants a path that opens. */
static const char *with_path(const char *message, const struct kiln_flat_source *flat,
                             struct kiln_arena *arena)
{
    KILN_EACH (const struct kiln_flat_file, file, flat->files) {
        const size_t length = strlen(file->place.name);
        if (!strncmp(message, file->place.name, length) && message[length] == ':')
            return FORMAT(arena, "%s%s", file->place.path, message + length);
    }
    return message;
}

static kiln_status fail_with(const struct job *job, kiln_error *cause,
                             const struct kiln_flat_source *flat)
{
    const char *origin = job->declaration->origin;
    const kiln_status status = KILN_FAIL(
        job->error, kiln_error_status(cause), "%s%s%s", origin ? origin : "", origin ? ": " : "",
        with_path(kiln_error_message(cause), flat, &job->library->arena));
    kiln_error_free(cause);
    return status;
}

static kiln_status flatten_variant(struct gathering *gathering, const struct job *job,
                                   const char *own_options)
{
    const struct kiln_program *record = &job->program->record;
    struct kiln_arena arena = {0};
    struct kiln_build_options options;
    struct kiln_flatten_input input = job->input;
    struct kiln_flat_source flat = {0};
    kiln_error *cause = NULL;
    kiln_status status = KILN_OK;
    input.build = &options;
    if (kiln_options_join(&options, record->options, own_options, &arena, &cause) != KILN_OK ||
        kiln_flatten(&flat, &input, &arena, &cause) != KILN_OK) {
        status = fail_with(job, cause, &flat);
    } else if (flat.unkeyable) {
        const struct kiln_variant variant = {record->name,
                                             .options = flat.evaluated ? own_options : ""};
        status =
            KILN_FAIL(job->error, KILN_ERROR_FORMAT, "%s cannot be prebuilt: %s",
                      variant_label(&variant, &arena), with_path(flat.unkeyable, &flat, &arena));
    } else {
        gathering->ambiguous =
            input.file.path && !input.literal_names &&
            !take_short_names(job->library, job->declaration->base, &input, &flat);
        gather(gathering, &flat, options.normal);
    }
    kiln_arena_release(&arena);
    return status;
}

/* Most programs flatten alike whatever their options are, and the first variant shows that. */
static kiln_status flatten_variants(struct gathering *gathering, const struct job *job)
{
    if (!job->declaration->variants.count)
        return flatten_variant(gathering, job, "");
    KILN_EACH (const struct kiln_variant, variant, job->declaration->variants) {
        const kiln_status status = flatten_variant(gathering, job, variant->options);
        if (status != KILN_OK || !gathering->evaluated || gathering->ambiguous)
            return status;
    }
    return KILN_OK;
}

/* Returns false if the choosers do not tell this text from another. */
static bool add_choices(struct kiln_buffer *set, struct kiln_map *chosen, struct outcome *outcome,
                        const struct job *job)
{
    struct kiln_program *record = &job->program->record;
    kiln_texts_sort(&outcome->options);
    KILN_EACH (const char *, text, outcome->options) {
        struct kiln_arena arena = {0};
        struct kiln_build_options options;
        must_succeed(kiln_options_parse(&options, *text, &arena, NULL) == KILN_OK);
        const struct kiln_key key = kiln_choice_key(record->choosers, &options);
        kiln_arena_release(&arena);
        const struct outcome *earlier = kiln_map_get(chosen, key);
        if (earlier && earlier != outcome)
            return false;
        if (earlier)
            continue;
        must_succeed(kiln_map_put(chosen, key, outcome));
        kiln_choices_add_key(set, key);
        PUSH(&job->library->arena, record->choices,
             (struct kiln_text_choice){.key = key, .source = outcome->keys});
    }
    return kiln_choices_add_text(set, outcome->text);
}

static int compare_outcomes(const void *left, const void *right)
{
    const struct outcome *const *a = left, *const *b = right;
    return memcmp(&(*a)->keys, &(*b)->keys, sizeof(*a)->keys);
}

/* The order of the variants leaves no trace in it. */
static kiln_status make_set(struct gathering *gathering, const struct job *job)
{
    struct kiln_program *record = &job->program->record;
    record->choosers = FORMAT(&job->library->arena, " %s",
                              texts_join(&gathering->choosers, " ", &gathering->arena));
    struct kiln_buffer set = {0};
    struct kiln_map chosen = {0};
    bool distinct = true;
    qsort(gathering->outcomes.items, gathering->outcomes.count, sizeof(struct outcome *),
          compare_outcomes);
    kiln_choices_open(&set, record->choosers);
    for (size_t i = 0; distinct && i < gathering->outcomes.count; i++)
        distinct = add_choices(&set, &chosen, gathering->outcomes.items[i], job);
    kiln_map_release(&chosen);
    const struct kiln_bytes text = keep_buffer(&set, &gathering->arena);
    if (!distinct)
        return KILN_FAIL(job->error, KILN_ERROR_FORMAT,
                         "%s cannot be prebuilt: its variants include different headers, and Kiln "
                         "cannot tell by which macros: list it once for each, with a `name`",
                         record->name);
    qsort(record->choices.items, record->choices.count, sizeof *record->choices.items,
          kiln_choice_compare);
    const struct kiln_key key = kiln_key_of_bytes(text);
    gathering->all.text = (const char *)text.data;
    gathering->all.keys = (struct kiln_source_keys){{key, key, key}};
    return KILN_OK;
}

/* The file itself, or else the folder whose time changes when something appears at that path. */
static const char *witness_of(const char *sought, struct kiln_arena *arena)
{
    char *path = FORMAT(arena, "%s", sought);
    struct kiln_file_info info;
    if (kiln_system_stat(&info, path) && info.type != KILN_FILE_FOLDER)
        return path;
    for (char *slash; (slash = strrchr(path, '/'));) {
        *slash = 0;
        if (kiln_system_stat(&info, *path ? path : "/"))
            return *path ? path : "/";
    }
    return ".";
}

static kiln_status keep(struct gathering *gathering, const struct job *job)
{
    struct kiln_arena *arena = &job->library->arena;
    const struct outcome *first = gathering->outcomes.items[0];
    size_t size = 0;
    KILN_EACH (struct outcome *, outcome, gathering->outcomes)
        size += strlen((*outcome)->text);
    if (size > KILN_MAX_FLATTENED_BYTES)
        return KILN_FAIL(job->error, KILN_ERROR_LIMIT,
                         "%s: with the includes of all its variants it is past the limit of %d MiB",
                         job->program->record.name, KILN_MAX_FLATTENED_BYTES >> 20);
    gathering->all.text = first->text;
    gathering->all.keys = first->keys;
    if (gathering->choosers.count || gathering->outcomes.count > 1) {
        const kiln_status status = make_set(gathering, job);
        if (status != KILN_OK)
            return status;
    }
    library_set_source(job->library, job->program, &gathering->all);
    KILN_EACH (const struct kiln_place, folder, job->input.folders)
        PUSH(arena, job->program->record.folders, folder->name);
    const char **kept = job->program->file_texts;
    KILN_EACH (const struct kiln_flat_file, file, gathering->all.files) {
        const struct kiln_place place = {FORMAT(arena, "%s", file->place.path),
                                         FORMAT(arena, "%s", file->place.name)};
        PUSH(arena, job->library->inputs, place.path);
        PUSH(arena, job->program->read,
             (struct kiln_flat_file){place, kept ? *kept++ : FORMAT(arena, "%s", file->text)});
    }
    KILN_EACH (const char *, path, gathering->all.sought)
        PUSH(arena, job->library->inputs, witness_of(*path, arena));
    return KILN_OK;
}

static const char *all_options(const struct job *job, struct kiln_arena *arena)
{
    struct kiln_buffer options = {0};
    kiln_buffer_add_text(&options, job->program->record.options);
    KILN_EACH (const struct kiln_variant, variant, job->declaration->variants)
        kiln_buffer_format(&options, " %s", variant->options);
    return (const char *)keep_buffer(&options, arena).data;
}

/* A flattened text may be past the limit for a file, or in pieces. */
static kiln_status read_text(struct job *job, struct kiln_arena *arena)
{
    const char *path = job->input.file.path;
    kiln_error *cause = NULL;
    PUSH(&job->library->arena, job->library->inputs, path);
    job->input.file.path = NULL;
    if (kiln_file_read_up_to(&job->input.text, path, KILN_MAX_FLATTENED_BYTES, arena, &cause) ||
        pieces_join(&job->input.text, job->library, job->declaration->base, arena, &cause))
        return fail_with(job, cause, &(struct kiln_flat_source){0});
    return KILN_OK;
}

kiln_status program_flatten(struct library *library, struct program *program,
                            const struct declaration *declaration, struct kiln_flatten_input input,
                            kiln_error **error)
{
    struct kiln_arena arena = {0};
    struct gathering gathering = {0};
    struct job job = {library, program, declaration, input, error};
    job.input.options = all_options(&job, &arena);
    job.input.forced = program->record.forced;
    kiln_status status = declaration->flattened ? read_text(&job, &arena) : KILN_OK;
    if (status == KILN_OK)
        status = flatten_variants(&gathering, &job);
    if (status == KILN_OK && gathering.ambiguous) {
        gathering_release(&gathering);
        use_literal_names(&job.input, library, declaration->base);
        status = flatten_variants(&gathering, &job);
    }
    if (status == KILN_OK && gathering.outcomes.items)
        status = keep(&gathering, &job);
    gathering_release(&gathering);
    kiln_arena_release(&arena);
    return status;
}
