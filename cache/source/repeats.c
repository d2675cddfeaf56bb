#include "cache/source/repeats.h"

#include "cache/limits.h"
#include "cache/source/condition.h"

enum {
    FREE_BYTES = 2 << 20, /* of repeats, that any program may have */
    FREE_TIMES = 32,      /* the size of its headers, likewise */
    MOST_IN_A_ROW = 4,    /* copies of a header that may all be reached in one build */
    MOST_COPIES = 32
};

/* Of one header, in arms that may be reached. */
struct copies {
    const struct kiln_branch *last; /* the arm of the newest, or NULL */
    unsigned count, in_a_row;
};

/* Whether the current line is in a later arm of a conditional that holds `arm`. */
static bool is_alternative_to(const struct kiln_branch *arm)
{
    while (arm->closed && arm->parent->closed)
        arm = arm->parent;
    if (!arm->closed)
        return false;
    while (arm->next)
        arm = arm->next;
    return !arm->closed;
}

static enum kiln_repeat judge(struct copies *copies, struct kiln_branches *branches,
                              const struct kiln_header *header)
{
    const enum kiln_truth live = branches->current->live[KILN_VIEW_PRESUMED];
    const char *guard = kiln_header_guard(header);
    if (live == KILN_NO)
        return KILN_REPEAT_UNREACHED;
    if (guard && kiln_condition_defined(branches, guard, KILN_VIEW_PRESUMED) == KILN_YES)
        return KILN_REPEAT_GUARDED;

    /* The driver's macros decide. Most such conditions hold together, or not at all. */
    if (copies->last && is_alternative_to(copies->last))
        copies->in_a_row = 0;
    if (live == KILN_YES || (copies->in_a_row < MOST_IN_A_ROW && copies->count < MOST_COPIES))
        return KILN_REPEAT_NEEDED;
    return guard                           ? KILN_REPEAT_GUARDED
           : branches->current->asks_again ? KILN_REPEAT_UNREACHED
                                           : KILN_REPEAT_NEEDED;
}

enum kiln_repeat kiln_repeats_judge(struct kiln_repeats *repeats, struct kiln_branches *branches,
                                    const struct kiln_header *header)
{
    const struct kiln_key key =
        kiln_key_of_bytes((struct kiln_bytes){(const uint8_t *)&header, sizeof header});
    struct copies *copies = kiln_map_get(&repeats->copies, key);
    if (copies) {
        const enum kiln_repeat repeat =
            repeats->sparing ? judge(copies, branches, header) : KILN_REPEAT_NEEDED;
        if (repeat != KILN_REPEAT_NEEDED)
            return repeat;
        repeats->repeated_bytes += header->size;
        repeats->repeated_count++;
    } else {
        copies = kiln_arena_array(branches->arena, 1, sizeof *copies);
        branches->failed |= !copies || !kiln_map_put(&repeats->copies, key, copies);
        repeats->first_bytes += header->size;
    }
    if (copies && branches->current->live[KILN_VIEW_PRESUMED] != KILN_NO)
        *copies = (struct copies){branches->current, copies->count + 1, copies->in_a_row + 1};
    return KILN_REPEAT_NEEDED;
}

bool kiln_repeats_are_too_many(const struct kiln_repeats *repeats)
{
    const size_t bytes = repeats->repeated_bytes;
    return !repeats->sparing &&
           ((bytes > FREE_BYTES && bytes / FREE_TIMES > repeats->first_bytes) ||
            repeats->repeated_count > KILN_MAX_INCLUDES / 8);
}
