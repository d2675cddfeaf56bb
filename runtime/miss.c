#include "runtime/miss.h"

#include <limits.h>

bool kiln_nearest_target(struct kiln_target *out, const struct kiln_resolver *resolver,
                         const struct kiln_target *here, struct kiln_arena *arena)
{
    unsigned least = UINT_MAX;
    for (size_t i = 0; i < resolver->bundle_count; i++) {
        const struct kiln_bundle *bundle = resolver->bundles[i];
        for (uint64_t at = 0; at < kiln_bundle_count(bundle, KILN_TARGETS); at++) {
            struct kiln_target target;
            if (kiln_bundle_target_at(&target, bundle, at, arena, NULL) != KILN_OK)
                continue;
            const unsigned distance = kiln_target_distance(here, &target, arena);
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
    if (!kiln_nearest_target(&nearest, resolver, &device->target, arena)) {
        *detail = "the bundle holds sources only: run `kiln build` on it";
        return KILN_REASON_NOT_BUILT;
    }
    struct kiln_buffer text = {0};
    kiln_target_differences(&text, &device->target, &nearest, arena);
    *detail = text.failed ? NULL : kiln_arena_format(arena, "%s", kiln_buffer_text(&text));
    kiln_buffer_release(&text);
    return KILN_REASON_OTHER_TARGET;
}

kiln_reason kiln_explain_miss(const char **detail, const struct kiln_resolver *resolver,
                              const struct kiln_device *device, struct kiln_key variant,
                              const char *program_name, struct kiln_arena *arena)
{
    if (!resolver->bundle_count) {
        *detail = resolver->skipped ? kiln_error_message(resolver->skipped) : "no bundle is open";
        return KILN_REASON_NO_BUNDLE;
    }
    for (size_t i = 0; i < resolver->bundle_count; i++) {
        struct kiln_entry entry;
        if (kiln_bundle_get_entry(&entry, resolver->bundles[i],
                                  kiln_entry_key(variant, device->key), arena, NULL) == KILN_OK) {
            *detail = *entry.note ? entry.note : "the entry has no binary";
            return KILN_REASON_NOT_BUILT;
        }
    }
    if (!any_has(resolver, KILN_TARGETS, device->key))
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
    };
    return (size_t)reason < KILN_COUNT(texts) ? texts[reason] : "unknown";
}
