/* The tuner's choices, with a simulated timer. */
#include "runtime/tune/candidates.h"
#include "runtime/tune/timing.h"
#include "tests/support/seeded.h"

#include <criterion/criterion.h>

enum {
    SEARCHES = 1000
};

struct noisy_stopwatch {
    struct kiln_stopwatch stopwatch;
    const unsigned *costs;
    uint64_t state;
    unsigned spell; /* launches left of a slow spell */
};

/* Jitter of 10% each way, a stall in one launch of ten, and spells at half speed. */
static kiln_status time_noisily(uint64_t *nanoseconds, struct kiln_stopwatch *stopwatch,
                                size_t candidate, kiln_error **error)
{
    (void)error;
    struct noisy_stopwatch *noisy = (struct noisy_stopwatch *)stopwatch;
    *nanoseconds = (uint64_t)noisy->costs[candidate] * (900 + seeded_below(&noisy->state, 200));
    if (!seeded_below(&noisy->state, 10))
        *nanoseconds *= 2 + seeded_below(&noisy->state, 20);
    if (!noisy->spell && !seeded_below(&noisy->state, 200))
        noisy->spell = 10;
    if (noisy->spell) {
        noisy->spell--;
        *nanoseconds *= 2;
    }
    return KILN_OK;
}

/* How many of the searches that candidate wins. */
static unsigned wins(size_t candidate, const unsigned *costs, size_t count, kiln_tuning_level level)
{
    unsigned won = 0;
    for (uint64_t seed = 0; seed < SEARCHES; seed++) {
        struct noisy_stopwatch noisy = {{time_noisily}, costs, .state = seed << 32};
        struct kiln_fastest fastest;
        won += !kiln_pick_fastest(&fastest, &noisy.stopwatch, count, level, NULL) &&
               fastest.winner == candidate;
    }
    return won;
}

static void assert_stable(size_t candidate, const unsigned *costs, size_t count)
{
    for (kiln_tuning_level level = KILN_TUNING_RAPID; level <= KILN_TUNING_EXHAUSTIVE; level++) {
        const unsigned won = wins(candidate, costs, count, level);
        cr_expect_geq(won, level == KILN_TUNING_RAPID ? 980 : 995, "%u wins at level %d", won,
                      level);
    }
}

Test(tuning_timing, a_noisy_timer_gives_a_stable_winner)
{
    const unsigned costs[] = {100, 130, 95, 60, 90};
    assert_stable(3, costs, KILN_COUNT(costs));
}

Test(tuning_timing, of_equals_the_earliest_wins)
{
    const unsigned costs[] = {100, 150, 60, 60, 59, 60};
    assert_stable(2, costs, KILN_COUNT(costs));
}

Test(tuning_timing, noise_alone_does_not_displace_the_default)
{
    const unsigned costs[] = {100, 100, 99, 101, 100};
    assert_stable(0, costs, KILN_COUNT(costs));
    unsigned many[80];
    for (size_t i = 0; i < KILN_COUNT(many); i++)
        many[i] = 100;
    cr_assert_geq(wins(0, many, KILN_COUNT(many), KILN_TUNING_EXHAUSTIVE), 995);
}

static bool is_prefix(const struct kiln_sizes *part, const struct kiln_sizes *whole)
{
    return part->count <= whole->count &&
           (!part->count || !memcmp(part->items, whole->items, part->count * sizeof *part->items));
}

static void check_candidates(const struct kiln_profile *profile, const struct kiln_grid *grid)
{
    struct kiln_arena arena = {0};
    struct kiln_sizes below = {0}, sizes;
    for (kiln_tuning_level level = 0; level <= KILN_TUNING_EXHAUSTIVE; level++, below = sizes) {
        cr_assert(kiln_list_candidates(&sizes, profile, grid, level, &arena));
        cr_assert(is_prefix(&below, &sizes) && kiln_size_equal(*sizes.items, grid->local));
        cr_assert(level != KILN_TUNING_RAPID || sizes.count <= 5);
    }
    for (size_t i = 1; i < sizes.count; i++) {
        const size_t *local = sizes.items[i].at;
        bool valid = local[0] * local[1] * local[2] <= profile->max_items;
        for (size_t d = 0; d < 3; d++)
            valid =
                valid && local[d] <= profile->max_size.at[d] && !(grid->global.at[d] % local[d]);
        if (!valid)
            cr_assert_fail("%zux%zux%zu is not allowed", local[0], local[1], local[2]);
    }
    kiln_arena_release(&arena);
}

Test(tuning_timing, only_sizes_that_fit_are_tried)
{
    static const size_t limits[] = {1, 7, 64, 256, 1000, 4096};
    static const size_t extents[] = {1, 3, 16, 97, 480, 1024, 1080, 100000};
    uint64_t state = 9;
    for (unsigned round = 0; round < seeded_rounds(100); round++) {
        struct kiln_profile profile = {.on_cpu = round % 2};
        struct kiln_grid grid = {.local = {{0}}};
        profile.max_items = SEEDED_PICK(&state, limits);
        for (size_t d = 0; d < 3; d++) {
            profile.max_size.at[d] = SEEDED_PICK(&state, limits);
            grid.global.at[d] = SEEDED_PICK(&state, extents);
        }
        check_candidates(&profile, &grid);
    }
}
