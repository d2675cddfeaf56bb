#include "compiler/build/remembered.h"

#include "cache/bundle/remembered.h"

#define KEEP_IR "keep-ir"

/* Kiln 0.1 wrote no flags, but only --keep-ir gave an entry this state. */
static bool has_specialised_entry(const struct kiln_bundle *bundle)
{
    bool found = false;
    for (uint64_t i = 0; !found && i < kiln_bundle_count(bundle, KILN_ENTRIES); i++) {
        struct kiln_arena arena = {0};
        struct kiln_entry entry;
        found = kiln_bundle_entry_at(&entry, bundle, i, &arena, NULL) == KILN_OK &&
                entry.state == KILN_ENTRY_SPECIALISED;
        kiln_arena_release(&arena);
    }
    return found;
}

bool remembered_keep_ir(const struct kiln_bundle *bundle)
{
    if (kiln_bundle_remembers(bundle, KEEP_IR))
        return true;
    return !kiln_bundle_remembers(bundle, "no-" KEEP_IR) && has_specialised_entry(bundle);
}

kiln_status remember(struct kiln_writer *writer, const char *flag, kiln_error **error)
{
    return kiln_writer_add(writer, KILN_REMEMBERED, kiln_key_of_text(flag), kiln_text_bytes(flag),
                           error);
}

kiln_status remember_keep_ir(struct kiln_writer *writer, bool keep, kiln_error **error)
{
    return remember(writer, keep ? KEEP_IR : "no-" KEEP_IR, error);
}
