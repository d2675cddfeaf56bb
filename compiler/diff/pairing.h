/* Finding which items of an old list have become which of a new one, in linear time. */
#ifndef KILN_COMPILER_DIFF_PAIRING_H
#define KILN_COMPILER_DIFF_PAIRING_H

#include "compiler/memory.h"

/* Whatever comes in twos is an array with these indexes. */
enum side {
    BEFORE,
    AFTER,
    SIDES
};

#define NO_PARTNER SIZE_MAX

struct pairing {
    size_t counts[SIDES];
    size_t *partners[SIDES];      /* an item's position in the other list, or NO_PARTNER */
    struct kiln_key *keys[SIDES]; /* for the caller to set before each round */
};

struct pairing pairing_start(size_t old_count, size_t new_count, struct kiln_arena *arena);

/* Among the items that have no partner, pairs those whose key occurs just once in each list. */
void pairing_round(struct pairing *pairing);

/* The positions of one item before and after. One of them may be NO_PARTNER. */
struct pair {
    size_t at[SIDES];
};

struct pairs {
    struct pair *items;
    size_t count;
};

/* The item of a pair in one of the two lists, or NULL. */
#define PAIRED(pair, side, list) \
    ((pair)->at[side] == NO_PARTNER ? NULL : &(list).items[(pair)->at[side]])

/* Every item once: the old ones in their order, and then those that are only new. */
struct pairs pairing_list(const struct pairing *pairing, struct kiln_arena *arena);

#endif
