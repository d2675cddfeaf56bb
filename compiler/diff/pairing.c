#include "compiler/diff/pairing.h"

/* The unpaired items that have one key. */
struct group {
    size_t counts[SIDES];
    size_t last[SIDES];
};

struct pairing pairing_start(size_t old_count, size_t new_count, struct kiln_arena *arena)
{
    struct pairing pairing = {.counts = {old_count, new_count}};
    for (enum side side = 0; side < SIDES; side++) {
        pairing.keys[side] = NEW(arena, struct kiln_key, pairing.counts[side]);
        pairing.partners[side] = NEW(arena, size_t, pairing.counts[side]);
        for (size_t i = 0; i < pairing.counts[side]; i++)
            pairing.partners[side][i] = NO_PARTNER;
    }
    return pairing;
}

void pairing_round(struct pairing *pairing)
{
    struct kiln_arena arena = {0};
    struct kiln_map by_key = {0};
    struct group *groups =
        NEW(&arena, struct group, pairing->counts[BEFORE] + pairing->counts[AFTER]);
    size_t used = 0;
    for (enum side side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < pairing->counts[side]; i++) {
            if (pairing->partners[side][i] != NO_PARTNER)
                continue;
            struct group *group = kiln_map_get(&by_key, pairing->keys[side][i]);
            if (!group)
                must_succeed(
                    kiln_map_put(&by_key, pairing->keys[side][i], group = &groups[used++]));
            group->counts[side]++;
            group->last[side] = i;
        }
    }
    for (const struct group *group = groups; group < groups + used; group++) {
        if (group->counts[BEFORE] == 1 && group->counts[AFTER] == 1) {
            pairing->partners[BEFORE][group->last[BEFORE]] = group->last[AFTER];
            pairing->partners[AFTER][group->last[AFTER]] = group->last[BEFORE];
        }
    }
    kiln_map_release(&by_key);
    kiln_arena_release(&arena);
}

struct pairs pairing_list(const struct pairing *pairing, struct kiln_arena *arena)
{
    struct pairs pairs = {0};
    for (size_t i = 0; i < pairing->counts[BEFORE]; i++)
        PUSH(arena, pairs, (struct pair){{i, pairing->partners[BEFORE][i]}});
    for (size_t i = 0; i < pairing->counts[AFTER]; i++)
        if (pairing->partners[AFTER][i] == NO_PARTNER)
            PUSH(arena, pairs, (struct pair){{NO_PARTNER, i}});
    return pairs;
}
