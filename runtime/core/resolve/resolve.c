#include "runtime/core/resolve/resolve.h"

#include "cache/bundle/remembered.h"
#include "cache/fail.h"
#include "runtime/core/drivers/traits.h"
#include "runtime/core/host.h"
#include "runtime/core/identity/built_with.h"
#include "runtime/core/local/lookup.h"
#include "runtime/core/local/store.h"
#include "runtime/core/resolve/family.h"
#include "runtime/core/resolve/miss.h"

/* Each bundle has two places for a binary. */
static const enum kiln_section sections[] = {KILN_BINARIES, KILN_SPARES};

struct search {
    struct kiln_lookup_result *result;
    const struct kiln_resolver *resolver;
    const struct kiln_lookup *lookup;
    struct kiln_arena *arena;
};

/* The places that follow the named bundles. */
enum {
    PLACE_MACHINE,
    PLACE_LOCAL,
    LATER_PLACES
};

static size_t bundle_count(const struct kiln_resolver *resolver)
{
    return resolver->bundle_count + LATER_PLACES;
}

/* The bundles in the order of search. NULL if there is none at this position, or not yet. */
static const struct kiln_bundle *bundle_at(const struct kiln_resolver *resolver,
                                           const struct kiln_hit *hit, size_t position)
{
    if (position < resolver->bundle_count)
        return resolver->bundles[position];
    return position == resolver->bundle_count + PLACE_MACHINE ? hit->machine : hit->cached;
}

static struct kiln_arena *kept_arena(const struct search *search)
{
    return search->lookup->keep ? search->lookup->keep : search->arena;
}

static void pass_over(const struct search *search, struct kiln_hit *hit, const char *changed,
                      bool for_machine)
{
    if (!changed || hit->changed)
        return;
    hit->changed = kiln_arena_format(kept_arena(search), "%s", changed);
    hit->changed_for_machine = for_machine;
}

/*
 * The later places have a small bundle for each entry, which is read when its turn comes. Once a
 * place has given one, what an earlier release left there is of no interest.
 */
static kiln_status fetch_place(const struct search *search, struct kiln_hit *hit, size_t position,
                               struct kiln_key key, kiln_error **error)
{
    const struct kiln_resolver *resolver = search->resolver;
    const bool of_machine = position == resolver->bundle_count + PLACE_MACHINE;
    const char *changed = NULL;
    kiln_status status = KILN_OK;
    if (of_machine && resolver->machine && !hit->machine) {
        status = kiln_host.read_machine(&hit->machine, &changed, key, hit->device,
                                        kept_arena(search), error);
    } else if (position == resolver->bundle_count + PLACE_LOCAL && resolver->local.folder &&
               !hit->cached) {
        status = kiln_local_find(&hit->cached, &changed, &resolver->local, hit->device, key,
                                 !search->lookup->peek, kept_arena(search), error);
    }
    pass_over(search, hit, changed, of_machine);
    return status;
}

/* KILN_ERROR_NOT_FOUND if there is none, or if it was built with other files of the driver. */
static kiln_status check_entry(const struct search *search, struct kiln_hit *hit,
                               const struct kiln_bundle *bundle, struct kiln_key key, bool needed,
                               kiln_error **error)
{
    const char *changed;
    const kiln_status status =
        kiln_built_with_check(&changed, bundle, key, hit->device, search->arena, error);
    /* A binary is no use without its entry, which has what the binary lost. */
    if (status == KILN_ERROR_NOT_FOUND && needed)
        return KILN_FAIL(error, KILN_ERROR_FORMAT, "%s is damaged: a binary lacks its entry",
                         bundle->path);
    pass_over(search, hit, changed, bundle == hit->machine);
    return changed ? KILN_ERROR_NOT_FOUND : status;
}

/* One bundle, and the entry to look for in it. */
struct place {
    size_t position;
    struct kiln_key key;
};

/* Families come after every place that may have a build for the very device. */
static size_t own_place_count(const struct kiln_resolver *resolver)
{
    return KILN_OWN_TARGETS * bundle_count(resolver);
}

