#include "compiler/build/results.h"

#include "compiler/build/remarks.h"
#include "compiler/diagnostics/locate.h"
#include "compiler/diagnostics/stored.h"
#include "compiler/print.h"

static struct report *report_of(const struct build_results *results)
{
    struct report *report = &results->result->report;
    report->arena = &results->result->arena;
    report->bundle = results->library->bundle ? results->library->bundle->path : NULL;
    return report;
}

struct limit_check *build_results_limits(struct build_results *results)
{
    results->limits.library = results->library;
    results->limits.result = results->result;
    results->limits.no_binaries = !results->writer;
    return &results->limits;
}

/* The log names the files of the first declarer. Returns true if -Werror fails the job. */
static bool take_log(struct build_results *results, const struct job *job, const char *log,
                     enum log_kind kind)
{
    bool fails = false;
    KILN_EACH (const struct declarer, declarer, *job->declarers)
        fails |= report_log(report_of(results),
                            (struct report_subject){job->declarers->items[0].program,
                                                    declarer->variant, job->device},
                            log, kind);
    if (fails)
        remarks_add(results->result, (struct build_remark){job->declarers->items[0].variant,
                                                           job->device, WERROR_REMARK, log, true});
    return fails;
}

/* Returns whether the name is new for this program. */
static bool note_kernel(struct build_results *results, const struct program *program,
                        const char *kernel)
{
    return set_add(&results->kernels,
                   kiln_key_of_pair(KILN_KEY_LOCAL, kiln_key_of_text(program->record.name),
                                    kiln_key_of_text(kernel)));
}

static void count_program(struct kiln_map *counts, const struct program *program,
                          struct kiln_arena *arena)
{
    const struct kiln_key key = kiln_key_of_text(program->record.name);
    size_t *count = kiln_map_get(counts, key);
    count = count ? count : NEW(arena, size_t, 1);
    ++*count;
    must_succeed(kiln_map_put(counts, key, count));
}

static size_t count_of(const struct kiln_map *counts, const struct program *program)
{
    const size_t *count = kiln_map_get(counts, kiln_key_of_text(program->record.name));
    return count ? *count : 0;
}

static void check_kernels(struct build_results *results, const struct job *job,
                          const struct declarer *declarer, const struct kiln_entry *entry)
{
    struct kiln_arena arena = {0};
    struct kiln_texts names = {0};
    struct kiln_map present = {0};
    struct program *program = declarer->program;
    KILN_EACH (const struct kiln_kernel, kernel, entry->kernels) {
        PUSH(&arena, names, kernel->name);
        set_add(&present, kiln_key_of_text(kernel->name));
        if (note_kernel(results, program, kernel->name))
            PUSH(&results->library->arena, program->found,
                 FORMAT(&results->library->arena, "%s", kernel->name));
    }
    KILN_EACH (const char *, wanted, program->record.kernels)
        if (!kiln_map_get(&present, kiln_key_of_text(*wanted)))
            remarks_add(results->result,
                        (struct build_remark){
                            declarer->variant, job->device,
                            FORMAT(&arena, "it has no kernel \"%s\", which `kernels` lists%s",
                                   *wanted, suggestion(*wanted, names.items, names.count).text),
                            "", !declarer->variant->optional});
    kiln_map_release(&present);
    kiln_arena_release(&arena);
    count_program(&results->compiled, program, &results->result->arena);
}

/* Returns true if -Werror fails it. */
static bool take_log_of_left_out(struct build_results *results, const struct job *job,
                                 const char *log)
{
    if (job->optional)
        return take_log(results, job, log, LOG_OF_ALLOWED_FAILURE);
    return take_log(results, job, log,
                    results->library->no_source ? LOG_OF_FAILURE : LOG_OF_SUCCESS);
}

static void account(struct build_results *results, const struct job *job,
                    const struct kiln_entry *entry, size_t *usable)
{
    struct build_result *result = results->result;
    const bool skipped = entry->state == KILN_ENTRY_SKIPPED;
    const bool left_out = !skipped && !kiln_entry_has_binary(entry) && !entry->failure;
    const bool refused = entry->state != KILN_ENTRY_FAILED &&
                         take_log(results, job, entry_warnings(entry), LOG_OF_SUCCESS);
    if (skipped)
        result->skipped += !refused;
    else if (left_out)
        result->left_out++;
    else
        *usable += !refused;
    result->finished +=
        !refused && (entry->state == KILN_ENTRY_FINISHED || entry->state == KILN_ENTRY_SPECIALISED);
    if (job->missing || job->declarers->items[0].input || entry->failure)
        return;
    const bool fatal = left_out && results->library->no_source && !job->optional;
    if (left_out && take_log_of_left_out(results, job, entry->log))
        result->left_out--;
    if (entry->note && *entry->note)
        remarks_add(results->result,
                    (struct build_remark){
                        job->declarers->items[0].variant, job->device,
                        FORMAT(&result->arena, "%s%s", left_out ? "left out: " : "", entry->note),
                        left_out && entry->log ? entry->log : "", fatal});
    if (entry->kernels.count || skipped)
        KILN_EACH (const struct declarer, declarer, *job->declarers)
            check_kernels(results, job, declarer, entry);
}

