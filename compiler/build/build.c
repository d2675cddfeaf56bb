#include "compiler/build/build.h"

#include "cache/bundle/remembered.h"
#include "cache/fail.h"
#include "cache/rewrite.h"
#include "compiler/build/driver_code.h"
#include "compiler/build/remembered.h"
#include "compiler/build/reuse.h"
#include "compiler/build/schedule.h"
#include "compiler/interrupt.h"
#include "compiler/overwrite.h"
#include "compiler/worker/devices.h"

/* Settles the jobs that need no worker, and returns the rest. */
static struct jobs settle_jobs(struct build_results *results, struct jobs jobs,
                               const struct kiln_map *tunings, const struct kiln_bundle *previous,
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
        } else if (settings->force ||
                   !(reuse_entry(results, job, recipe, results->library->bundle) ||
                     reuse_entry(results, job, recipe, previous))) {
            PUSH(&results->result->arena, rest, *job);
        }
        kiln_arena_release(&arena);
    }
    return rest;
}

static void make_entries(struct build_results *results, struct devices devices, struct pool *pool,
                         const struct kiln_bundle *previous, const struct build_settings *settings)
{
    struct kiln_arena *arena = &results->result->arena;
    for (size_t i = 0; i < devices.count && results->status == KILN_OK; i++)
        results->status =
            kiln_writer_add_target(results->writer, &devices.items[i].target, results->error);
    struct kiln_map tunings = plan_tunings(results->library, arena);
    const struct jobs planned = plan_jobs(results->library, devices, settings, arena);
    const struct jobs jobs = settle_jobs(results, planned, &tunings, previous, settings);
    const struct kiln_bundle *input = results->library->bundle;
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
    if (results->status == KILN_OK && interrupted())
        results->status = KILN_FAIL(results->error, KILN_ERROR_IO, "interrupted");
    if (results->status == KILN_OK && !settings->shards)
        build_results_check_launches(results, planned);
    KILN_EACH (struct program *, program, results->library->programs)
        if (program_is_unbuilt(*program, !devices.count))
            build_results_check_includes(results, *program);
    build_results_report(results);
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
    if (results.status == KILN_OK)
        make_entries(&results, devices, pool, previous, settings);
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
    }
    kiln_rewrite_end(&rewrite);
    kiln_bundle_close(previous);
    kiln_writer_free(results.writer);
    build_results_release(&results);
    interrupts_release();
    return results.status;
}
