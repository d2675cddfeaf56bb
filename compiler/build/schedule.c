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

/* A job under way. The task comes first, so that a task leads back to its flight. */
struct flight {
    struct task task;
    struct flight *next;
    const struct job *job;
    struct kiln_key recipe;
    struct reply compiled;
    const char *setback; /* why the finished binary was given up, or NULL */
    double seconds;
    bool waiting; /* for a checker */
};

struct schedule {
    struct ledger *ledger;
    const struct kiln_map *tunings;
    struct pool *pool;
    const struct build_settings *settings;
    struct flight *flights; /* oldest first */
    unsigned workers, compiling, checking, waiting;
    double seconds, timed; /* the sum and the count of compile times */
};

static void compile(struct schedule *schedule, struct flight *flight, enum finishing finishing)
{
    const struct job *job = flight->job;
    const struct user *user = &job->users->items[0];
    struct kiln_arena *arena = &flight->task.arena;
    flight->task.request = (struct request){
        .kind = REQUEST_COMPILE,
        .target = job->device->key,
        .options = variant_options(user->program, user->variant, arena),
        .source = user->program->text,
        .launches = plan_launches(job, schedule->tunings, arena),
        .finishing = finishing,
    };
    flight->recipe = plan_recipe(job, flight->task.request.launches, finishing);
    schedule->compiling++;
    pool_start(schedule->pool, &flight->task);
}

static void check(struct schedule *schedule, struct flight *flight)
{
    struct request *request = &flight->task.request;
    *request = (struct request){.kind = REQUEST_CHECK,
                                .target = request->target,
                                .options = request->options,
                                .entry = flight->compiled.entry,
                                .binary = flight->compiled.binary,
                                .spare = flight->compiled.spare};
    flight->waiting = false;
    schedule->waiting--;
    schedule->checking++;
    pool_start(schedule->pool, &flight->task);
}

static void drop(struct schedule *schedule, struct flight *flight)
{
    struct flight **link = &schedule->flights;
    while (*link && *link != flight)
        link = &(*link)->next;
    *link = flight->next;
    kiln_arena_release(&flight->task.arena);
    free(flight);
}

static void land(struct schedule *schedule, struct flight *flight)
{
    struct reply *compiled = &flight->compiled;
    if (*compiled->problem)
        ledger_fail(schedule->ledger, flight->job, compiled,
                    compiled->compile_error ? flight->recipe : (struct kiln_key){{0}});
    else
        ledger_add(schedule->ledger, flight->job, compiled->entry, compiled->binary,
                   compiled->spare);

    struct kiln_arena *arena = &flight->task.arena;
    progress_step(
        &schedule->ledger->progress,
        FORMAT(arena, "%s on %s: %s, %s",
               variant_label(flight->job->users->items[0].variant, arena),
               flight->job->device->target.device_name,
               entry_state_name(*compiled->problem ? KILN_ENTRY_FAILED : compiled->entry.state),
               format_time(flight->seconds).text));
    drop(schedule, flight);
}

static void after_compiling(struct schedule *schedule, struct flight *flight)
{
    schedule->compiling--;
    if (!flight->task.first) {
        schedule->seconds += flight->task.seconds;
        schedule->timed++;
    }
    flight->compiled = flight->task.reply;
    struct kiln_entry *entry = &flight->compiled.entry;
    if (entry->state != KILN_ENTRY_FAILED)
        entry->recipe = flight->recipe;
    if (*flight->compiled.problem || !kiln_entry_has_binary(entry)) {
        land(schedule, flight);
        return;
    }
    if (flight->setback)
        entry->note = FORMAT(&flight->task.arena, "not finished, since then %s", flight->setback);
    flight->waiting = true;
    schedule->waiting++;
}

/* A finished binary that fails gives way to the plain one; a plain one that fails, to the source.
 */
static void after_checking(struct schedule *schedule, struct flight *flight)
{
    schedule->checking--;
    const struct reply *verdict = &flight->task.reply;
    struct kiln_entry *entry = &flight->compiled.entry;
    if (*verdict->problem && entry->state != KILN_ENTRY_PLAIN) {
        flight->setback = verdict->problem;
        compile(schedule, flight, FINISH_NOTHING);
        return;
    }
    if (*verdict->problem) {
        *entry = (struct kiln_entry){
            .state = KILN_ENTRY_FAILED,
            .note = FORMAT(&flight->task.arena, "on loading its binary, %s", verdict->problem),
            .log = verdict->log,
            .kernels = entry->kernels};
        flight->compiled.binary = flight->compiled.spare = (struct kiln_bytes){0};
    }
    land(schedule, flight);
}

static void take_off(struct schedule *schedule, const struct job *job)
{
    struct flight **link = &schedule->flights;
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
        for (struct flight *flight = schedule.flights; flight; flight = flight->next)
            if (flight->waiting && schedule.checking < settings->jobs &&
                schedule.checking <= schedule.waiting / BACKLOG)
                check(&schedule, flight);
        for (; next < jobs.count && schedule.waiting < BACKLOG * settings->jobs; next++) {
            /* Workers that have their context stay in use. */
            const unsigned useful = useful_workers(&schedule, &jobs.items[next], jobs.count - next);
            schedule.workers = useful > schedule.workers ? useful : schedule.workers;
            if (schedule.compiling >= schedule.workers)
                break;
            take_off(&schedule, &jobs.items[next]);
        }

        struct flight *flight = (struct flight *)pool_wait(pool);
        if (!flight)
            break;
        flight->seconds += flight->task.seconds;
        if (flight->task.request.kind == REQUEST_COMPILE)
            after_compiling(&schedule, flight);
        else
            after_checking(&schedule, flight);
    }
    progress_clear(&ledger->progress);
    while (schedule.flights)
        drop(&schedule, schedule.flights);
}
