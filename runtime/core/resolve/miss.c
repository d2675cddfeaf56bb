#include "runtime/core/resolve/miss.h"

#include "runtime/core/resolve/family.h"

#include <limits.h>

bool kiln_nearest_target(struct kiln_target *out, const struct kiln_resolver *resolver,
                         const struct kiln_device *here, struct kiln_arena *arena)
{
    unsigned least = UINT_MAX;
    for (size_t i = 0; i < resolver->bundle_count; i++) {
        const struct kiln_bundle *bundle = resolver->bundles[i];
        for (uint64_t at = 0; at < kiln_bundle_count(bundle, KILN_TARGETS); at++) {
            struct kiln_target target;
            if (kiln_bundle_target_at(&target, bundle, at, arena, NULL) != KILN_OK)
                continue;
            const struct kiln_target view = kiln_family_view(here, &target, arena);
            const unsigned distance = kiln_target_distance(&view, &target, arena);
            if (distance < least) {
                least = distance;
                *out = target;
            }
        }
    }
    return least != UINT_MAX;
}

static bool any_has(const struct kiln_resolver *resolver, enum kiln_section section,
                    struct kiln_key key)
{
    struct kiln_blob blob;
    for (size_t i = 0; i < resolver->bundle_count; i++)
        if (kiln_bundle_find(&blob, resolver->bundles[i], section, key, NULL) == KILN_OK)
            return true;
    return false;
}

static kiln_reason explain_target(const char **detail, const struct kiln_resolver *resolver,
                                  const struct kiln_device *device, struct kiln_arena *arena)
{
    struct kiln_target nearest;
    if (!kiln_nearest_target(&nearest, resolver, device, arena)) {
        *detail = "the bundle holds sources only: run `kiln build` on it";
        return KILN_REASON_NOT_BUILT;
    }
    struct kiln_buffer text = {0};
    const struct kiln_target view = kiln_family_view(device, &nearest, arena);
    if (kiln_target_is_family(&nearest))
        kiln_buffer_format(&text, "for %s, ", nearest.device_name);
    kiln_target_differences(&text, &view, &nearest, arena);
    *detail = text.failed ? NULL : kiln_arena_format(arena, "%s", kiln_buffer_text(&text));
    kiln_buffer_release(&text);
    return KILN_REASON_OTHER_TARGET;
}

/* Why the bundles' entry for one target has no binary, or NULL if they have no such entry. */
static const char *entry_note(const struct kiln_resolver *resolver, struct kiln_key key,
                              struct kiln_arena *arena)
{
    struct kiln_entry entry;
    for (size_t i = 0; i < resolver->bundle_count; i++)
        if (kiln_bundle_get_entry(&entry, resolver->bundles[i], key, arena, NULL) == KILN_OK)
            return *entry.note ? entry.note : "the bundle has no binary for this variant";
    return NULL;
}

kiln_reason kiln_explain_miss(const char **detail, const struct kiln_resolver *resolver,
                              const struct kiln_device *device, struct kiln_key variant,
                              const char *program_name, struct kiln_arena *arena)
{
    if (!resolver->bundle_count) {
        *detail = resolver->skipped ? kiln_error_message(resolver->skipped) : "no bundle is open";
        return KILN_REASON_NO_BUNDLE;
    }
    bool targeted = false;
    const struct kiln_target_keys targets = kiln_target_keys_of(device, arena);
    for (size_t i = 0; i < targets.count; i++) {
        if ((*detail = entry_note(resolver, kiln_entry_key(variant, targets.items[i]), arena)))
            return KILN_REASON_NOT_BUILT;
        targeted |= any_has(resolver, KILN_TARGETS, targets.items[i]);
    }
    if (!targeted)
        return explain_target(detail, resolver, device, arena);
    if (any_has(resolver, KILN_VARIANTS, kiln_declared_key(program_name, variant))) {
        *detail = "the bundle declares this variant, but it was not built for this device";
        return KILN_REASON_NOT_BUILT;
    }
    *detail = "no bundle has this source with these options";
    return KILN_REASON_UNKNOWN_VARIANT;
}

const char *kiln_reason_text(kiln_reason reason)
{
    static const char texts[][16] = {
        [KILN_REASON_NONE] = "none",
        [KILN_REASON_NO_BUNDLE] = "no-bundle",
        [KILN_REASON_UNKNOWN_VARIANT] = "unknown-variant",
        [KILN_REASON_OTHER_TARGET] = "other-target",
        [KILN_REASON_NOT_BUILT] = "not-built",
        [KILN_REASON_DAMAGED] = "damaged",
        [KILN_REASON_REJECTED] = "rejected",
        [KILN_REASON_UNKEYABLE] = "unkeyable",
        [KILN_REASON_DISABLED] = "disabled",
        [KILN_REASON_CRASHED] = "crashed",
    };
    return (size_t)reason < KILN_COUNT(texts) ? texts[reason] : "unknown";
}
