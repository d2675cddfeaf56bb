#include "compiler/build/build.h"

#include "cache/bundle/remembered.h"
#include "cache/fail.h"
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

/* Binaries from other machines may be the only copy. */
static void keep_other_targets(struct ledger *ledger, struct devices devices,
                               const struct kiln_bundle *previous)
{
    const struct kiln_bundle *input = ledger->library->bundle;
    if (input)
        reuse_other_targets(ledger, input, devices);
    if (previous && !(input && same_file(input->path, previous->path)))
        reuse_other_targets(ledger, previous, devices);
}

kiln_status build_library(struct build_result *result, struct library *library,
                          struct devices devices, struct pool *pool,
                          const struct build_settings *settings, kiln_error **error)
{
    struct kiln_bundle *previous = NULL;
    kiln_bundle_open(&previous, settings->output, NULL);
    interrupts_hold();
    struct ledger ledger = {.result = result, .library = library, .error = error};
    ledger.status = kiln_writer_create(&ledger.writer, settings->output, settings->level,
                                       settings->mode ? settings->mode : 0666, error);
    if (ledger.status == KILN_OK)
        make_entries(&ledger, devices, pool, previous, settings);
    if (ledger.status == KILN_OK && (!result->failed || settings->keep_going)) {
        const bool keep_ir = settings->finishing == FINISH_KEEPING_IR;
        if (!settings->prune)
            keep_other_targets(&ledger, devices, previous);
        if (ledger.status == KILN_OK)
            ledger.status = driver_code_pack(&ledger, devices, pool, previous, settings);
        if (ledger.status == KILN_OK && (keep_ir || ledger.kept_specialised))
            ledger.status = remember_keep_ir(ledger.writer, keep_ir, error);
        if (ledger.status == KILN_OK && settings->all_candidates)
            ledger.status = remember(ledger.writer, ALL_CANDIDATES, error);
        if (ledger.status == KILN_OK)
            ledger.status = library_pack(library, ledger.writer, error);
        if (ledger.status == KILN_OK)
            ledger.status = kiln_writer_commit(ledger.writer, true, error);
        result->written = ledger.status == KILN_OK;
    }
    kiln_bundle_close(previous);
    kiln_writer_free(ledger.writer);
    ledger_release(&ledger);
    interrupts_release();
    return ledger.status;
}
