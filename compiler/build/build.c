#include "compiler/build/build.h"

#include "cache/bundle/remembered.h"
#include "cache/fail.h"
#include "cache/rewrite.h"
#include "compiler/build/driver_code.h"
#include "compiler/build/partial.h"
#include "compiler/build/remembered.h"
#include "compiler/build/reuse.h"
#include "compiler/build/schedule.h"
#include "compiler/interrupt.h"
#include "compiler/overwrite.h"
#include "compiler/worker/devices.h"

/* The bundles whose entries may be reused, in that order. Any may be NULL. */
struct earlier {
    const struct kiln_bundle *input, *output, *partial;
};

/* Settles the jobs that need no worker, and returns the rest. */
static struct jobs settle_jobs(struct build_results *results, struct jobs jobs,
                               const struct kiln_map *tunings, struct earlier earlier,
                               const struct build_settings *settings)
{
    struct jobs rest = {0};
    for (size_t i = 0; i < jobs.count && results->status == KILN_OK && !interrupted(); i++) {
        const struct job *job = &jobs.items[i];
        struct kiln_arena arena = {0};
        const struct kiln_key recipe =
            plan_recipe(job, plan_launches(job, tunings, &arena), settings->finishing);
        if (job->missing) {
            const struct kiln_entry entry = {
                .state = KILN_ENTRY_SKIPPED,
                .note = FORMAT(&arena, "the device lacks %s", job->missing)};
            build_results_add(results, job, entry, (struct kiln_bytes){0}, (struct kiln_bytes){0});
            PUSH(&results->result->arena, results->result->skips,
                 (struct build_skip){job->declarers->items[0].variant, job->device, job->missing});
        } else if (!reuse_entry(results, job, recipe, earlier.input) &&
                   !reuse_entry(results, job, recipe, earlier.output) &&
                   !reuse_entry(results, job, recipe, earlier.partial)) {
            PUSH(&results->result->arena, rest, *job);
        }
        kiln_arena_release(&arena);
    }
    return rest;
}

static void check_unbuilt(struct build_results *results, struct devices devices)
{
    KILN_EACH (struct program *, program, results->library->programs)
        if (program_is_unbuilt(*program, !devices.count))
            build_results_check_includes(results, *program);
}

/* Returns whether the writer has new work that is worth keeping, should the build fail. */
static bool make_entries(struct build_results *results, struct devices devices, struct pool *pool,
                         const struct kiln_bundle *previous, const struct build_settings *settings)
{
    struct kiln_arena *arena = &results->result->arena;
    for (size_t i = 0; i < devices.count && results->status == KILN_OK; i++)
        results->status =
            kiln_writer_add_target(results->writer, &devices.items[i].target, results->error);
    struct kiln_map tunings = plan_tunings(results->library, arena);
    const struct jobs planned = plan_jobs(results->library, devices, settings, arena);
    const struct kiln_bundle *input = results->library->bundle;
    struct kiln_bundle *partial = settings->keeps_work ? partial_open(settings->output) : NULL;
    const struct earlier earlier =
        settings->force ? (struct earlier){0} : (struct earlier){input, previous, partial};
    const struct jobs jobs = settle_jobs(results, planned, &tunings, earlier, settings);
    kiln_bundle_close(partial);
    if (jobs.count && results->status == KILN_OK && input &&
        kiln_bundle_remembers(input, KILN_NO_SOURCE))
        results->status =
            KILN_FAIL(results->error, KILN_ERROR_NOT_FOUND,
                      "%s was built with --no-source, so nothing can be compiled from "
                      "it for %s: build the library instead",
                      input->path, target_label(&jobs.items[0].device->target, arena));
    else if (jobs.count && !interrupted())
        schedule_run(results, jobs, &tunings, pool, settings);
    kiln_map_release(&tunings);
    /* A writer that has failed may have lost some of its bytes. */
    const bool has_work = results->status == KILN_OK && results->new_binaries;
    if (results->status == KILN_OK && interrupted())
        results->status = KILN_FAIL(results->error, KILN_ERROR_IO, "interrupted");
    if (results->status == KILN_OK && !settings->shards)
        build_results_check_launches(results, planned);
    if (results->status == KILN_OK && !settings->prune) {
        reuse_check_other_targets(results, input, devices);
        reuse_check_other_targets(results, previous, devices);
    }
    check_unbuilt(results, devices);
    build_results_report(results);
    return has_work;
}

/* An output that is whole, and yet does not open here, may hold the only copy of its binaries. */
static kiln_status open_previous(struct kiln_bundle **out, const struct build_settings *settings,
                                 kiln_error **error)
{
    struct kiln_file_info info;
    kiln_error *cause = NULL;
    kiln_status status = kiln_bundle_open(out, settings->output, &cause);
    if (settings->prune || (status != KILN_ERROR_VERSION && status != KILN_ERROR_IO) ||
        !kiln_system_stat(&info, settings->output) || info.type != KILN_FILE_REGULAR)
        status = KILN_OK;
    else
        kiln_error_set_message(error, status, "%s; --prune replaces it all the same",
                               kiln_error_message(cause));
    kiln_error_free(cause);
    return status;
}