static size_t place_count(const struct kiln_resolver *resolver)
{
    return own_place_count(resolver) +
           (KILN_DEVICE_TARGETS - KILN_OWN_TARGETS) * resolver->bundle_count;
}

static kiln_status place_at(struct place *out, const struct search *search,
                            const struct kiln_hit *hit, size_t index)
{
    const struct kiln_resolver *resolver = search->resolver;
    const bool own = index < own_place_count(resolver);
    const size_t width = own ? bundle_count(resolver) : resolver->bundle_count;
    if (!own)
        index -= own_place_count(resolver);
    struct kiln_key target;
    const kiln_status status =
        kiln_target_key_at(&target, hit->device,
                           (own ? 0 : KILN_OWN_TARGETS) + (unsigned)(index / width), search->arena);
    *out = (struct place){index % width, kiln_entry_key(search->lookup->variant, target)};
    return status;
}

static kiln_status read_binary(struct kiln_bytes *out, const struct search *search,
                               const struct kiln_bundle *bundle, enum kiln_section section,
                               struct kiln_key key, kiln_error **error)
{
    if (!search->lookup->unread)
        return kiln_bundle_get(out, bundle, section, key, search->arena, error);
    struct kiln_blob row = {0};
    const kiln_status status = kiln_bundle_find(&row, bundle, section, key, error);
    *out = (struct kiln_bytes){NULL, row.size};
    return status;
}

/* Changes the hit's binary only if the next place has a sound one. */
static kiln_status read_next_place(const struct search *search, struct kiln_hit *hit,
                                   kiln_error **error)
{
    const size_t index = hit->tried / KILN_COUNT(sections);
    const enum kiln_section section = sections[hit->tried++ % KILN_COUNT(sections)];
    struct place place;
    kiln_status status = place_at(&place, search, hit, index);
    if (status == KILN_OK && section == sections[0])
        status = fetch_place(search, hit, place.position, place.key, error);
    const struct kiln_bundle *bundle = bundle_at(search->resolver, hit, place.position);
    if (status != KILN_OK || !bundle)
        return status == KILN_OK ? KILN_ERROR_NOT_FOUND : status;

    struct kiln_bytes binary;
    status = read_binary(&binary, search, bundle, section, place.key, error);
    if (status == KILN_OK)
        status = binary.size ? check_entry(search, hit, bundle, place.key, true, error)
                             : KILN_ERROR_NOT_FOUND;
    if (status == KILN_OK) {
        hit->bundle = bundle;
        hit->entry_key = place.key;
        hit->binary = binary;
    }
    return status;
}

static void set_miss(struct kiln_lookup_result *result, kiln_reason reason, const char *detail)
{
    result->reason = reason;
    result->detail = detail;
}

/* Moves one device on to its next sound binary. KILN_ERROR_NOT_FOUND when there are no more. */
static kiln_status next_binary(const struct search *search, struct kiln_hit *hit)
{
    while (hit->tried < KILN_COUNT(sections) * place_count(search->resolver)) {
        kiln_error *error = NULL;
        const kiln_status status = read_next_place(search, hit, &error);
        if (status != KILN_OK && status != KILN_ERROR_NOT_FOUND && !search->result->reason)
            set_miss(search->result, KILN_REASON_DAMAGED,
                     kiln_arena_format(search->arena, "%s", kiln_error_message(error)));
        kiln_error_free(error);
        if (status == KILN_OK || status == KILN_ERROR_MEMORY)
            return status;
    }
    return KILN_ERROR_NOT_FOUND;
}

/* With no source to build, to pass a binary over is to fail. */
static bool has_no_fallback(const struct kiln_resolver *resolver, const struct kiln_hit *hit)
{
    return resolver->flags & KILN_FLAG_STRICT || kiln_bundle_remembers(hit->bundle, KILN_NO_SOURCE);
}

/* The last binaries that were passed over for a crash. */
struct crashed {
    struct kiln_key bytes; /* which may come again from another place */
    bool replaceable;      /* they are a bundle's, and no better than what a source build gives */
};

