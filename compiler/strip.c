#include "compiler/strip.h"

#include "cache/bundle/remembered.h"
#include "cache/fail.h"
#include "cache/source/markers.h"
#include "compiler/inspect/entry.h"
#include "compiler/print.h"
#include "compiler/worker/devices.h"

void stripper_release(struct stripper *stripper)
{
    kiln_map_release(&stripper->warned);
}

struct kiln_key stripped_recipe(struct kiln_key recipe)
{
    return kiln_key_of_pair(KILN_KEY_LOCAL, recipe, kiln_key_of_text(KILN_NO_SOURCE));
}

/* Every source that Kiln compiles starts with a marker, whose comment no compiler keeps. */
static bool holds_source(struct kiln_bytes binary)
{
    return memmem(binary.data, binary.size, KILN_MARKER_COMMENT, strlen(KILN_MARKER_COMMENT));
}

bool strip_binary(struct packed_entry *packed, struct stripper *stripper,
                  const struct kiln_target *target, struct kiln_arena *arena)
{
    packed->spare = (struct kiln_bytes){0};
    if (!packed->binary.size)
        return true;
    if (!packed->entry.kernels.count) {
        packed->binary = kiln_text_bytes(KILN_WITHHELD_BINARY);
        return true;
    }
    const char *kept = format_of(target)->strip(packed, arena);
    if (holds_source(packed->binary))
        return false;
    const char *warning = kept ? FORMAT(arena, "despite --no-source, binaries for %s keep %s",
                                        target_label(target, arena), kept)
                               : NULL;
    if (warning && set_add(&stripper->warned, kiln_key_of_text(warning)))
        print_warning("%s", warning);
    return true;
}

void strip_record(struct kiln_entry *entry)
{
    /* A program that is served a stored failure shows this to its user. */
    entry->log = entry->failure ? "error: the build fails; --no-source has left its log out" : "";
    entry->warnings = "";
    entry->recipe = stripped_recipe(entry->recipe);
}

kiln_status strip_stored(struct packed_entry *out, struct stripper *stripper,
                         const struct kiln_bundle *bundle, const struct request *stored,
                         struct kiln_arena *arena, kiln_error **error)
{
    struct kiln_target target;
    const kiln_status status =
        kiln_bundle_get_target(&target, bundle, stored->entry.target, arena, error);
    if (status != KILN_OK)
        return status == KILN_ERROR_NOT_FOUND ? entry_misfit(bundle, error) : status;
    *out = (struct packed_entry){stored->entry, stored->binary, stored->spare};
    if (!strip_binary(out, stripper, &target, arena))
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT, "%s has an entry for %s, but " HOLDS_SOURCE,
                         bundle->path, target_label(&target, arena));
    strip_record(&out->entry);
    return KILN_OK;
}
