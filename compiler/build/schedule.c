/*
 * A build is compiling, then waiting for its probe and for a worker, then being checked. It ends
 * after any of the three, with one entry in the results. If its finished binary fails the probe or
 * the check, it goes back once, to be compiled plain. At each turn of the loop every pending build
 * is in just one of those states, and the schedule's three counts say how many are in each.
 */
#include "compiler/build/schedule.h"

#include "cache/fail.h"
#include "cache/invariant.h"
#include "compiler/drivers/driver.h"
#include "compiler/interrupt.h"
#include "compiler/print.h"
#include "compiler/probe/prober.h"
#include "compiler/probe/program.h"
#include "compiler/worker/devices.h"
#include "runtime/core/drivers/traits.h"

#include <math.h>
#include <stdlib.h>

/*
 * Checking is the cheaper step, and a worker costs a context, so another checker starts only for
 * each BACKLOG binaries that wait. At BACKLOG for each job, compiling pauses: memory stays bounded.
 */
enum {
    BACKLOG = 4,
    FIRST_WORKERS = 4
};

/* A job under way. The task comes first, so that a task leads back to its build. */
struct pending_build {
    struct task task;
    struct pending_build *next;
    const struct job *job;
    struct build_results *results; /* of its library */
    struct kiln_key recipe;
    struct reply compiled;
    uint32_t features;          /* that its probe must have */
    const char *shortfall;      /* why a program would refuse its binary, with no source to go to */
    const char *finish_problem; /* why the finished binary was given up, or NULL */
    bool lasting;               /* the next build would give it up too */
    double seconds;
    struct compile_time time;
    bool waiting; /* for its probe, and then for a checker */
};

struct schedule {
    struct build_results *results;
    const struct kiln_map *tunings;
    struct pool *pool;
    const struct build_settings *settings;
    struct pending_build *pending; /* oldest first */
    struct prober prober;
    unsigned workers, compiling, checking, waiting;
    double seconds, timed; /* the sum and the count of compile times */
};

static struct request request_for(struct pending_build *build, enum request_kind kind)
{
    const struct job *job = build->job;
    struct kiln_arena *arena = &build->task.arena;
    const struct declarer *declarer = &job->declarers->items[0];
    const struct kiln_target *target = &job->device->target;
    const struct kiln_unit unit = variant_unit(declarer->program, declarer->variant, arena);
    return (struct request){
        .kind = kind,
        .target = job->device->key,
        .family = kiln_target_is_family(target) ? target->device_name : NULL,
        .extensions = declarer->variant->required_extensions,
        .options = unit.options,
        .unit = unit,
        .wants_warnings = build->results->result->report.warnings != WARNINGS_UNASKED,
    };
}

static void compile(struct schedule *schedule, struct pending_build *build,
                    enum finishing finishing)
{
    const struct job *job = build->job;
    const struct declarer *declarer = &job->declarers->items[0];
    struct kiln_arena *arena = &build->task.arena;
    build->task.request = request_for(build, REQUEST_COMPILE);
    build->task.request.launches = plan_launches(job, schedule->tunings, arena);
    build->task.request.finishing = finishing;
    const struct kiln_map *binaries = schedule->settings->earlier;
    const struct kiln_bytes *earlier =
        binaries ? kiln_map_get(binaries, kiln_entry_key(declarer->variant->key, job->device->key))
                 : NULL;
    if (earlier && finishing == FINISH_FULLY)
        build->task.request.binary = *earlier;
    build->recipe = plan_recipe(job, build->task.request.launches,
                                build->lasting ? schedule->settings->finishing : finishing);
    schedule->compiling++;
    pool_start(schedule->pool, &build->task);
}

static void check(struct schedule *schedule, struct pending_build *build)
{
    struct request *request = &build->task.request;
    *request = (struct request){.kind = REQUEST_CHECK,
                                .target = request->target,
                                .family = request->family,
                                .options = request->options,
                                .entry = build->compiled.entry,
                                .binary = build->compiled.binary,
                                .spare = build->compiled.spare};
    schedule->checking++;
    pool_start(schedule->pool, &build->task);
}

static void drop(struct schedule *schedule, struct pending_build *build)
{
    struct pending_build **link = &schedule->pending;
    while (*link && *link != build)
        link = &(*link)->next;
    KILN_ASSERT(*link == build);
    *link = build->next;
    kiln_arena_release(&build->task.arena);
    free(build);
}

