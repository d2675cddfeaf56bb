/* Picks the fastest of several candidates from noisy times. Makes no OpenCL call. */
#ifndef KILN_TUNE_TIMING_H
#define KILN_TUNE_TIMING_H

#include <kiln/error.h>
#include <kiln/tuning.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    KILN_MAX_SAMPLES = 64
};

/* Sorted times of one thing, in nanoseconds. Starts zeroed. */
struct kiln_samples {
    uint64_t times[KILN_MAX_SAMPLES];
    size_t count;
};

void kiln_samples_add(struct kiln_samples *samples, uint64_t time);
uint64_t kiln_samples_median(const struct kiln_samples *samples);

/*
 * Whether `a` is faster by more than the noise: its median is 5% under the time that only an eighth
 * of the samples of `b` improve on. The more that times scatter, the larger a gain this takes.
 */
bool kiln_samples_beat(const struct kiln_samples *a, const struct kiln_samples *b);

/* The caller puts this first in a struct of its own. */
struct kiln_stopwatch {
    kiln_status (*time)(uint64_t *nanoseconds, struct kiln_stopwatch *self, size_t candidate,
                        kiln_error **error);
};

struct kiln_fastest {
    size_t winner;
    uint64_t default_nanoseconds, winner_nanoseconds; /* medians */
};

/*
 * Candidate 0 is the default, and wins unless it is beaten. Of candidates that cannot be told apart
 * the earliest wins, not the luckiest, so that another search has the same winner.
 */
kiln_status kiln_pick_fastest(struct kiln_fastest *out, struct kiln_stopwatch *stopwatch,
                              size_t count, kiln_tuning_level level, kiln_error **error);

#endif
