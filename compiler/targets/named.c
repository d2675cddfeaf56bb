#include "compiler/targets/named.h"

#include "cache/fail.h"
#include "compiler/interrupt.h"
#include "compiler/print.h"
#include "compiler/worker/devices.h"

#include <ctype.h>
#include <fnmatch.h>

/* Each kind is asked once, and only if a pattern needs it. */
struct search {
    struct pool *pool;
    struct kiln_texts extensions;
    struct kiln_arena *arena;
    struct offer offers[TARGET_KIND_COUNT];
};

static struct reply ask(struct pool *pool, const char *name, struct kiln_texts extensions,
                        struct kiln_arena *arena)
{
    struct task task = {
        .request = {.kind = REQUEST_TARGETS, .family = name, .extensions = extensions},
        .arena = *arena};
    pool_run(pool, &task);
    *arena = task.arena;
    return task.reply;
}

struct offer targets_list(const struct target_kind *kind, struct pool *pool,
                          struct kiln_arena *arena)
{
    static const char *const all_at_once[] = {"", NULL};
    if (kind->known)
        return (struct offer){kind->known(arena), ""};
    struct offer offer = {.problem = ""};
    for (const char *const *name = kind->names ? kind->names : all_at_once; *name; name++) {
        const struct reply reply =
            ask(pool, FORMAT(arena, "%s:%s", kind->prefix, *name), (struct kiln_texts){0}, arena);
        if (*reply.problem)
            return (struct offer){.problem = reply.problem};
        KILN_EACH (const struct device, target, reply.devices)
            PUSH(arena, offer.targets, *target);
    }
    return offer;
}

const char *target_describe(struct device *target, struct pool *pool, struct kiln_arena *arena)
{
    if (target->target.platform_name)
        return NULL;
    const struct reply reply = ask(pool, target->target.device_name, (struct kiln_texts){0}, arena);
    if (*reply.problem)
        return reply.problem;
    *target = reply.devices.items[0];
    return NULL;
}

const char *targets_lack(const struct target_kind *kind, const struct offer *offer,
                         struct kiln_arena *arena)
{
    if (kind->why_not && *offer->problem)
        return offer->problem;
    return FORMAT(arena, "%s%sit needs %s (`apt install %s`)", offer->problem,
                  *offer->problem ? "; " : "", kind->needs, kind->package);
}

/* Such as AMD's features and Mali's core counts, which a plain `*` should not multiply. */
static bool is_too_detailed(const char *name, const char *pattern)
{
    const char *detail = target_kind_of(name)->detail, *colon = strchr(pattern, ':');
    return detail && strstr(strchr(name, ':') + 1, detail) &&
           !strstr(colon ? colon + 1 : pattern, detail);
}

bool target_name_fits(const char *name, const char *pattern)
{
    return !fnmatch(pattern, name, 0) && !is_too_detailed(name, pattern);
}

static struct offer *offer_of(struct search *search, size_t kind)
{
    struct offer *offer = &search->offers[kind];
    if (!offer->problem)
        *offer = targets_list(target_kinds[kind], search->pool, search->arena);
    return offer;
}

bool target_kind_fits(const struct target_kind *kind, const char *pattern, struct kiln_arena *arena)
{
    return !fnmatch(must(kiln_arena_text(arena, pattern, strcspn(pattern, ":"))), kind->prefix, 0);
}

static struct kiln_texts names_of(const struct offer *offer, const char *pattern,
                                  struct kiln_arena *arena)
{
    struct kiln_texts names = {0};
    KILN_EACH (const struct device, target, offer->targets)
        if (!is_too_detailed(target->target.device_name, pattern))
            texts_add(&names, target->target.device_name, arena);
    return names;
}

/* For a name with no known prefix: a mistyped one, or none. */
static kiln_status fail_without_kind(struct search *search, const char *pattern, kiln_error **error)
{
    struct kiln_arena *arena = search->arena;
    struct kiln_texts names = {0}, prefixes = {0};
    const char *meant = pattern, *rest = pattern + strcspn(pattern, ":");
    PUSH(arena, names, TARGET_HERE);
    for (size_t i = 0; i < TARGET_KIND_COUNT; i++) {
        PUSH(arena, prefixes, FORMAT(arena, "%s:", target_kinds[i]->prefix));
        PUSH(arena, names, FORMAT(arena, "%s%s", target_kinds[i]->prefix, *rest ? rest : ":*"));
        if (!strcmp(pattern, target_kinds[i]->prefix))
            meant = names.items[names.count - 1];
    }
    for (size_t i = 0; !*rest && meant == pattern && i < TARGET_KIND_COUNT; i++) {
        KILN_EACH (const struct device, target, offer_of(search, i)->targets) {
            if (strcmp(strchr(target->target.device_name, ':') + 1, pattern))
                continue;
            meant = target->target.device_name;
            PUSH(arena, names, meant);
        }
    }
    return KILN_FAIL(
        error, KILN_ERROR_NOT_FOUND,
        "no target matches \"%s\"%s: a name starts with one of %s (see `kiln targets`)", pattern,
        suggestion(meant, names.items, names.count).text, texts_join(&prefixes, " ", arena));
}