/* A second compile may find the first in the driver's cache, so the longer one counts. */
static void take_time(struct pending_build *build)
{
    const struct job *job = build->job;
    if (build->task.reply.compile_time > build->time.nanoseconds &&
        !kiln_target_is_family(&job->device->target))
        build->time = (struct compile_time){
            kiln_entry_key(job->declarers->items[0].variant->key, job->device->key),
            build->task.reply.compile_time, .partial = build->task.request.binary.size != 0};
}

static void conclude(struct schedule *schedule, struct pending_build *build)
{
    struct reply *compiled = &build->compiled;
    if (*compiled->problem)
        build_results_fail(build->results, build->job, compiled,
                           compiled->compile_error ? build->recipe : (struct kiln_key){{0}});
    else
        build_results_add(build->results, build->job, compiled->entry, compiled->binary,
                          compiled->spare);

    struct build_result *result = build->results->result;
    if (build->time.nanoseconds)
        PUSH(&result->arena, result->times, build->time);

    struct kiln_arena *arena = &build->task.arena;
    progress_step(
        &build->results->progress,
        FORMAT(arena, "%s on %s: %s, %s",
               variant_label(build->job->declarers->items[0].variant, arena),
               build->job->device->target.device_name,
               entry_state_name(*compiled->problem ? KILN_ENTRY_FAILED : compiled->entry.state),
               format_time(build->seconds).text));
    drop(schedule, build);
}

/* Before the check, so that the driver has loaded just what is packed. */
static void strip_compiled(struct build_results *results, struct pending_build *build)
{
    struct reply *compiled = &build->compiled;
    struct packed_entry packed = {compiled->entry, compiled->binary, compiled->spare};
    progress_clear(&results->progress);
    if (!strip_binary(&packed, &results->stripper, &build->job->device->target, &build->task.arena))
        compiled->problem = HOLDS_SOURCE;
    compiled->entry = packed.entry;
    compiled->binary = packed.binary;
    compiled->spare = packed.spare;
}

static void count_compile(struct schedule *schedule, const struct pending_build *build)
{
    KILN_ASSERT(schedule->compiling > 0 && !build->waiting);
    schedule->compiling--;
    if (!build->task.first) {
        schedule->seconds += build->task.seconds;
        schedule->timed++;
    }
}

static void after_compiling(struct schedule *schedule, struct pending_build *build)
{
    count_compile(schedule, build);
    take_time(build);
    /* The driver may crash on a kernel that the program never launches, and the others still work.
     */
    const bool crashed = build->task.crashed && build->task.request.finishing != FINISH_NOTHING &&
                         driver_of(&build->job->device->target)->fills_cache;
    if (crashed || build->task.reply.only_plain) {
        build->finish_problem =
            FORMAT(&build->task.arena, "%s%s", crashed ? "then " : "", build->task.reply.problem);
        build->lasting = !crashed;
        compile(schedule, build, FINISH_NOTHING);
        return;
    }
    build->compiled = build->task.reply;
    if (schedule->results->library->no_source)
        strip_compiled(schedule->results, build);
    struct kiln_entry *entry = &build->compiled.entry;
    if (entry->state != KILN_ENTRY_FAILED)
        entry->recipe = build->recipe;
    /* An object or a library has no kernels to check, and is never loaded. */
    if (*build->compiled.problem || !kiln_entry_has_binary(entry) || !entry->kernels.count) {
        conclude(schedule, build);
        return;
    }
    build->waiting = true;
    schedule->waiting++;
}

static void leave_out(struct schedule *schedule, struct pending_build *build, const char *note,
                      const char *log)
{
    struct kiln_entry *entry = &build->compiled.entry;
    *entry = (struct kiln_entry){
        .state = KILN_ENTRY_FAILED, .note = note, .log = log, .kernels = entry->kernels};
    build->compiled.binary = build->compiled.spare = (struct kiln_bytes){0};
    conclude(schedule, build);
}

/* A finished binary that fails gives way to the plain one; a plain one that fails, to the source.
 */
static void after_checking(struct schedule *schedule, struct pending_build *build)
{
    KILN_ASSERT(schedule->checking > 0 && !build->waiting);
    schedule->checking--;
    const struct reply *checked = &build->task.reply;
    struct kiln_arena *arena = &build->task.arena;
    struct kiln_entry *entry = &build->compiled.entry;
    if (!*checked->problem) {
        if (build->finish_problem)
            entry->note = FORMAT(arena, "not finished, since %s", build->finish_problem);
        conclude(schedule, build);
    } else if (entry->state != KILN_ENTRY_PLAIN && !build->finish_problem) {
        build->finish_problem = FORMAT(arena, "then %s", checked->problem);
        compile(schedule, build, FINISH_NOTHING);
    } else {
        leave_out(schedule, build, FORMAT(arena, "on loading its binary, %s", checked->problem),
                  checked->log);
    }
}

