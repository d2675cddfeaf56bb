#include "compiler/build/schedule.h"

#include "compiler/print.h"
#include "runtime/drivers/traits.h"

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
    struct kiln_key recipe;
    struct reply compiled;
    const char *finish_problem; /* why the finished binary was given up, or NULL */
    double seconds;
    bool waiting; /* for a checker */
};

struct schedule {
    struct ledger *ledger;
    const struct kiln_map *tunings;
    struct pool *pool;
    const struct build_settings *settings;
    struct pending_build *pending; /* oldest first */
    unsigned workers, compiling, checking, waiting;
    double seconds, timed; /* the sum and the count of compile times */
};

static void compile(struct schedule *schedule, struct pending_build *build,
                    enum finishing finishing)
{
    const struct job *job = build->job;
    const struct declarer *declarer = &job->declarers->items[0];
    const struct kiln_target *target = &job->device->target;
    struct kiln_arena *arena = &build->task.arena;
    const struct kiln_unit unit = variant_unit(declarer->program, declarer->variant, arena);
    build->task.request = (struct request){
        .kind = REQUEST_COMPILE,
        .target = job->device->key,
        .family = kiln_target_is_family(target) ? target->device_name : NULL,
        .extensions = declarer->variant->required_extensions,
        .options = unit.options,
        .unit = unit,
        .launches = plan_launches(job, schedule->tunings, arena),
        .finishing = finishing,
    };
    build->recipe = plan_recipe(job, build->task.request.launches, finishing);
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
    build->waiting = false;
    schedule->waiting--;
    schedule->checking++;
    pool_start(schedule->pool, &build->task);
}

static void drop(struct schedule *schedule, struct pending_build *build)
{
    struct pending_build **link = &schedule->pending;
    while (*link && *link != build)
        link = &(*link)->next;
    *link = build->next;
    kiln_arena_release(&build->task.arena);
    free(build);
}

static void conclude(struct schedule *schedule, struct pending_build *build)
{
    struct reply *compiled = &build->compiled;
    if (*compiled->problem)
        ledger_fail(schedule->ledger, build->job, compiled,
                    compiled->compile_error ? build->recipe : (struct kiln_key){{0}});
    else
        ledger_add(schedule->ledger, build->job, compiled->entry, compiled->binary,
                   compiled->spare);

    struct kiln_arena *arena = &build->task.arena;
    progress_step(
        &schedule->ledger->progress,
        FORMAT(arena, "%s on %s: %s, %s",
               variant_label(build->job->declarers->items[0].variant, arena),
               build->job->device->target.device_name,
               entry_state_name(*compiled->problem ? KILN_ENTRY_FAILED : compiled->entry.state),
               format_time(build->seconds).text));
    drop(schedule, build);
}

/* Before the check, so that the driver has loaded just what is packed. */
static void strip_compiled(struct ledger *ledger, struct pending_build *build)
{
    struct reply *compiled = &build->compiled;
    struct packed_entry packed = {compiled->entry, compiled->binary, compiled->spare};
    progress_clear(&ledger->progress);
    if (!strip_binary(&packed, &ledger->stripper, &build->job->device->target, &build->task.arena))
        compiled->problem = HOLDS_SOURCE;
    compiled->entry = packed.entry;
    compiled->binary = packed.binary;
    compiled->spare = packed.spare;
}

static void after_compiling(struct schedule *schedule, struct pending_build *build)
{
    schedule->compiling--;
    if (!build->task.first) {
        schedule->seconds += build->task.seconds;
        schedule->timed++;
    }
    build->compiled = build->task.reply;
    if (schedule->ledger->library->no_source)
        strip_compiled(schedule->ledger, build);
    struct kiln_entry *entry = &build->compiled.entry;
    if (entry->state != KILN_ENTRY_FAILED)
        entry->recipe = build->recipe;
    /* An object or a library has no kernels to check, and is never loaded. */
    if (*build->compiled.problem || !kiln_entry_has_binary(entry) || !entry->kernels.count) {
        conclude(schedule, build);
        return;
    }
    if (build->finish_problem)
        entry->note =
            FORMAT(&build->task.arena, "not finished, since then %s", build->finish_problem);
    build->waiting = true;
    schedule->waiting++;
}

/* A finished binary that fails gives way to the plain one; a plain one that fails, to the source.
 */
static void after_checking(struct schedule *schedule, struct pending_build *build)
{
    schedule->checking--;
    const struct reply *verdict = &build->task.reply;
    struct kiln_entry *entry = &build->compiled.entry;
    if (*verdict->problem && entry->state != KILN_ENTRY_PLAIN) {
        build->finish_problem = verdict->problem;
        compile(schedule, build, FINISH_NOTHING);
        return;
    }
    if (*verdict->problem) {
        *entry = (struct kiln_entry){
            .state = KILN_ENTRY_FAILED,
            .note = FORMAT(&build->task.arena, "on loading its binary, %s", verdict->problem),
            .log = verdict->log,
            .kernels = entry->kernels};
        build->compiled.binary = build->compiled.spare = (struct kiln_bytes){0};
    }
    conclude(schedule, build);
}

static void start_job(struct schedule *schedule, const struct job *job)
{
    struct pending_build **link = &schedule->pending;
    while (*link)
        link = &(*link)->next;
    *link = must(calloc(1, sizeof **link));
    (*link)->job = job;
    compile(schedule, *link, schedule->settings->finishing);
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

void schedule_run(struct ledger *ledger, struct jobs jobs, const struct kiln_map *tunings,
                  struct pool *pool, const struct build_settings *settings)
{
    struct schedule schedule = {
        .ledger = ledger, .tunings = tunings, .pool = pool, .settings = settings};
    ledger->progress = progress_start(jobs.count, settings->quiet);
    for (size_t next = 0; ledger->status == KILN_OK;) {
        for (struct pending_build *build = schedule.pending; build; build = build->next)
            if (build->waiting && schedule.checking < settings->jobs &&
                schedule.checking <= schedule.waiting / BACKLOG)
                check(&schedule, build);
        for (; next < jobs.count && schedule.waiting < BACKLOG * settings->jobs; next++) {
            /* Workers that have their context stay in use. */
            const unsigned useful = useful_workers(&schedule, &jobs.items[next], jobs.count - next);
            schedule.workers = useful > schedule.workers ? useful : schedule.workers;
            if (schedule.compiling >= schedule.workers)
                break;
            start_job(&schedule, &jobs.items[next]);
        }

        struct pending_build *build = (struct pending_build *)pool_wait(pool);
        if (!build)
            break;
        build->seconds += build->task.seconds;
        if (build->task.request.kind == REQUEST_COMPILE)
            after_compiling(&schedule, build);
        else
            after_checking(&schedule, build);
    }
    progress_clear(&ledger->progress);
    while (schedule.pending)
        drop(&schedule, schedule.pending);
}