/* Runs the test under a mark, unless that says that these binaries have crashed the driver. */
static bool test_binaries(const char **refusal, struct crashed *crashed,
                          const struct search *search)
{
    const struct kiln_lookup *lookup = search->lookup;
    struct kiln_hit *first = lookup->hits.items;
    const struct kiln_resolver *resolver = search->resolver;
    const char *cache = resolver->local.folder;
    const bool is_cached = first->bundle == first->cached;
    struct kiln_key bytes = first->device->key;
    struct kiln_mark mark = {0};
    bool allowed = true;
    if (cache) {
        KILN_EACH (const struct kiln_hit, hit, lookup->hits)
            bytes = kiln_key_of_pair(KILN_KEY_MARK, kiln_key_of_bytes(hit->binary), bytes);
        /* The cache's goes by its entry: each new build may give other bytes, and crash anew. */
        first->mark = is_cached ? first->entry_key : bytes;
        const bool eager = has_no_fallback(resolver, first);
        allowed =
            !kiln_key_equal(bytes, crashed->bytes) &&
            (lookup->peek ? kiln_mark_begin(&mark, cache, KILN_MARK_PEEK, first->mark, eager)
                          : kiln_store_mark(&mark, resolver, first->device, first->mark, eager));
    }
    first->marked = mark.path != NULL;
    lookup->test->thorough = mark.earlier != 0;
    KILN_EACH (struct kiln_hit, hit, lookup->hits)
        hit->resolver = resolver;
    const bool ran =
        !allowed || lookup->test->run(refusal, lookup->test, lookup->hits, search->arena);
    kiln_mark_end(&mark);
    if (!allowed) {
        struct kiln_entry entry;
        crashed->bytes = bytes;
        crashed->replaceable = mark.postponed && !is_cached &&
                               kiln_hit_entry(&entry, first, search->arena) == KILN_OK &&
                               entry.state == KILN_ENTRY_PLAIN;
        *refusal = "the binary's last load never ended: the driver crashed, or it was killed";
    }
    /* Nothing is lost while the cache has one that is as good, so a retry could only do harm. */
    if (!*refusal && is_cached && crashed->replaceable)
        kiln_mark_rewind(cache, crashed->bytes);
    if (*refusal)
        set_miss(search->result, allowed ? KILN_REASON_REJECTED : KILN_REASON_CRASHED, *refusal);
    return ran;
}

/* Tries binaries until the driver takes a set. KILN_ERROR_NOT_FOUND if it takes none. */
static kiln_status find_binaries(const struct search *search)
{
    const struct kiln_lookup *lookup = search->lookup;
    struct crashed crashed = {0};
    for (;;) {
        bool moved = false, complete = true;
        KILN_EACH (struct kiln_hit, hit, lookup->hits) {
            const kiln_status status = next_binary(search, hit);
            if (status == KILN_ERROR_MEMORY)
                return status;
            moved |= status == KILN_OK;
            complete &= hit->binary.size != 0;
        }
        if (!moved || !complete)
            return KILN_ERROR_NOT_FOUND;
        const char *refusal = NULL;
        if (lookup->test && !test_binaries(&refusal, &crashed, search))
            return KILN_ERROR_MEMORY;
        if (!refusal)
            return KILN_OK;
    }
}

/* The code that the build is known to fail with on one device, or CL_SUCCESS. */
static cl_int stored_failure(const struct search *search, struct kiln_hit *hit)
{
    for (size_t i = 0; !hit->binary.size && i < own_place_count(search->resolver); i++) {
        struct place place;
        struct kiln_entry entry;
        if (place_at(&place, search, hit, i) != KILN_OK ||
            !(hit->bundle = bundle_at(search->resolver, hit, place.position)) ||
            check_entry(search, hit, hit->bundle, place.key, false, NULL) != KILN_OK ||
            kiln_bundle_get_entry(&entry, hit->bundle, place.key, search->arena, NULL) != KILN_OK ||
            !entry.failure)
            continue;
        hit->entry_key = place.key;
        return -(cl_int)(entry.failure & INT32_MAX);
    }
    return CL_SUCCESS;
}

/* What a driver does when only some devices fail is its own affair. */
static cl_int common_failure(const struct search *search)
{
    const struct kiln_hits hits = search->lookup->hits;
    const cl_int code = stored_failure(search, &hits.items[0]);
    for (size_t i = 1; code && i < hits.count; i++)
        if (stored_failure(search, &hits.items[i]) != code)
            return CL_SUCCESS;
    return code;
}