/* A probe that cannot be run fails the build: a lesser form would hide that work was lost. */
static struct probe_answer ask_probe(struct schedule *schedule, const struct pending_build *build,
                                     enum finishing finishing)
{
    struct build_results *results = schedule->results;
    const struct probe_answer answer = prober_ask(
        &schedule->prober, (struct probe_question){build->job->device, build->features, finishing,
                                                   results->library->no_source});
    if (!answer.untried)
        return answer;
    if (results->status == KILN_OK)
        results->status = KILN_FAIL(results->error, KILN_ERROR_IO, "%s", answer.problem);
    return (struct probe_answer){.known = false};
}

/* The best form that is still open to it. */
static enum finishing best_finishing(const struct schedule *schedule,
                                     const struct pending_build *build)
{
    return driver_of(&build->job->device->target)->finish && !build->job->plain &&
                   !build->finish_problem
               ? schedule->settings->finishing
               : FINISH_NOTHING;
}

/* Gives up finishing if its probe has failed. Returns false while the probe is under way. */
static bool heed_finishing_probe(struct schedule *schedule, struct pending_build *build)
{
    const enum finishing finishing = best_finishing(schedule, build);
    const struct probe_answer answer = ask_probe(schedule, build, finishing);
    if (finishing != FINISH_NOTHING && answer.problem) {
        build->finish_problem = answer.problem;
        build->lasting = !answer.crashed;
    }
    return answer.known;
}

/* That a named target is not proven is the rule, and no cause for a warning. */
static void say_unproven(struct schedule *schedule, const struct kiln_target *target,
                         const char *why, struct kiln_arena *arena)
{
    struct build_result *result = schedule->results->result;
    const char *line =
        FORMAT(arena, "binaries for %s are not proven to give the source's results: %s",
               target_label(target, arena), why);
    if (texts_contain(&result->unproven, line))
        return;
    texts_add(&result->unproven, line, &result->arena);
    kiln_texts_sort(&result->unproven);
    progress_clear(&schedule->results->progress);
    if (!kiln_target_is_family(target))
        print_warning("%s", line);
    else if (!schedule->settings->quiet)
        print_note("kiln: %s", line);
}

/* Moves a waiting build on, if its probes have ended and there is a worker for its next step. */
static void advance(struct schedule *schedule, struct pending_build *build)
{
    const unsigned jobs = schedule->settings->jobs;
    if (!heed_finishing_probe(schedule, build))
        return;
    /* Also for a binary that came out plain: an entry must not show when its probe ended. */
    const bool given_up = build->finish_problem && build->task.request.finishing != FINISH_NOTHING;
    const bool plain = build->compiled.entry.state == KILN_ENTRY_PLAIN;
    const struct probe_answer answer =
        ask_probe(schedule, build, plain ? FINISH_NOTHING : best_finishing(schedule, build));
    if (given_up ? schedule->compiling + schedule->prober.running >= jobs
                 : !answer.known || schedule->checking >= jobs ||
                       schedule->checking > schedule->waiting / BACKLOG)
        return;
    build->waiting = false;
    KILN_ASSERT(schedule->waiting > 0);
    schedule->waiting--;
    const char *problem = answer.problem ? answer.problem : build->shortfall;
    if (given_up) {
        compile(schedule, build, FINISH_NOTHING);
    } else if (problem) {
        leave_out(schedule, build, problem, "");
    } else {
        if (answer.unproven)
            say_unproven(schedule, &build->job->device->target, answer.unproven,
                         &build->task.arena);
        check(schedule, build);
    }
}

static struct pending_build *add_pending(struct schedule *schedule, struct build_results *results,
                                         const struct job *job)
{
    struct pending_build **link = &schedule->pending;
    while (*link)
        link = &(*link)->next;
    *link = must(malloc(sizeof **link));
    **link = (struct pending_build){.job = job, .results = results};
    return *link;
}

/* Its probe is planned now, so that the two run side by side. */
static void start_job(struct schedule *schedule, const struct job *job)
{
    struct pending_build *build = add_pending(schedule, schedule->results, job);
    const struct declarer *declarer = &job->declarers->items[0];
    const struct kiln_unit unit =
        variant_unit(declarer->program, declarer->variant, &build->task.arena);
    build->features = probe_features(&unit);
    if (schedule->results->library->no_source)
        build->shortfall = kiln_binary_shortfall(&job->device->target, &unit);
    if (kiln_unit_is_executable(&unit))
        heed_finishing_probe(schedule, build);
    compile(schedule, build,
            build->finish_problem || job->plain ? FINISH_NOTHING : schedule->settings->finishing);
}

