#include "compiler/bench/contest.h"

#include "cache/fail.h"
#include "compiler/memory.h"
#include "compiler/progress.h"

#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <unistd.h>

enum {
    QUICK_RUNS = 3 /* in each round: short runs are the noisy ones, and cost little */
};

struct samples {
    double *startup, *steady, *context;
};

struct referee {
    struct contest *contest;
    struct pool *pool;
    struct kiln_arena *arena;
    const char *warm_cache;
    bool warmed;
    bool guess;
    struct kiln_launches launches; /* with the arguments that the rehearsal guessed */
    struct progress progress;
};

/* The type of the innermost mount that holds an absolute path. */
static const char *file_system_of(const char *path, struct kiln_arena *arena)
{
    const char *type = "unknown";
    size_t longest = 0;
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    for (const struct mntent *mount; mounts && (mount = getmntent(mounts));) {
        const size_t length = strlen(mount->mnt_dir);
        if (length >= longest && !strncmp(path, mount->mnt_dir, length) &&
            (length == 1 || path[length] == '/')) {
            longest = length;
            type = FORMAT(arena, "%s", mount->mnt_type);
        }
    }
    if (mounts)
        endmntent(mounts);
    return type;
}

static void measure(struct task *task, struct referee *referee, const struct contender *contender)
{
    /* Drivers sync their files, and would otherwise pay for the last run's deletions. */
    const int folder = open(pool_scratch(referee->pool), O_RDONLY | O_CLOEXEC);
    if (folder >= 0) {
        syncfs(folder);
        close(folder);
    }
    const bool fills = contender->method == METHOD_SOURCE && !referee->warmed;
    *task = (struct task){.request = {.kind = REQUEST_MEASURE,
                                      .target = referee->contest->device->key,
                                      .method = contender->method,
                                      .bundle = referee->contest->bundle,
                                      .binaries = contender->binaries,
                                      .guess = referee->guess,
                                      .launches = referee->launches},
                          .cache = contender->warm || fills ? referee->warm_cache : NULL,
                          .arena = *referee->arena};
    pool_run(referee->pool, task);
    *referee->arena = task->arena;
    referee->warmed |= fills;
}

/* An untimed run: it reads the driver's own files into memory, and tries the guessed arguments. */
static void rehearse(struct task *task, struct referee *referee)
{
    const struct contender kiln = {.method = METHOD_KILN};
    measure(task, referee, &kiln);
    referee->guess = false;
    if (!*task->reply.problem) {
        referee->launches = task->reply.measurement.launches;
        return;
    }
    measure(task, referee, &kiln);
    if (!*task->reply.problem)
        print_warning("some kernels do not run on zeros, so those with no `args` in the manifest "
                      "are created but not launched");
}

static void record(struct referee *referee, struct contender *contender,
                   const struct samples *samples, const struct measurement *run)
{
    const size_t at = contender->runs++;
    samples->startup[at] =
        run->first > run->steady ? (double)(run->first - run->steady) / 1e9 : 1e-9;
    samples->steady[at] = (double)run->steady / 1e9;
    samples->context[at] = (double)run->context / 1e9;
    struct measurement *reference = &referee->contest->workload;
    if (!reference->kernels)
        *reference = *run;
    for (size_t i = 0; i < run->results.count && i < reference->results.count; i++) {
        const char *result = run->results.items[i];
        if (strcmp(result, reference->results.items[i]))
            texts_add(&contender->differing,
                      FORMAT(referee->arena, "%.*s", (int)(strrchr(result, '\t') - result), result),
                      referee->arena);
    }
}

/* Leaves a failure in `task`. */
static void run_round(struct task *task, struct referee *referee, const struct samples *samples)
{
    struct contest *contest = referee->contest;
    for (size_t turn = 0; turn < QUICK_RUNS; turn++) {
        for (size_t i = 0; i < contest->contenders.count; i++) {
            struct contender *contender = &contest->contenders.items[i];
            if (turn && contender->slow)
                continue;
            if (contender->warm && !referee->warmed)
                measure(task, referee, contender);
            if (!*task->reply.problem)
                measure(task, referee, contender);
            if (*task->reply.problem)
                return;
            record(referee, contender, &samples[i], &task->reply.measurement);
            progress_step(&referee->progress,
                          FORMAT(referee->arena, "%s: %s", contender->name,
                                 format_time(samples[i].startup[contender->runs - 1]).text));
        }
    }
}

kiln_status contest_run(struct contest *contest, struct pool *pool, struct kiln_arena *arena,
                        kiln_error **error)
{
    struct referee referee = {contest, pool, arena, .guess = true};
    referee.warm_cache = FORMAT(arena, "%s/warm-%s", pool_scratch(pool),
                                kiln_key_to_text(contest->device->key).text);
    contest->file_system = file_system_of(pool_scratch(pool), arena);
    struct samples *samples = NEW(arena, struct samples, contest->contenders.count);
    size_t total = 0;
    for (size_t i = 0; i < contest->contenders.count; i++) {
        const size_t runs =
            (size_t)contest->rounds * (contest->contenders.items[i].slow ? 1 : QUICK_RUNS);
        samples[i] = (struct samples){NEW(arena, double, runs), NEW(arena, double, runs),
                                      NEW(arena, double, runs)};
        total += runs;
    }

    struct task task;
    rehearse(&task, &referee);
    referee.progress = progress_start(total, contest->quiet);
    for (unsigned round = 0; round < contest->rounds && !*task.reply.problem; round++)
        run_round(&task, &referee, samples);
    progress_clear(&referee.progress);
    if (*task.reply.problem) {
        kiln_error_set(error, KILN_ERROR_OPENCL, 0, task.reply.log, "a run on %s failed: %s",
                       contest->device->target.device_name, task.reply.problem);
        return KILN_ERROR_OPENCL;
    }
    for (size_t i = 0; i < contest->contenders.count; i++) {
        struct contender *contender = &contest->contenders.items[i];
        contender->startup = spread_of(samples[i].startup, contender->runs);
        contender->steady = spread_of(samples[i].steady, contender->runs);
        contender->context = spread_of(samples[i].context, contender->runs);
    }
    return KILN_OK;
}
