#include "runtime/host/explain.h"

#include "runtime/host/machine.h"
#include "runtime/host/nearest.h"

static void blame_file(struct kiln_lookup_result *result, const char *path,
                       struct kiln_arena *arena)
{
    result->reason = KILN_REASON_OTHER_TARGET;
    result->detail = kiln_arena_format(arena, "%s has changed since the last `kiln update`", path);
}

static void blame_target(struct kiln_lookup_result *result, const struct kiln_target *here,
                         const struct kiln_target *built, struct kiln_arena *arena)
{
    struct kiln_buffer text = {0};
    kiln_target_differences(&text, here, built, arena);
    result->reason = KILN_REASON_OTHER_TARGET;
    result->detail = text.failed ? NULL
                                 : kiln_arena_format(arena, "the machine's builds have it, but %s",
                                                     kiln_buffer_text(&text));
    kiln_buffer_release(&text);
}

/* If so, the named bundles have their own account of the miss. */
static bool has_binaries(const struct kiln_resolver *resolver)
{
    for (size_t i = 0; i < resolver->bundle_count; i++)
        if (kiln_bundle_count(resolver->bundles[i], KILN_TARGETS))
            return true;
    return false;
}

/* Changes the reason only where the machine's builds have a better one. */
static void blame_machine(struct kiln_lookup_result *result, const struct kiln_resolver *resolver,
                          struct kiln_key variant, const struct kiln_hit *hit,
                          struct kiln_arena *arena)
{
    struct kiln_entry entry;
    struct kiln_target built;
    struct kiln_file_info index;
    if (hit->machine && kiln_bundle_entry_at(&entry, hit->machine, 0, arena, NULL) == KILN_OK) {
        result->reason = KILN_REASON_NOT_BUILT;
        result->detail = entry.note;
    } else if (kiln_system_stat(&index, KILN_MACHINE_INDEX)) {
        const char *changed = kiln_machine_changed_file(hit->device, arena);
        if (changed && result->reason != KILN_REASON_UNKNOWN_VARIANT)
            blame_file(result, changed, arena);
        else if (!resolver->skipped && !has_binaries(resolver) &&
                 kiln_machine_other_target(&built, variant, hit->device, arena))
            blame_target(result, &hit->device->target, &built, arena);
        else if (result->reason == KILN_REASON_NO_BUNDLE && !resolver->skipped)
            result->detail = "none of the machine's builds has it: see `kiln status`";
    }
}

void kiln_explain_more(struct kiln_lookup_result *result, const struct kiln_resolver *resolver,
                       const struct kiln_lookup *lookup, const struct kiln_hit *hit,
                       struct kiln_arena *arena)
{
    if (result->reason == KILN_REASON_UNKNOWN_VARIANT && lookup->wanted &&
        (*lookup->program_name || lookup->wanted->unit.form == KILN_FORM_SOURCE) &&
        (lookup->peek || resolver->flags & (KILN_FLAG_LOG | KILN_FLAG_STRICT)))
        result->detail = kiln_name_nearest(result->detail, resolver, lookup->wanted, arena);
    if (result->reason == KILN_REASON_NO_BUNDLE && !resolver->skipped && resolver->learn)
        result->detail =
            hit->cached ? "it is not compiled yet" : "the local cache does not have it yet";
    if (hit->changed && hit->changed_for_machine)
        blame_file(result, hit->changed, arena);
    else if (!hit->changed && resolver->machine)
        blame_machine(result, resolver, lookup->variant, hit, arena);
}
