#include "runtime/layer/distinct.h"

/* Absent if there are no values, or all are zero. */
static struct kiln_key refine(struct kiln_key key, const struct kiln_range *range, uint64_t more)
{
    const uint64_t numbers[] = {range->dimensions, range->values[0], range->values[1],
                                range->values[2], more};
    const struct kiln_bytes bytes = {(const uint8_t *)numbers, sizeof numbers};
    return kiln_key_of_pair(KILN_KEY_LOCAL, key, kiln_key_of_bytes(bytes));
}

/* The count of a key's refinements. A new key adds to `*siblings`; NULL if that is at `most`. */
static size_t *enter(struct kiln_distinct *distinct, struct kiln_key key, size_t *siblings,
                     size_t most)
{
    size_t *count = kiln_map_get(&distinct->seen, key);
    if (count || !siblings || *siblings >= most)
        return count;
    count = kiln_arena_array(&distinct->arena, 1, sizeof *count);
    if (!count || !kiln_map_put(&distinct->seen, key, count))
        return NULL;
    ++*siblings;
    return count;
}

enum kiln_novelty kiln_distinct_add(struct kiln_distinct *distinct, struct kiln_key variant,
                                    const struct kiln_launch *launch)
{
    const uint64_t *at = launch->offset.values;
    const bool shifted = at[0] || at[1] || at[2];
    const struct kiln_key kernel =
        kiln_key_of_pair(KILN_KEY_LOCAL, variant, kiln_key_of_text(launch->kernel));
    const struct kiln_key shape = refine(kernel, &launch->local, shifted);
    struct kiln_key whole = refine(shape, &launch->global, 0);
    if (shifted)
        whole = refine(whole, &launch->offset, 0);
    if (kiln_map_get(&distinct->seen, whole))
        return KILN_LAUNCH_KNOWN;

    size_t kernels = 0;
    size_t *shapes = enter(distinct, kernel, &kernels, 1);
    size_t *sizes = enter(distinct, shape, shapes, KILN_MAX_RECORDED_SHAPES);
    return enter(distinct, whole, sizes, KILN_MAX_RECORDED_SIZES) ? KILN_LAUNCH_NEW
                                                                  : KILN_LAUNCH_EXCESS;
}

void kiln_distinct_release(struct kiln_distinct *distinct)
{
    kiln_map_release(&distinct->seen);
    kiln_arena_release(&distinct->arena);
}
