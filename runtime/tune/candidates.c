#include "runtime/tune/candidates.h"

enum {
    MOST_ITEMS = 4096 /* in any work-group that is tried */
};

/* A work-group to aim for: at most this wide, then as tall and as deep as its items allow. */
struct aim {
    size_t width, items;
};

/* A CPU wants long rows to vectorise and stream; a GPU, a few warps in rows of at least one. */
static const struct aim cpu_aims[] = {{4096, 4096}, {256, 256}, {32, 512}, {8, 64}};
static const struct aim gpu_aims[] = {{256, 256}, {32, 256}, {64, 512}, {16, 128}};

struct listing {
    struct kiln_sizes *sizes;
    const struct kiln_profile *profile;
    struct kiln_size global;
    struct kiln_arena *arena;
};

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* The largest size up to `limit` that the device takes, and that divides the global size. */
static size_t fit(const struct listing *listing, size_t dimension, size_t limit)
{
    size_t size = least(limit, listing->profile->max_size.at[dimension]);
    while (size > 1 && listing->global.at[dimension] % size)
        size--;
    return size ? size : 1;
}

static bool add(const struct listing *listing, struct kiln_size local)
{
    struct kiln_sizes *sizes = listing->sizes;
    KILN_EACH (const struct kiln_size, listed, *sizes)
        if (kiln_size_equal(*listed, local))
            return true;
    sizes->items = kiln_arena_grow(listing->arena, sizes->items, sizes->count, sizeof local);
    if (sizes->items)
        sizes->items[sizes->count++] = local;
    return sizes->items != NULL;
}

static bool add_aim(const struct listing *listing, struct aim aim)
{
    const size_t items = least(aim.items, listing->profile->max_items);
    const size_t x = fit(listing, 0, least(aim.width, items)), y = fit(listing, 1, items / x);
    return add(listing, (struct kiln_size){{x, y, fit(listing, 2, items / x / y)}});
}

static bool add_rapid(const struct listing *listing)
{
    const struct aim *aims = listing->profile->on_cpu ? cpu_aims : gpu_aims;
    const size_t count = listing->profile->on_cpu ? KILN_COUNT(cpu_aims) : KILN_COUNT(gpu_aims);
    bool added = true;
    for (size_t i = 0; added && i < count; i++)
        added = add_aim(listing, aims[i]);
    return added;
}

static bool add_normal(const struct listing *listing)
{
    bool added = true;
    for (size_t items = 1024; items >= 64; items /= 4)
        for (size_t width = items; added && width >= 4; width /= 2)
            added = add_aim(listing, (struct aim){width, items});
    return added;
}

static bool add_exhaustive(const struct listing *listing)
{
    bool added = true;
    for (size_t x = MOST_ITEMS; x; x /= 2) {
        for (size_t y = 1; x * y <= MOST_ITEMS; y *= 2) {
            for (size_t z = 1; added && x * y * z <= MOST_ITEMS; z *= 2) {
                const struct kiln_size local = {
                    {fit(listing, 0, x), fit(listing, 1, y), fit(listing, 2, z)}};
                added = !kiln_profile_accepts(listing->profile, local) || add(listing, local);
            }
        }
    }
    return added;
}

bool kiln_list_candidates(struct kiln_sizes *out, const struct kiln_profile *profile,
                          const struct kiln_grid *grid, kiln_tuning_level level,
                          struct kiln_arena *arena)
{
    *out = (struct kiln_sizes){0};
    const struct listing listing = {out, profile, grid->global, arena};
    if (!kiln_profile_is_tunable(profile))
        level = KILN_TUNING_NONE;
    return add(&listing, grid->local) && (level < KILN_TUNING_RAPID || add_rapid(&listing)) &&
           (level < KILN_TUNING_NORMAL || add_normal(&listing)) &&
           (level < KILN_TUNING_EXHAUSTIVE || add_exhaustive(&listing));
}
