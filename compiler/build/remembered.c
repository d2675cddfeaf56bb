#include "compiler/build/remembered.h"

/* A row for each flag that is on, under the key of its name. Readers pass the section by. */
#define FLAGS_SECTION ((enum kiln_section)KILN_TAG('F', 'L', 'A', 'G'))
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

static bool has_row(const struct kiln_bundle *bundle, const char *flag)
{
    struct kiln_blob row;
    return kiln_bundle_find(&row, bundle, FLAGS_SECTION, kiln_key_of_text(flag), NULL) == KILN_OK;
}

bool remembered_keep_ir(const struct kiln_bundle *bundle)
{
    if (has_row(bundle, KEEP_IR))
        return true;
    return !has_row(bundle, "no-" KEEP_IR) && has_specialised_entry(bundle);
}

kiln_status remember_keep_ir(struct kiln_writer *writer, bool keep, kiln_error **error)
{
    const char *flag = keep ? KEEP_IR : "no-" KEEP_IR;
    return kiln_writer_add(writer, FLAGS_SECTION, kiln_key_of_text(flag), kiln_text_bytes(flag),
                           error);
}
