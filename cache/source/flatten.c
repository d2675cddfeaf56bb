/*
 * What a flattened text is. Stored keys depend on every rule here.
 *
 * - Each file is cleaned as cache/unit/clean_text.h says, and loses the NULs at its end. Comments
 *   and spacing are kept, and count.
 * - Each #include gives way to its file, between markers. The program's own file starts with one.
 * - Conditionals stay, with all their arms. A header that is not found becomes an #error, which is
 *   harmless in a dead arm. One whose guard is surely defined becomes an #error under
 *   `#ifndef GUARD`, so that the compiler checks the reasoning.
 * - `#pragma once` becomes a guard, named KILN_ONCE_ and a key of the file's text.
 * - A computed include with several candidates becomes an #if, as computed.h says. Repeats of a
 *   header past a bound become an #error, as repeats.h says.
 * - __has_include becomes 0 or 1, so a header that appears changes the key.
 * - A line that cannot be keyed becomes an #error, if it is in an arm that is shown to be dead.
 *
 * To show that, Kiln presumes that a driver defines only macros that start with `__`, `cl_`, `CL_`
 * or `CLK_`, and none of CUDA's, HIP's or Metal's. A wrong presumption fails the build of the
 * flattened text, and never gives wrong code.
 */
#include "cache/source/flatten.h"

#include "cache/fail.h"
#include "cache/source/choices.h"
#include "cache/source/flattener.h"
#include "cache/source/pasted.h"

enum {
    MOST_PASSES = 8 /* beside one that gives way to a sparing one */
};

/* What lasts from one pass to the next. */
struct job {
    struct kiln_search search;
    struct kiln_found program;
    struct kiln_map tracked;
    struct kiln_arena *arena;
    bool evaluating, sparing;
    bool again;
};

static const char *list_choosers(struct kiln_flattener *flattener)
{
    const bool sparing = flattener->repeats.sparing;
    if (!flattener->computed && !flattener->deep && !sparing)
        return "";
    struct kiln_buffer names = {0};
    KILN_EACH (struct kiln_macro *, macro, flattener->branches.consulted)
        if (flattener->deep || (flattener->computed && (*macro)->consulted[KILN_VIEW_TEXT]) ||
            (sparing && kiln_branches_in_options(&flattener->branches, (*macro)->name)))
            kiln_buffer_format(&names, " %s", (*macro)->name);
    const char *text = kiln_arena_text(flattener->arena, kiln_buffer_text(&names), names.size);
    text = names.failed ? NULL : text;
    kiln_buffer_release(&names);
    return text;
}

/* What can be judged only of the whole program. */
static void judge(struct kiln_flattener *flattener, const struct kiln_frame *frame)
{
    const char *options = flattener->branches.options;
    struct kiln_builtins *builtins = &flattener->builtins;
    const struct kiln_builtins outside = kiln_builtins_of_text(options);
    builtins->fragment |= outside.fragment;
    builtins->computed_pragma |= outside.computed_pragma;
    flattener->failed |= !kiln_builtins_add_computed(builtins, flattener->out->text, options);
    flattener->out->positions = builtins->positions;
    const bool sees_lines = builtins->positions || outside.positions;
    const bool sees_files =
        builtins->positions == KILN_POSITIONS_FILES || outside.positions == KILN_POSITIONS_FILES;

    /* A text that is copied whole is keyed whole, however its conditionals go. */
    if (!flattener->out->unkeyable && (flattener->includes || flattener->relied))
        flattener->out->unkeyable = flattener->doubtful_arm;
    if (builtins->blind)
        kiln_walk_give_up(flattener, frame, builtins->blind);
    if (builtins->hidden_directive && flattener->relied)
        kiln_walk_give_up(flattener, frame, "a macro that is changed out of Kiln's sight");
    if (flattener->guessed_position && sees_lines)
        kiln_walk_give_up(flattener, frame,
                          "__LINE__ or __FILE__ with a conditional or computed #line");
    /* The driver would name an embedded header by a path of its own. */
    if (sees_files && flattener->search->embedded.count && flattener->includes)
        kiln_walk_give_up(flattener, frame, "__FILE__ with embedded headers");
    if (flattener->cut && flattener->computed)
        kiln_walk_doubt(flattener, frame, "a cycle of includes with computed names");
    const struct kiln_build_options *build = flattener->search->input->build;
    if (build && build->driver.changes_macros && flattener->branches.evaluating)
        kiln_walk_give_up(flattener, frame, "a macro that a variable of the driver's sets again");
    if (build && build->driver.habits.overlooks_changes &&
        (flattener->out->files.count || flattener->answered))
        kiln_walk_doubt(flattener, frame,
                        "a header, whose changes the driver's cache may overlook,");
    /* Only expanding the #elif shows whether it reads __LINE__. */
    flattener->needs_evaluating |=
        flattener->shifted_elif && sees_lines && !flattener->branches.evaluating;
}

static bool finish(struct kiln_flattener *flattener, const struct kiln_frame *frame)
{
    struct kiln_flat_source *out = flattener->out;
    out->evaluated = flattener->branches.evaluating;
    out->choosers = list_choosers(flattener);
    out->text = kiln_marked_join(&flattener->marked, flattener->arena);
    if (!out->choosers || !out->text)
        return false;
    judge(flattener, frame);
    return kiln_marked_keys(&out->keys, &flattener->marked, out->positions);
}