struct kiln_key build_results_recipe(const struct build_results *results, const struct job *job,
                                     bool names_places, struct kiln_key recipe)
{
    if (results->result->report.warnings == WARNINGS_UNASKED)
        return recipe;
    return recipe_with_warnings(recipe, names_places, job->declarers->items[0].program,
                                &job->device->target);
}

static void write_entry(struct build_results *results, const struct job *job,
                        struct kiln_entry *entry, struct kiln_bytes binary, struct kiln_bytes spare)
{
    entry->variant = job->declarers->items[0].variant->key;
    entry->target = job->device->key;
    struct kiln_entry stored = *entry;
    stored.recipe = build_results_recipe(results, job, entry_names_places(entry), entry->recipe);
    if (results->library->no_source)
        strip_record(&stored);
    if (results->library->no_source && kiln_entry_has_binary(entry))
        stored.log = limit_check_needed_log(build_results_limits(results), job, entry->log);
    if (results->writer && results->status == KILN_OK)
        results->status =
            kiln_writer_add_entry(results->writer, &stored, binary, spare, results->error);
}

void build_results_add(struct build_results *results, const struct job *job,
                       struct kiln_entry entry, struct kiln_bytes binary, struct kiln_bytes spare)
{
    write_entry(results, job, &entry, binary, spare);
    results->new_binaries += kiln_entry_has_binary(&entry);
    account(results, job, &entry, &results->result->built);
    limit_check_made(build_results_limits(results), job,
                     &(struct packed_entry){entry, binary, spare});
}

void build_results_reuse(struct build_results *results, const struct job *job,
                         const struct kiln_entry *entry)
{
    account(results, job, entry, &results->result->reused);
}

void build_results_fail(struct build_results *results, const struct job *job,
                        const struct reply *reply, struct kiln_key recipe)
{
    const struct kiln_bytes none = {0};
    struct kiln_entry entry = {.state = KILN_ENTRY_FAILED,
                               .note = reply->problem,
                               .log = reply->log,
                               .recipe = recipe,
                               .built_with = reply->entry.built_with};
    if (job->optional) {
        entry.failure = job->may_fail ? reply->entry.failure : 0;
        build_results_add(results, job, entry, none, none);
        return;
    }
    write_entry(results, job, &entry, none, none);
    take_log(results, job, reply->log, LOG_OF_FAILURE);
    remarks_add(results->result,
                (struct build_remark){job->declarers->items[0].variant, job->device, reply->problem,
                                      reply->log, true});
}

/* While some variants were not compiled here, the kernel may be theirs: then it is only a warning.
 */
static void check_launches(struct build_results *results, const struct program *program,
                           bool all_compiled, const struct kiln_variant *variant)
{
    struct kiln_arena *arena = &results->result->arena;
    const struct kiln_texts *found = &program->found;
    KILN_EACH (const struct kiln_launch, launch, variant->launches) {
        const char *name = launch->kernel;
        if (!note_kernel(results, program, name))
            continue;
        const char *message =
            FORMAT(arena, "%s: a launch names the kernel \"%s\", which no variant%s has%s",
                   program->origin, name, all_compiled ? "" : " built here",
                   suggestion(name, found->items, found->count).text);
        remarks_add(results->result, (struct build_remark){variant, NULL, message, "",
                                                           all_compiled && !variant->optional});
    }
}

void build_results_check_launches(struct build_results *results, struct jobs planned)
{
    struct kiln_map expected = {0};
    KILN_EACH (const struct job, job, planned)
        KILN_EACH (const struct declarer, declarer, *job->declarers)
            if (!declarer->input)
                count_program(&expected, declarer->program, &results->result->arena);
    KILN_EACH (struct program *, item, results->library->programs) {
        const struct program *program = *item;
        const size_t compiled = count_of(&results->compiled, program);
        KILN_EACH (const char *, kernel, program->found)
            note_kernel(results, program, *kernel);
        for (size_t i = 0; compiled && i < program->variants.count; i++)
            check_launches(results, program, compiled == count_of(&expected, program),
                           &program->variants.items[i]);
        if (compiled)
            limit_check_names(build_results_limits(results), program,
                              compiled == count_of(&expected, program));
    }
    kiln_map_release(&expected);
}

void build_results_check_includes(struct build_results *results, struct program *program)
{
    struct kiln_arena *arena = &results->result->arena;
    struct kiln_variant *variant = NEW(arena, struct kiln_variant, 1);
    *variant = (struct kiln_variant){program->record.name, .options = ""};
    bool fails = false;
    const struct programs parts = program_parts(program, arena);
    KILN_EACH (struct program *, part, parts) {
        const struct diagnostics missing = missing_includes(*part, arena);
        KILN_EACH (const struct diagnostic, warning, missing)
            fails |= report_add(report_of(results), (struct report_subject){*part, variant, NULL},
                                *warning);
    }
    if (fails)
        remarks_add(results->result, (struct build_remark){variant, NULL, WERROR_REMARK, "", true});
}

void build_results_report(struct build_results *results)
{
    progress_clear(&results->progress);
    limit_check_conclude(build_results_limits(results), report_of(results));
    report_print(report_of(results));
    remarks_print(results->result);
}

void build_results_release(struct build_results *results)
{
    stripper_release(&results->stripper);
    limit_check_release(&results->limits);
    kiln_map_release(&results->kernels);
    kiln_map_release(&results->compiled);
}
