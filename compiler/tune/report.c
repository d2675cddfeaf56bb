#include "compiler/tune/report.h"

#include "compiler/print.h"
#include "compiler/worker/devices.h"
#include "runtime/tune/profile.h"

static const char *const state_names[JOB_STATES] = {[JOB_LEFT] = "left",
                                                    [JOB_TUNED] = "tuned",
                                                    [JOB_STORED] = "stored",
                                                    [JOB_SKIPPED] = "skipped",
                                                    [JOB_FAILED] = "failed"};

static void print_job(const struct tuning_job *job, struct kiln_arena *arena)
{
    const struct kiln_result *result = &job->result;
    const char *label = tuning_job_label(job, arena);
    const struct short_text before = format_time((double)result->default_nanoseconds / 1e9);
    const struct kiln_range_text local = kiln_range_to_text(&result->tuning.local);
    if (job->reason && job->state == JOB_TUNED)
        print_line("  %s: keeps its default (%s): %s", label, local.text, job->reason);
    else if (job->reason)
        print_line("  %s: %s: %s", label, state_names[job->state], job->reason);
    else if (result->tuned_nanoseconds == result->default_nanoseconds)
        print_line("  %s: keeps its default (%s), %s", label, local.text, before.text);
    else
        print_line("  %s: %s takes %s, down from %s", label, local.text,
                   format_time((double)result->tuned_nanoseconds / 1e9).text, before.text);
}

void tuning_run_print(const struct tuning_run *run, struct kiln_arena *arena)
{
    const struct tuning_jobs jobs = run->jobs;
    const struct device *device = NULL;
    KILN_EACH (const struct tuning_job, job, jobs) {
        if (job->state == JOB_LEFT)
            continue;
        if (job->device != device)
            print_line("%s", target_label(&(device = job->device)->target, arena));
        print_job(job, arena);
    }
    const size_t left = tuning_jobs_count(jobs, JOB_LEFT);
    print_line("%s: %zu tuned, %zu stored, %zu skipped, %zu failed, %zu left%s", run->path,
               tuning_jobs_count(jobs, JOB_TUNED), tuning_jobs_count(jobs, JOB_STORED),
               tuning_jobs_count(jobs, JOB_SKIPPED), tuning_jobs_count(jobs, JOB_FAILED), left,
               left && run->level != KILN_TUNING_NONE ? "; run it again to go on" : "");
}

static json_t *json_seconds(uint64_t nanoseconds)
{
    return json_real((double)nanoseconds / 1e9);
}

static json_t *json_job(const struct tuning_job *job)
{
    const struct kiln_result *result = &job->result;
    json_t *object = must(json_pack(
        "{so so so so so so so ss}", "platform_name", json_text(result->tuning.platform_name),
        "device_name", json_text(result->tuning.device_name), "program",
        json_text(job->variant->program), "options", json_text(job->variant->options), "kernel",
        json_text(job->launch->kernel), "global", json_range(&job->launch->global), "default",
        json_range(&job->launch->local), "state", state_names[job->state]));
    if (job->reason)
        json_object_set_new(object, "reason", json_text(job->reason));
    if (job->state != JOB_TUNED && job->state != JOB_STORED)
        return object;
    const struct kiln_range local = kiln_size_to_range(kiln_size_of_range(&result->tuning.local),
                                                       job->launch->global.dimensions);
    json_object_update_new(object,
                           json_pack("{so ss so so so}", "local", json_range(&local), "level",
                                     kiln_level_text(result->level), "default_seconds",
                                     json_seconds(result->default_nanoseconds), "tuned_seconds",
                                     json_seconds(result->tuned_nanoseconds), "search_seconds",
                                     json_seconds(job->search_nanoseconds)));
    return object;
}

void tuning_run_print_json(const struct tuning_run *run)
{
    json_t *launches = json_array();
    KILN_EACH (const struct tuning_job, job, run->jobs)
        json_array_append_new(launches, json_job(job));
    print_json(json_pack("{so so}", "output", json_text(run->path), "launches", launches));
}
