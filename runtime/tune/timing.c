#include "runtime/tune/timing.h"

#include "cache/fail.h"

#include <stdlib.h>

enum {
    PRUNING_ROUNDS = 4 /* between one dropping of the slow and the next */
};

struct candidate {
    struct kiln_samples samples;
    bool dropped;
};

void kiln_samples_add(struct kiln_samples *samples, uint64_t time)
{
    size_t at = samples->count++;
    for (; at && samples->times[at - 1] > time; at--)
        samples->times[at] = samples->times[at - 1];
    samples->times[at] = time;
}

uint64_t kiln_samples_median(const struct kiln_samples *samples)
{
    return samples->times[samples->count / 2];
}

bool kiln_samples_beat(const struct kiln_samples *a, const struct kiln_samples *b)
{
    const uint64_t good = b->times[b->count / 8];
    return kiln_samples_median(a) < good - good / 20;
}

static const struct kiln_samples *find_best(const struct candidate *candidates, size_t count)
{
    const struct kiln_samples *best = &candidates[0].samples;
    for (size_t i = 1; i < count; i++)
        if (!candidates[i].dropped &&
            kiln_samples_median(&candidates[i].samples) < kiln_samples_median(best))
            best = &candidates[i].samples;
    return best;
}

/* A few samples prove little, so the gap that drops a candidate starts wide. Returns those left. */
static size_t prune(struct candidate *candidates, size_t count)
{
    const struct kiln_samples *best = find_best(candidates, count);
    const uint64_t median = kiln_samples_median(best);
    size_t left = 1;
    for (size_t i = 1; i < count; i++) {
        candidates[i].dropped |= candidates[i].samples.times[0] > median + median * 2 / best->count;
        left += !candidates[i].dropped;
    }
    return left;
}

/* Every candidate runs once a round, so that a slow spell of the machine falls on all alike. */
static kiln_status run_round(struct candidate *candidates, size_t count, size_t round,
                             struct kiln_stopwatch *stopwatch, kiln_error **error)
{
    for (size_t i = 0; i < count; i++) {
        const size_t at = round % 2 ? count - 1 - i : i;
        if (candidates[at].dropped)
            continue;
        uint64_t time;
        const kiln_status status = stopwatch->time(&time, stopwatch, at, error);
        if (status != KILN_OK)
            return status;
        kiln_samples_add(&candidates[at].samples, time);
    }
    return KILN_OK;
}

static size_t find_winner(const struct candidate *candidates, size_t count)
{
    const struct kiln_samples *best = find_best(candidates, count);
    for (size_t i = 1; i < count; i++)
        if (!candidates[i].dropped &&
            kiln_samples_beat(&candidates[i].samples, &candidates[0].samples) &&
            !kiln_samples_beat(best, &candidates[i].samples))
            return i;
    return 0;
}

kiln_status kiln_pick_fastest(struct kiln_fastest *out, struct kiln_stopwatch *stopwatch,
                              size_t count, kiln_tuning_level level, kiln_error **error)
{
    static const size_t rounds[] = {[KILN_TUNING_NONE] = PRUNING_ROUNDS,
                                    [KILN_TUNING_RAPID] = 16,
                                    [KILN_TUNING_NORMAL] = 32,
                                    [KILN_TUNING_EXHAUSTIVE] = KILN_MAX_SAMPLES};
    struct candidate *candidates = calloc(count, sizeof *candidates);
    if (!candidates)
        return KILN_FAIL_MEMORY(error);
    kiln_status status = KILN_OK;
    for (size_t round = 1; status == KILN_OK && round <= rounds[level]; round++) {
        status = run_round(candidates, count, round, stopwatch, error);
        if (status == KILN_OK && round % PRUNING_ROUNDS == 0 && prune(candidates, count) == 1)
            break;
    }
    if (status == KILN_OK) {
        out->winner = find_winner(candidates, count);
        out->default_nanoseconds = kiln_samples_median(&candidates[0].samples);
        out->winner_nanoseconds = kiln_samples_median(&candidates[out->winner].samples);
    }
    free(candidates);
    return status;
}