/*
 * Binaries from other machines may be the only copy. Such a machine may have written the output
 * since this build began, so that is opened anew.
 */
static void keep_other_targets(struct build_results *results, struct devices devices,
                               struct kiln_bundle **previous, struct kiln_rewrite *rewrite,
                               const struct build_settings *settings)
{
    const struct kiln_bundle *input = results->library->bundle;
    kiln_rewrite_begin(rewrite, settings->output, REWRITE_MILLISECONDS);
    kiln_bundle_close(*previous);
    results->status = open_previous(previous, settings, results->error);
    if (input && results->status == KILN_OK)
        reuse_other_targets(results, input, devices);
    if (*previous && !(input && input->id == (*previous)->id))
        reuse_other_targets(results, *previous, devices);
}

/* An earlier failed build may have been for other targets. */
static void keep_work(struct build_results *results, const char *output)
{
    struct kiln_bundle *earlier = partial_open(output);
    if (reuse_later(results, earlier))
        partial_save(results->writer, output, results->library->no_source);
    kiln_bundle_close(earlier);
}

kiln_status build_library(struct build_result *result, struct library *library,
                          struct devices devices, struct pool *pool,
                          const struct build_settings *settings, kiln_error **error)
{
    struct kiln_bundle *previous = NULL;
    const kiln_status opened = open_previous(&previous, settings, error);
    if (opened != KILN_OK)
        return opened;
    struct kiln_rewrite rewrite = {0};
    interrupts_hold();
    struct build_results results = {.result = result,
                                    .library = library,
                                    .error = error,
                                    .no_driver_code = settings->no_driver_code};
    results.status = kiln_writer_create(&results.writer, settings->output, settings->level,
                                        settings->mode ? settings->mode : 0666, error);
    const bool has_work =
        results.status == KILN_OK && make_entries(&results, devices, pool, previous, settings);
    if (results.status == KILN_OK && (!result->failed || settings->keep_going)) {
        const bool keep_ir = settings->finishing == FINISH_KEEPING_IR;
        if (!settings->prune)
            keep_other_targets(&results, devices, &previous, &rewrite, settings);
        if (results.status == KILN_OK)
            results.status = driver_code_pack(&results, devices, pool, previous, settings);
        if (results.status == KILN_OK && (keep_ir || results.kept_specialised))
            results.status = remember_keep_ir(results.writer, keep_ir, error);
        if (results.status == KILN_OK && settings->all_candidates)
            results.status = remember(results.writer, ALL_CANDIDATES, error);
        if (results.status == KILN_OK)
            results.status = library_pack(library, results.writer, error);
        if (results.status == KILN_OK)
            results.status = kiln_rewrite_check(&rewrite, error);
        if (results.status == KILN_OK)
            results.status = kiln_writer_commit(results.writer, true, error);
        result->written = results.status == KILN_OK;
        if (result->written && settings->keeps_work)
            partial_remove(settings->output);
    } else if (has_work && settings->keeps_work) {
        keep_work(&results, settings->output);
    }
    kiln_rewrite_end(&rewrite);
    kiln_bundle_close(previous);
    kiln_writer_free(results.writer);
    build_results_release(&results);
    interrupts_release();
    return results.status;
}

kiln_status check_libraries(struct build_result *result, const struct check_input *inputs,
                            size_t count, struct pool *pool, const struct build_settings *settings,
                            kiln_error **error)
{
    struct batch *batches = NEW(&result->arena, struct batch, count);
    struct jobs *planned = NEW(&result->arena, struct jobs, count);
    const struct kiln_map no_tunings = {0}; /* they decide only what a binary is finished for */
    for (size_t i = 0; i < count; i++) {
        struct build_settings own = *settings;
        own.all_candidates = inputs[i].all_candidates;
        struct build_results *results = &batches[i].results;
        *results = (struct build_results){.result = result, .library = inputs[i].library};
        planned[i] = plan_jobs(inputs[i].library, inputs[i].devices, &own, &result->arena);
        batches[i].jobs = settle_jobs(results, planned[i], &no_tunings, (struct earlier){0}, &own);
    }
    schedule_diagnose(batches, count, pool, settings);
    const bool stopped = interrupted();
    for (size_t i = 0; i < count; i++) {
        if (!stopped)
            build_results_check_launches(&batches[i].results, planned[i]);
        check_unbuilt(&batches[i].results, inputs[i].devices);
        if (i + 1 == count) /* it has the messages of all */
            build_results_report(&batches[i].results);
        build_results_release(&batches[i].results);
    }
    return stopped ? KILN_FAIL(error, KILN_ERROR_IO, "interrupted") : KILN_OK;
}
