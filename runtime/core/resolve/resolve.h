/*
 * The one place that decides between a hit and a miss. libkiln, the layer and `kiln explain` all
 * call it, and differ only in how they try a binary.
 */
#ifndef KILN_RUNTIME_CORE_RESOLVE_RESOLVE_H
#define KILN_RUNTIME_CORE_RESOLVE_RESOLVE_H

#include "runtime/core/resolve/resolver.h"

/* One device's binary. Starts zeroed but for `device`; resolving again goes on to the next one. */
struct kiln_hit {
    const struct kiln_device *device; /* resolving brings its variables up to date */
    struct kiln_key entry_key; /* the device's own, or on a hit that of the entry that was found */
    const struct kiln_bundle *bundle;
    struct kiln_bytes binary;          /* in the arena of the call that found it */
    const struct kiln_bundle *cached;  /* the local cache's entry, once it has been read */
    const struct kiln_bundle *machine; /* the same for the machine's */
    const char *changed;      /* a file of the driver for which an entry was passed over, or NULL */
    bool changed_for_machine; /* that entry was the machine's */
    struct kiln_key mark;     /* on a hit, for later work of the driver's on these binaries */
    bool marked;              /* that mark was written, so the cache could be changed just then */
    const struct kiln_resolver *resolver; /* whose search put the binary to the driver */
    size_t tried;                         /* how many places have been looked in */
};

struct kiln_hits {
    struct kiln_hit *items;
    size_t count;
};

/* Puts one binary for each device to the driver. The first member of the caller's own struct. */
struct kiln_binary_test {
    /* Leaves `*refusal` NULL if the driver takes them. Returns false when memory runs out. */
    bool (*run)(const char **refusal, struct kiln_binary_test *self, struct kiln_hits hits,
                struct kiln_arena *arena);
    bool thorough; /* resolving sets it for binaries that may have crashed at any kernel */
};

struct kiln_lookup {
    struct kiln_key variant;
    const char *unkeyable;         /* why `variant` must not be used, or NULL */
    const char *program_name;      /* or "" */
    struct kiln_hits hits;         /* one for each device to build for */
    struct kiln_binary_test *test; /* NULL: any binary that is sound will do */
    const char *refusal;           /* why the caller gave up the binary that it had last, or NULL */
    bool peek;                     /* it does not count as a use of the local cache */
    bool unread;                   /* with no test: a hit's binary has a size, but no bytes */
    const struct kiln_wanted *wanted; /* NULL: a miss does not name the nearest variant */
    struct kiln_arena *keep;          /* for what a hit points to; NULL: the call's arena */
};

struct kiln_lookup_result {
    kiln_origin origin; /* KILN_ORIGIN_SOURCE for a miss */
    kiln_reason reason;
    const char *detail; /* "" for a hit */
    bool forbidden;     /* a miss that strict mode does not allow to be built */
    cl_int failure;     /* a hit on a build that fails with this code; its entry has the log */
};

/*
 * Searches the named bundles, then the machine's builds, then the local cache, for the device's own
 * target; then all of them for the key that earlier releases gave it; then the named bundles for
 * each of its families. Fails only with KILN_ERROR_MEMORY, and
 * sets no error.
 */
kiln_status kiln_resolve(struct kiln_lookup_result *out, const struct kiln_resolver *resolver,
                         const struct kiln_lookup *lookup, struct kiln_arena *arena);

/* What the source build knew. Resolving has checked it, but leaves it to be decoded on demand. */
kiln_status kiln_hit_entry(struct kiln_entry *out, const struct kiln_hit *hit,
                           struct kiln_arena *arena);

#endif
