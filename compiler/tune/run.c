#include "compiler/tune/run.h"

#include "cache/system.h"
#include "compiler/diagnostics/parse.h"
#include "compiler/diagnostics/report.h"
#include "compiler/interrupt.h"
#include "compiler/print.h"
#include "compiler/progress.h"
#include "compiler/tune/test_launch.h"
#include "runtime/tune/tuner.h"

static void say_failure(struct report_subject subject, enum job_state state, const char *label,
                        const char *reason, const char *log)
{
    struct kiln_arena arena = {0};
    struct report report = {.arena = &arena};
    report_log(&report, subject, log,
               state == JOB_FAILED ? LOG_OF_FAILURE : LOG_OF_ALLOWED_FAILURE);
    report_print(&report);
    const char *rest = log_parse(log, &arena).rest;
    (state == JOB_FAILED ? print_problem : print_warning)("cannot tune %s: %s%s%s", label, reason,
                                                          *rest ? "\n" : "", rest);
    kiln_arena_release(&arena);
}

static void take_reply(struct tuning_job *job, const struct reply *reply, kiln_tuning_level level,
                       struct kiln_arena *arena)
{
    const struct finding *finding = &reply->finding;
    if (*reply->problem) {
        job->state = job->variant->optional ? JOB_SKIPPED : JOB_FAILED;
        job->reason = FORMAT(arena, "%s", reply->problem);
        return;
    }
    if (finding->fixed) {
        job->state = JOB_SKIPPED;
        job->reason = "it has local memory, a required work-group size or program-scope variables";
        return;
    }
    const struct kiln_choice choice = {kiln_size_of_range(&finding->local), finding->default_time,
                                       finding->tuned_time, *finding->doubt ? finding->doubt : NULL,
                                       finding->confirmed};
    must_succeed(kiln_result_complete(&job->result, &choice, level, job->unchecked, arena));
    job->state = choice.confirmed ? JOB_STORED : JOB_TUNED;
    job->search_nanoseconds = finding->search_time;
    if (choice.doubt)
        job->reason = FORMAT(arena, "%s", choice.doubt);
}

static void tune_job(struct tuning_job *job, kiln_tuning_level level, struct pool *pool,
                     const struct progress *progress, struct kiln_arena *arena)
{
    struct kiln_launch launches[] = {*job->launch, *job->launch};
    if (job->unchecked)
        launches[1].local = job->unchecked->tuning.local;
    struct task task = {.request = {.kind = REQUEST_TUNE,
                                    .target = job->device->key,
                                    .options = variant_options(job->program, job->variant, arena),
                                    .unit = variant_unit(job->program, job->variant, arena),
                                    .launches = {launches, job->unchecked ? 2 : 1},
                                    .guess = launch_has_untyped_buffer(job->launch),
                                    .tuning_level = level}};
    pool_run(pool, &task);
    /* Made-up data may be no index that the kernel can take. The declared zeros then have to do. */
    if (task.request.guess && *task.reply.problem && !task.reply.compile_error && !interrupted()) {
        kiln_arena_release(&task.arena);
        task = (struct task){.request = task.request};
        task.request.guess = false;
        pool_run(pool, &task);
    }
    if (!interrupted())
        take_reply(job, &task.reply, level, arena);
    if (!interrupted() && *task.reply.problem) {
        progress_clear(progress);
        say_failure((struct report_subject){job->program, job->variant, job->device}, job->state,
                    tuning_job_label(job, arena), job->reason, task.reply.log);
    }
    kiln_arena_release(&task.arena);
}

/* A size that no check can vouch for must not stay in use. */
static kiln_status withdraw_doubted(struct tuning_run *run, const struct tuning_job *job,
                                    const struct progress *progress, struct kiln_arena *arena,
                                    kiln_error **error)
{
    const struct kiln_result *stored = kiln_tunings_find(&run->tunings, &job->result);
    if (!stored || !tuning_job_doubts(job, stored))
        return KILN_OK;
    progress_clear(progress);
    print_warning("%s: taking out the size %s of %s: %s", run->path,
                  kiln_range_to_text(&stored->tuning.local).text, tuning_job_label(job, arena),
                  job->reason);
    return kiln_tunings_forget(&run->tunings, stored->key, run->path, error);
}

size_t tuning_run_count(const struct tuning_run *run, enum job_state state)
{
    return macro_jobs_count(run->candidate_sets, state) + tuning_jobs_count(run->jobs, state);
}

/* Only a saved result ends a run, so that runs with any budget get through in the end. */
static kiln_status save_result(struct tuning_run *run, const struct kiln_result *result,
                               kiln_error **error)
{
    run->spent =
        run->budget && (kiln_system_nanoseconds() - run->start) / 1000000000 >= run->budget;
    return kiln_tunings_record(&run->tunings, result, run->path, error);
}

/* A candidate that gives another result is most likely a fault in the kernel. */
static void report_problems(const struct macro_job *job, const char *label)
{
    KILN_EACH (const struct rejection, rejection, job->rejections)
        print_warning("%s: %s is rejected: %s", label, rejection->macros, rejection->reason);
    if (job->log)
        say_failure((struct report_subject){job->set->program, job->set->members.items[0].variant,
                                            job->device},
                    job->state, label, job->reason, job->log);
}

kiln_status tuning_run_candidate_sets(struct tuning_run *run, struct pool *pool,
                                      struct kiln_arena *arena, kiln_error **error)
{
    struct progress progress =
        progress_start(macro_jobs_count(run->candidate_sets, JOB_LEFT), run->quiet);
    kiln_status status = KILN_OK;
    KILN_EACH (struct macro_job, job, run->candidate_sets) {
        if (status != KILN_OK || run->spent || job->state != JOB_LEFT)
            continue;
        macro_job_run(job, run->level, pool, arena);
        if (interrupted())
            break;
        const char *label = candidate_set_label(job->set, arena);
        progress_clear(&progress);
        report_problems(job, label);
        if (job->state == JOB_TUNED)
            status = save_result(run, &job->result, error);
        progress_step(&progress, label);
    }
    progress_clear(&progress);
    return status;
}

kiln_status tuning_run_jobs(struct tuning_run *run, struct pool *pool, struct kiln_arena *arena,
                            kiln_error **error)
{
    struct progress progress = progress_start(tuning_jobs_count(run->jobs, JOB_LEFT), run->quiet);
    kiln_status status = KILN_OK;
    KILN_EACH (const struct tuning_job, job, run->jobs)
        if (status == KILN_OK && job->sees_its_group)
            status = withdraw_doubted(run, job, &progress, arena, error);
    KILN_EACH (struct tuning_job, job, run->jobs) {
        if (status != KILN_OK || run->spent || job->state != JOB_LEFT)
            continue;
        tune_job(job, run->level, pool, &progress, arena);
        if (job->state == JOB_TUNED || job->state == JOB_STORED)
            status = save_result(run, &job->result, error);
        if (status != KILN_OK || interrupted())
            break;
        progress_step(&progress, tuning_job_label(job, arena));
    }
    progress_clear(&progress);
    return status;
}
