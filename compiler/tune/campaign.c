#include "compiler/tune/campaign.h"

#include "compiler/interrupt.h"
#include "compiler/print.h"
#include "compiler/progress.h"
#include "runtime/clock.h"
#include "runtime/tensor/profile.h"

static void take_reply(struct item *item, const struct reply *reply, kiln_tuning_level level,
                       struct kiln_arena *arena)
{
    const struct finding *finding = &reply->finding;
    if (*reply->problem) {
        item->state = item->variant->optional ? ITEM_SKIPPED : ITEM_FAILED;
        item->reason = FORMAT(arena, "%s", reply->problem);
        return;
    }
    if (finding->fixed) {
        item->state = ITEM_SKIPPED;
        item->reason = "it has local memory, a required work-group size or program-scope variables";
        return;
    }
    struct kiln_result *result = &item->result;
    item->state = ITEM_TUNED;
    item->search_nanoseconds = finding->search_time;
    result->tuning.local =
        kiln_size_to_range(kiln_size_of_range(&finding->local), result->tuning.global.dimensions);
    result->level = level;
    result->default_nanoseconds = finding->default_time;
    result->tuned_nanoseconds = finding->tuned_time;
}

static void tune_item(struct item *item, kiln_tuning_level level, struct pool *pool,
                      const struct progress *progress, struct kiln_arena *arena)
{
    struct kiln_launch launch = *item->launch;
    struct task task = {.request = {.kind = REQUEST_TUNE,
                                    .target = item->device->key,
                                    .options = variant_options(item->program, item->variant, arena),
                                    .source = item->program->text,
                                    .launches = {&launch, 1},
                                    .tuning_level = level}};
    pool_run(pool, &task);
    if (!interrupted())
        take_reply(item, &task.reply, level, arena);
    if (!interrupted() && *task.reply.problem) {
        progress_clear(progress);
        (item->state == ITEM_FAILED ? print_problem : print_warning)(
            "cannot tune %s: %s%s%s", item_label(item, arena), item->reason,
            *task.reply.log ? "\n" : "", task.reply.log);
    }
    kiln_arena_release(&task.arena);
}

kiln_status campaign_run(struct campaign *campaign, struct pool *pool, struct kiln_arena *arena,
                         kiln_error **error)
{
    const uint64_t start = kiln_nanoseconds();
    struct progress progress =
        progress_start(agenda_count(campaign->agenda, ITEM_LEFT), campaign->quiet);
    kiln_status status = KILN_OK;
    KILN_EACH (struct item, item, campaign->agenda) {
        if (item->state != ITEM_LEFT)
            continue;
        tune_item(item, campaign->level, pool, &progress, arena);
        if (item->state == ITEM_TUNED)
            status = kiln_tunings_record(&campaign->tunings, &item->result, campaign->path, error);
        if (status != KILN_OK || interrupted())
            break;
        progress_step(&progress, item_label(item, arena));
        /* Only a saved result ends a run, so that runs with any budget get through in the end. */
        if (item->state == ITEM_TUNED && campaign->budget &&
            (kiln_nanoseconds() - start) / 1000000000 >= campaign->budget)
            break;
    }
    progress_clear(&progress);
    return status;
}