static kiln_status run_pass(struct kiln_flat_source *out, struct job *job, bool last)
{
    const struct kiln_flatten_input *input = job->search.input;
    struct kiln_arena scratch = {0};
    struct kiln_flattener flattener = {
        .out = out,
        .search = &job->search,
        .tracked = &job->tracked,
        .arena = job->arena,
        .scratch = &scratch,
        .branches = {.arena = &scratch,
                     .options = input->options ? input->options : "",
                     .evaluating = job->evaluating},
        .marked = {.arena = &scratch},
        .brackets = {.branches = &flattener.branches},
        .repeats = {.sparing = job->sparing},
    };
    *out = (struct kiln_flat_source){0};
    kiln_branches_start(&flattener.branches, input->build);
    struct kiln_frame frame = {.file = job->program};
    kiln_status status = kiln_walk_file(&flattener, &frame);
    if (last && flattener.tracks_more)
        kiln_walk_give_up(&flattener, &frame, "so long a chain of computed names");
    const bool complete = !flattener.needs_evaluating && (last || !flattener.tracks_more);
    if (status == KILN_OK && ((complete && !finish(&flattener, &frame)) || flattener.failed ||
                              flattener.branches.failed))
        status = KILN_FAIL_MEMORY(job->search.error);
    job->again = !complete || flattener.needs_evaluating;
    job->evaluating = true;
    job->sparing |= kiln_repeats_are_too_many(&flattener.repeats);

    kiln_map_release(&flattener.repeats.copies);
    kiln_map_release(&flattener.listed);
    kiln_branches_release(&flattener.branches);
    kiln_arena_release(&scratch);
    return status;
}

static kiln_status open_program(struct job *job)
{
    const struct kiln_flatten_input *input = job->search.input;
    struct kiln_headers *headers = &job->search.headers;
    kiln_error **error = job->search.error;
    job->program.place = (struct kiln_place){input->file.path, ""};
    if (!input->file.path)
        return kiln_header_make(&job->program.header, headers, input->text, "", error);
    job->program.place.name = input->file.name;
    const kiln_status status = kiln_header_open(&job->program.header, headers, input->file, error);
    if (status == KILN_ERROR_NOT_FOUND)
        kiln_error_set(error, status, 0, NULL, "cannot read %s: no such file", input->file.path);
    return status;
}

/* Replaces a set of choices, as `kiln extract` writes one, with the text for these options. */
static kiln_status pick_choice(const char **choosers, struct job *job)
{
    const struct kiln_flatten_input *input = job->search.input;
    const char *set = job->program.header->text, *macros = kiln_choices_macros(set);
    if (!macros || input->working_folder_first)
        return KILN_OK;
    const struct kiln_bytes text = kiln_choices_pick(set, input->build);
    if (!text.data)
        return KILN_FAIL(job->search.error, KILN_ERROR_VARIANT, KILN_NO_CHOICE);
    *choosers = kiln_arena_text(job->arena, macros, strcspn(macros, "\n"));
    if (!*choosers)
        return KILN_FAIL_MEMORY(job->search.error);
    return kiln_header_make(&job->program.header, &job->search.headers, text, "",
                            job->search.error);
}

kiln_status kiln_flatten(struct kiln_flat_source *out, const struct kiln_flatten_input *input,
                         struct kiln_arena *arena, kiln_error **error)
{
    *out = (struct kiln_flat_source){0};
    struct job job = {
        .search = {input, {.arena = arena, .stand_in = input->stand_in}, .error = error},
        .arena = arena,
        .again = true,
    };
    const char *choosers = NULL;
    kiln_status status = open_program(&job);
    if (status == KILN_OK)
        status = pick_choice(&choosers, &job);
    if (status == KILN_OK)
        status = kiln_search_start(&job.search);
    for (unsigned pass = 1; status == KILN_OK && job.again; pass++)
        status = run_pass(out, &job, pass >= MOST_PASSES + (unsigned)job.sparing);
    if (status == KILN_OK && choosers) {
        out->evaluated = true;
        out->choosers = kiln_arena_format(arena, "%s%s", choosers, out->choosers);
        status = out->choosers ? KILN_OK : KILN_FAIL_MEMORY(error);
    }
    out->sought = job.search.sought;
    kiln_map_release(&job.tracked);
    kiln_map_release(&job.search.embedded);
    kiln_map_release(&job.search.headers.known);
    return status;
}

kiln_status kiln_flatten_text_with(struct kiln_flat_source *out, struct kiln_bytes text,
                                   const struct kiln_build_options *options,
                                   struct kiln_embedded_headers embedded, struct kiln_arena *arena,
                                   kiln_error **error)
{
    const size_t count = 1 + options->folders.count;
    struct kiln_place *folders = kiln_arena_array(arena, count, sizeof *folders);
    if (!folders)
        return KILN_FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        folders[i] = (struct kiln_place){i ? options->folders.items[i - 1] : ".", ""};
    const struct kiln_flatten_input input = {.text = text,
                                             .folders = {folders, count},
                                             .working_folder_first = true,
                                             .options = options->normal,
                                             .build = options,
                                             .forced = options->forced,
                                             .embedded = embedded};
    return kiln_flatten(out, &input, arena, error);
}

kiln_status kiln_flatten_text(struct kiln_flat_source *out, struct kiln_bytes text,
                              const struct kiln_build_options *options, struct kiln_arena *arena,
                              kiln_error **error)
{
    return kiln_flatten_text_with(out, text, options, (struct kiln_embedded_headers){0}, arena,
                                  error);
}
