#include "runtime/resolve/family.h"

#include "runtime/drivers/families.h"
#include "runtime/drivers/traits.h"

static const char *kept_if(bool kept, const char *text)
{
    return kept ? text : "";
}

kiln_status kiln_family_of(struct kiln_family *out, const struct kiln_device *device, unsigned rank,
                           struct kiln_arena *arena)
{
    const struct kiln_target *exact = &device->target;
    const struct kiln_traits *traits = kiln_traits_of(exact);
    const struct kiln_family_rule *rule = traits->family;
    if (!rule || !device->architecture || (rank && !rule->widen))
        return KILN_ERROR_NOT_FOUND;
    out->target = (struct kiln_target){
        .platform_name = traits->platform,
        .platform_version = kept_if(rule->platform_version, exact->platform_version),
        .device_vendor = "",
        .device_name = "",
        .device_version = kept_if(rule->device_version, exact->device_version),
        .driver_version = kiln_arena_text(arena, exact->driver_version,
                                          strcspn(exact->driver_version, rule->version_ends)),
        .address_bits = kept_if(rule->device_version, exact->address_bits),
        .c_version = kept_if(rule->device_version, exact->c_version),
        .extensions = kept_if(rule->extensions, exact->extensions),
        .environment = exact->environment,
        .architecture =
            rank ? rule->widen(device->architecture, rank, arena) : device->architecture,
    };
    if (!out->target.driver_version || !out->target.architecture ||
        !kiln_target_key(&out->key, &out->target))
        return KILN_ERROR_MEMORY;
    return kiln_target_is_family(&out->target) ? KILN_OK : KILN_ERROR_NOT_FOUND;
}

struct kiln_target_keys kiln_target_keys_of(const struct kiln_device *device,
                                            struct kiln_arena *arena)
{
    struct kiln_target_keys keys = {{device->key}, 1};
    struct kiln_family family;
    for (unsigned rank = 0; rank < KILN_FAMILY_RANKS; rank++)
        if (kiln_family_of(&family, device, rank, arena) == KILN_OK)
            keys.items[keys.count++] = family.key;
    return keys;
}

struct kiln_target kiln_family_view(const struct kiln_device *device,
                                    const struct kiln_target *bundled, struct kiln_arena *arena)
{
    struct kiln_target view = device->target;
    /* From the widest to the narrowest, which stays unless another has the same architecture. */
    for (unsigned rank = KILN_FAMILY_RANKS; kiln_target_is_family(bundled) && rank-- > 0;) {
        struct kiln_family family;
        if (kiln_family_of(&family, device, rank, arena) != KILN_OK)
            continue;
        view = family.target;
        view.device_name = bundled->device_name;
        if (!strcmp(view.architecture, bundled->architecture))
            break;
    }
    return view;
}