static kiln_status fail_pattern(struct search *search, const char *pattern, kiln_error **error)
{
    if (interrupted())
        return KILN_FAIL(error, KILN_ERROR_IO, "interrupted");
    const struct target_kind *kind = target_kind_of(pattern);
    if (!kind)
        return fail_without_kind(search, pattern, error);
    size_t position = 0;
    while (target_kinds[position] != kind)
        position++;
    const struct offer *offer = offer_of(search, position);
    if (!offer->targets.count)
        return KILN_FAIL(error, KILN_ERROR_NOT_FOUND, "cannot build for %s: %s", pattern,
                         targets_lack(kind, offer, search->arena));
    const struct kiln_texts names = names_of(offer, pattern, search->arena);
    /* With every core count there would be hundreds. */
    const struct kiln_texts listed = kind->known ? names_of(offer, "", search->arena) : names;
    return KILN_FAIL(error, KILN_ERROR_NOT_FOUND,
                     "no target matches \"%s\"%s: %s; this machine has\n  %s", pattern,
                     suggestion(pattern, names.items, names.count).text, kind->limit,
                     texts_join(&listed, " ", search->arena));
}

/* A compiler that is no driver has to be asked for each extension, and that takes a compile. */
static const char *probe_extensions(struct device *target, const struct search *search)
{
    const char *name = target->target.device_name;
    if (!search->extensions.count || !target_kind_of(name)->list)
        return NULL;
    const struct reply reply = ask(search->pool, name, search->extensions, search->arena);
    if (*reply.problem || !reply.devices.count)
        return *reply.problem ? reply.problem : "its compiler has changed";
    target->probed_extensions = reply.devices.items->probed_extensions;
    return NULL;
}

/* Whether the pattern is one name, which its kind can be asked for without listing the others. */
static bool is_askable(const char *pattern)
{
    const struct target_kind *kind = target_kind_of(pattern);
    if (!kind)
        return false;
    const char *name = strchr(pattern, ':') + 1;
    for (const char *const *known = kind->names; known && *known; known++)
        if (!strcmp(name, *known))
            return true;
    return kind->list && islower((unsigned char)*name) &&
           !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_")];
}

/* Listing a kind takes a process for each name. It is left for patterns, and to explain a failure.
 */
static bool add_name(struct devices *chosen, const struct search *search, const char *pattern)
{
    if (!is_askable(pattern))
        return false;
    const struct reply reply = ask(search->pool, pattern, search->extensions, search->arena);
    if (*reply.problem || !reply.devices.count)
        return false;
    KILN_EACH (const struct device, target, reply.devices)
        if (!devices_with(*chosen, target->key))
            PUSH(search->arena, *chosen, *target);
    return true;
}

static kiln_status add_pattern(struct devices *chosen, struct search *search, const char *pattern,
                               kiln_error **error)
{
    bool found = false;
    for (size_t i = 0; i < TARGET_KIND_COUNT; i++) {
        if (!target_kind_fits(target_kinds[i], pattern, search->arena))
            continue;
        bool works = false;
        KILN_EACH (struct device, target, offer_of(search, i)->targets) {
            if (!target_name_fits(target->target.device_name, pattern))
                continue;
            const char *problem = target_describe(target, search->pool, search->arena);
            /* A pattern such as `*` passes over a kind that this machine cannot build for. */
            if (problem && !works && !target_kind_of(pattern) && !interrupted())
                break;
            if (!problem && !devices_with(*chosen, target->key) &&
                !(problem = probe_extensions(target, search)))
                PUSH(search->arena, *chosen, *target);
            if (problem)
                return KILN_FAIL(error, KILN_ERROR_NOT_FOUND, "cannot build for %s: %s",
                                 target->target.device_name, problem);
            found = works = true;
        }
    }
    return found ? KILN_OK : fail_pattern(search, pattern, error);
}

kiln_status targets_find(struct devices *out, struct pool *pool, const struct target_choice *choice,
                         struct kiln_arena *arena, kiln_error **error)
{
    struct search search = {.pool = pool, .extensions = choice->extensions, .arena = arena};
    kiln_status status = KILN_OK;
    *out = (struct devices){0};
    if (choice->filters.count || !choice->patterns.count ||
        texts_contain(&choice->patterns, TARGET_HERE))
        status = devices_find(out, pool, choice->filters, arena, error);
    KILN_EACH (const char *, pattern, choice->patterns)
        if (status == KILN_OK && strcmp(*pattern, TARGET_HERE) && !add_name(out, &search, *pattern))
            status = add_pattern(out, &search, *pattern, error);
    return status;
}