static void explain_absence(const struct search *search)
{
    const struct kiln_lookup *lookup = search->lookup;
    struct kiln_lookup_result *result = search->result;
    const struct kiln_hit *hit = lookup->hits.items;
    while (hit->binary.size)
        hit++;
    result->reason = kiln_explain_miss(&result->detail, search->resolver, hit->device,
                                       lookup->variant, lookup->program_name, search->arena);
    if (hit->changed)
        set_miss(result, KILN_REASON_OTHER_TARGET,
                 kiln_arena_format(search->arena, KILN_OTHER_DRIVER_FILE, hit->changed));
    if (kiln_host.explain_more)
        kiln_host.explain_more(result, search->resolver, lookup, hit, search->arena);
    if (hit->cached && result->detail)
        result->detail = kiln_arena_format(
            search->arena,
            "%s; the local cache has its source only: run `kiln cache finish`, or a warm-up",
            result->detail);
}

static kiln_status search_places(const struct search *search)
{
    const struct kiln_lookup *lookup = search->lookup;
    struct kiln_lookup_result *result = search->result;
    KILN_EACH (struct kiln_hit, hit, lookup->hits) {
        hit->entry_key = kiln_entry_key(lookup->variant, hit->device->key);
        hit->binary = (struct kiln_bytes){0};
    }
    if (lookup->refusal)
        set_miss(result, KILN_REASON_REJECTED, lookup->refusal);
    const kiln_status status = find_binaries(search);
    if (status != KILN_ERROR_NOT_FOUND || result->reason)
        return status;
    if ((result->failure = common_failure(search)))
        return KILN_OK;
    explain_absence(search);
    return status;
}

static const char *why_unkeyable(const struct kiln_lookup *lookup)
{
    const char *why = lookup->unkeyable;
    for (size_t i = 0; !why && i < lookup->hits.count; i++)
        why = lookup->hits.items[i].device->doubt;
    for (size_t i = 0; !why && lookup->wanted && i < lookup->hits.count; i++)
        why = kiln_binary_shortfall(&lookup->hits.items[i].device->target, &lookup->wanted->unit);
    return why;
}

kiln_status kiln_resolve(struct kiln_lookup_result *out, const struct kiln_resolver *resolver,
                         const struct kiln_lookup *lookup, struct kiln_arena *arena)
{
    *out = (struct kiln_lookup_result){.origin = KILN_ORIGIN_SOURCE};
    const struct search search = {out, resolver, lookup, arena};
    KILN_EACH (struct kiln_hit, hit, lookup->hits) {
        const struct kiln_device *now = kiln_device_now(hit->device, kept_arena(&search));
        if (!now)
            return KILN_ERROR_MEMORY;
        if (now != hit->device)
            *hit = (struct kiln_hit){.device = now};
    }
    kiln_status status = KILN_ERROR_NOT_FOUND;
    const char *unkeyable = why_unkeyable(lookup);
    if (unkeyable)
        set_miss(out, KILN_REASON_UNKEYABLE, unkeyable);
    else if (resolver->flags & KILN_FLAG_DISABLE)
        set_miss(out, KILN_REASON_DISABLED, "binaries are turned off");
    else
        status = search_places(&search);

    if (status != KILN_OK) {
        out->forbidden = resolver->flags & KILN_FLAG_STRICT;
        return status == KILN_ERROR_MEMORY || !out->detail ? KILN_ERROR_MEMORY : KILN_OK;
    }
    *out = (struct kiln_lookup_result){KILN_ORIGIN_BUNDLE, .detail = "", .failure = out->failure};
    KILN_EACH (const struct kiln_hit, hit, lookup->hits)
        if (hit->bundle == hit->cached)
            out->origin = KILN_ORIGIN_CACHE;
    return KILN_OK;
}

kiln_status kiln_hit_entry(struct kiln_entry *out, const struct kiln_hit *hit,
                           struct kiln_arena *arena)
{
    return kiln_bundle_get_entry(out, hit->bundle, hit->entry_key, arena, NULL);
}
