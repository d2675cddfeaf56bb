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
static struct jobs settle_jobs(struct ledger *ledger, struct jobs jobs,
                               const struct kiln_map *tunings, const struct kiln_bundle *previous,
                               const struct build_settings *settings)
{
    struct jobs rest = {0};
    for (size_t i = 0; i < jobs.count && ledger->status == KILN_OK && !interrupted(); i++) {
        const struct job *job = &jobs.items[i];
        struct kiln_arena arena = {0};
        const struct kiln_key recipe =
            plan_recipe(job, plan_launches(job, tunings, &arena), settings->finishing);
        if (job->missing) {
            const struct kiln_entry entry = {
                .state = KILN_ENTRY_SKIPPED,
                .note = FORMAT(&arena, "the device lacks %s", job->missing)};
            ledger_add(ledger, job, entry, (struct kiln_bytes){0}, (struct kiln_bytes){0});
            PUSH(&ledger->result->arena, ledger->result->skips,
                 (struct build_skip){job->declarers->items[0].variant, job->device, job->missing});
        } else if (settings->force || !(reuse_entry(ledger, job, recipe, ledger->library->bundle) ||
                                        reuse_entry(ledger, job, recipe, previous))) {
            PUSH(&ledger->result->arena, rest, *job);
        }
        kiln_arena_release(&arena);
    }
    return rest;
}

static void make_entries(struct ledger *ledger, struct devices devices, struct pool *pool,
                         const struct kiln_bundle *previous, const struct build_settings *settings)
{
    struct kiln_arena *arena = &ledger->result->arena;
    for (size_t i = 0; i < devices.count && ledger->status == KILN_OK; i++)
        ledger->status =
            kiln_writer_add_target(ledger->writer, &devices.items[i].target, ledger->error);
    struct kiln_map tunings = plan_tunings(ledger->library, arena);
    const struct jobs planned = plan_jobs(ledger->library, devices, settings, arena);
    const struct jobs jobs = settle_jobs(ledger, planned, &tunings, previous, settings);
    const struct kiln_bundle *input = ledger->library->bundle;
    if (jobs.count && ledger->status == KILN_OK && input &&
        kiln_bundle_remembers(input, KILN_NO_SOURCE))
        ledger->status = KILN_FAIL(ledger->error, KILN_ERROR_NOT_FOUND,
                                   "%s was built with --no-source, so nothing can be compiled from "
                                   "it for %s: build the library instead",
                                   input->path, target_label(&jobs.items[0].device->target, arena));
    else if (jobs.count && !interrupted())
        schedule_run(ledger, jobs, &tunings, pool, settings);
    kiln_map_release(&tunings);
    if (ledger->status == KILN_OK && interrupted())
        ledger->status = KILN_FAIL(ledger->error, KILN_ERROR_IO, "interrupted");
    if (ledger->status == KILN_OK && !settings->shards)
        ledger_check_launches(ledger, planned);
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
static void keep_other_targets(struct ledger *ledger, struct devices devices,
                               struct kiln_bundle **previous, struct kiln_rewrite *rewrite,
                               const struct build_settings *settings)
{
    const struct kiln_bundle *input = ledger->library->bundle;
    kiln_rewrite_begin(rewrite, settings->output, REWRITE_MILLISECONDS);
    kiln_bundle_close(*previous);
    ledger->status = open_previous(previous, settings, ledger->error);
    if (input && ledger->status == KILN_OK)
        reuse_other_targets(ledger, input, devices);
    if (*previous && !(input && input->id == (*previous)->id))
        reuse_other_targets(ledger, *previous, devices);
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
    struct ledger ledger = {.result = result, .library = library, .error = error};
    ledger.status = kiln_writer_create(&ledger.writer, settings->output, settings->level,
                                       settings->mode ? settings->mode : 0666, error);
    if (ledger.status == KILN_OK)
        make_entries(&ledger, devices, pool, previous, settings);
    if (ledger.status == KILN_OK && (!result->failed || settings->keep_going)) {
        const bool keep_ir = settings->finishing == FINISH_KEEPING_IR;
        if (!settings->prune)
            keep_other_targets(&ledger, devices, &previous, &rewrite, settings);
        if (ledger.status == KILN_OK)
            ledger.status = driver_code_pack(&ledger, devices, pool, previous, settings);
        if (ledger.status == KILN_OK && (keep_ir || ledger.kept_specialised))
            ledger.status = remember_keep_ir(ledger.writer, keep_ir, error);
        if (ledger.status == KILN_OK && settings->all_candidates)
            ledger.status = remember(ledger.writer, ALL_CANDIDATES, error);
        if (ledger.status == KILN_OK)
            ledger.status = library_pack(library, ledger.writer, error);
        if (ledger.status == KILN_OK)
            ledger.status = kiln_rewrite_check(&rewrite, error);
        if (ledger.status == KILN_OK)
            ledger.status = kiln_writer_commit(ledger.writer, true, error);
        result->written = ledger.status == KILN_OK;
    }
    kiln_rewrite_end(&rewrite);
    kiln_bundle_close(previous);
    kiln_writer_free(ledger.writer);
    ledger_release(&ledger);
    interrupts_release();
    return ledger.status;
}