/* A probe's task takes the place of a compile. */
static void start_probes(struct schedule *schedule)
{
    while (schedule->pending &&
           schedule->compiling + schedule->prober.running < schedule->settings->jobs &&
           prober_start_task(&schedule->prober))
        ;
}

/* Where contexts are made in turn, N workers take work / N + N * context: least at the root. */
static unsigned useful_workers(const struct schedule *schedule, const struct job *job, size_t left)
{
    const double context = kiln_traits_of(&job->device->target)->context_seconds;
    const unsigned most = schedule->settings->jobs;
    if (context == 0)
        return most;
    const double work =
        schedule->timed > 0 ? schedule->seconds / schedule->timed * (double)left : 0;
    return (unsigned)fmin(most, fmax(FIRST_WORKERS, sqrt(work / context)));
}

/* Workers that have their context stay in use. */
static bool has_free_worker(struct schedule *schedule, const struct job *job, size_t left)
{
    const unsigned useful = useful_workers(schedule, job, left);
    schedule->workers = useful > schedule->workers ? useful : schedule->workers;
    return schedule->compiling + schedule->prober.running < schedule->workers;
}

static unsigned pending_count(const struct schedule *schedule)
{
    unsigned count = 0;
    for (const struct pending_build *build = schedule->pending; build; build = build->next)
        count++;
    return count;
}

void schedule_run(struct build_results *results, struct jobs jobs, const struct kiln_map *tunings,
                  struct pool *pool, const struct build_settings *settings)
{
    struct schedule schedule = {.results = results,
                                .tunings = tunings,
                                .pool = pool,
                                .settings = settings,
                                .prober = {pool, .remembers = true}};
    results->progress = progress_start(jobs.count, settings->quiet);
    for (size_t next = 0; results->status == KILN_OK;) {
        for (struct pending_build *build = schedule.pending, *after; build; build = after) {
            after = build->next;
            if (build->waiting)
                advance(&schedule, build);
        }
        start_probes(&schedule);
        for (; next < jobs.count && schedule.waiting < BACKLOG * settings->jobs; next++) {
            if (!has_free_worker(&schedule, &jobs.items[next], jobs.count - next))
                break;
            start_job(&schedule, &jobs.items[next]);
            start_probes(&schedule);
        }

        KILN_ASSERT(pending_count(&schedule) ==
                    schedule.compiling + schedule.waiting + schedule.checking);
        struct task *task = pool_wait(pool);
        if (!task)
            break;
        if (prober_collect(&schedule.prober, task))
            continue;
        struct pending_build *build = (struct pending_build *)task;
        build->seconds += build->task.seconds;
        if (build->task.request.kind == REQUEST_COMPILE)
            after_compiling(&schedule, build);
        else
            after_checking(&schedule, build);
    }
    progress_clear(&results->progress);
    while (schedule.pending)
        drop(&schedule, schedule.pending);
    prober_release(&schedule.prober);
}

/* Returns false if no job is under way, or the command is interrupted. */
static bool await_diagnosis(struct schedule *schedule)
{
    struct pending_build *build = (struct pending_build *)pool_wait(schedule->pool);
    if (!build)
        return false;
    count_compile(schedule, build);
    build->compiled = build->task.reply;
    conclude(schedule, build);
    return true;
}

/* As a compiler does, it shows no progress: its messages are all that it has to say. */
void schedule_diagnose(struct batch *batches, size_t count, struct pool *pool,
                       const struct build_settings *settings)
{
    struct schedule schedule = {.pool = pool, .settings = settings};
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        left += batches[i].jobs.count;
        batches[i].results.progress = progress_start(batches[i].jobs.count, true);
    }
    for (size_t i = 0; i < count; i++) {
        KILN_EACH (const struct job, job, batches[i].jobs) {
            while (!has_free_worker(&schedule, job, left) && await_diagnosis(&schedule))
                ;
            if (interrupted())
                break;
            struct pending_build *build = add_pending(&schedule, &batches[i].results, job);
            build->task.request = request_for(build, REQUEST_DIAGNOSE);
            schedule.compiling++;
            left--;
            pool_start(pool, &build->task);
        }
    }
    while (await_diagnosis(&schedule))
        ;
    while (schedule.pending)
        drop(&schedule, schedule.pending);
}
