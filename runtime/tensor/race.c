#include "runtime/tensor/race.h"

#include <stdlib.h>

enum {
    HEAT_ROUNDS = 4 /* between one dropping of the slow and the next */
};

struct entrant {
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

static const struct kiln_samples *find_leader(const struct entrant *field, size_t count)
{
    const struct kiln_samples *leader = &field[0].samples;
    for (size_t i = 1; i < count; i++)
        if (!field[i].dropped &&
            kiln_samples_median(&field[i].samples) < kiln_samples_median(leader))
            leader = &field[i].samples;
    return leader;
}

/* A few samples prove little, so the gap that drops an entrant starts wide. Returns those left. */
static size_t drop_the_slow(struct entrant *field, size_t count)
{
    const struct kiln_samples *leader = find_leader(field, count);
    const uint64_t pace = kiln_samples_median(leader);
    size_t left = 1;
    for (size_t i = 1; i < count; i++) {
        field[i].dropped |= field[i].samples.times[0] > pace + pace * 2 / leader->count;
        left += !field[i].dropped;
    }
    return left;
}

/* Every entrant runs once a round, so that a slow spell of the machine falls on all alike. */
static kiln_status run_round(struct entrant *field, size_t count, size_t round,
                             struct kiln_stopwatch *stopwatch, kiln_error **error)
{
    for (size_t i = 0; i < count; i++) {
        const size_t at = round % 2 ? count - 1 - i : i;
        if (field[at].dropped)
            continue;
        uint64_t time;
        const kiln_status status = stopwatch->time(&time, stopwatch, at, error);
        if (status != KILN_OK)
            return status;
        kiln_samples_add(&field[at].samples, time);
    }
    return KILN_OK;
}

static size_t find_winner(const struct entrant *field, size_t count)
{
    const struct kiln_samples *leader = find_leader(field, count);
    for (size_t i = 1; i < count; i++)
        if (!field[i].dropped && kiln_samples_beat(&field[i].samples, &field[0].samples) &&
            !kiln_samples_beat(leader, &field[i].samples))
            return i;
    return 0;
}

kiln_status kiln_race(struct kiln_verdict *out, struct kiln_stopwatch *stopwatch, size_t entrants,
                      kiln_tuning_level level, kiln_error **error)
{
    static const size_t rounds[] = {[KILN_TUNING_NONE] = HEAT_ROUNDS,
                                    [KILN_TUNING_RAPID] = 16,
                                    [KILN_TUNING_NORMAL] = 32,
                                    [KILN_TUNING_EXHAUSTIVE] = KILN_MAX_SAMPLES};
    struct entrant *field = calloc(entrants, sizeof *field);
    if (!field)
        return KILN_FAIL_MEMORY(error);
    kiln_status status = KILN_OK;
    for (size_t round = 1; status == KILN_OK && round <= rounds[level]; round++) {
        status = run_round(field, entrants, round, stopwatch, error);
        if (status == KILN_OK && round % HEAT_ROUNDS == 0 && drop_the_slow(field, entrants) == 1)
            break;
    }
    if (status == KILN_OK) {
        out->winner = find_winner(field, entrants);
        out->default_nanoseconds = kiln_samples_median(&field[0].samples);
        out->winner_nanoseconds = kiln_samples_median(&field[out->winner].samples);
    }
    free(field);
    return status;
}
