/* A hash table from keys to pointers. It owns neither, and never removes. */
#ifndef KILN_CACHE_MAP_H
#define KILN_CACHE_MAP_H

#include "cache/unit/key.h"

/* Starts zeroed. */
struct kiln_map {
    struct kiln_map_slot *slots;
    size_t capacity;
    size_t count;
};

/* NULL if the key is absent. */
void *kiln_map_get(const struct kiln_map *map, struct kiln_key key);

/* Adds or replaces a value, which is not NULL. Returns false when memory runs out. */
bool kiln_map_put(struct kiln_map *map, struct kiln_key key, void *value);

void kiln_map_release(struct kiln_map *map);

#endif
