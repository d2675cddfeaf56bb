#include "runtime/layer/learn/shapes.h"

struct kiln_launch kiln_shape_of(const struct kiln_launch *launch, const struct kiln_traits *traits)
{
    const uint64_t *offset = launch->offset.values;
    struct kiln_launch shape = {launch->kernel, launch->global, .local = launch->local};
    if (offset[0] | offset[1] | offset[2])
        shape.offset = (struct kiln_range){1, {1}};
    /* With no local size the driver derives one, so all of the global size counts. */
    for (uint32_t i = 0; shape.local.dimensions && i < shape.global.dimensions; i++)
        shape.global.values[i] = shape.global.values[i] < traits->large_grid ? 1 : 2;
    return shape;
}

bool kiln_shape_is_baked(const struct kiln_launch *launch, struct kiln_launches baked,
                         const struct kiln_traits *traits)
{
    const struct kiln_launch wanted = kiln_shape_of(launch, traits);
    KILN_EACH (const struct kiln_launch, item, baked) {
        if (strcmp(item->kernel, launch->kernel))
            continue;
        struct kiln_launch other = *item;
        if (!launch->local.dimensions)
            other.local = launch->local;
        other = kiln_shape_of(&other, traits);
        if (kiln_range_equal(&other.global, &wanted.global) &&
            kiln_range_equal(&other.local, &wanted.local) &&
            kiln_range_equal(&other.offset, &wanted.offset))
            return true;
    }
    return false;
}

bool kiln_shape_add(struct kiln_distinct *known, struct kiln_key owner,
                    const struct kiln_launch *launch, const struct kiln_traits *traits)
{
    const struct kiln_launch shape = kiln_shape_of(launch, traits);
    return kiln_distinct_add(known, owner, &shape) == KILN_LAUNCH_NEW;
}
