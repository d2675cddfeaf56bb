#include "runtime/host/text.h"

#include "cache/fail.h"
#include "cache/source/additions.h"

kiln_status kiln_catalog_text_with(struct kiln_wanted *out, const char *source, const char *options,
                                   struct kiln_embedded_headers embedded,
                                   struct kiln_dialect dialect, struct kiln_arena *arena,
                                   kiln_error **error)
{
    *out = (struct kiln_wanted){.program = {.name = "", .options = ""},
                                .own_options = options ? options : "",
                                .original = source,
                                .original_options = options,
                                .dialect = dialect};
    struct kiln_flat_source flat = {0};
    kiln_error *cause = NULL;
    kiln_status status = kiln_dialect_parse(&out->options, options, dialect, arena, &cause);
    if (status == KILN_OK)
        status = kiln_flatten_text_with(&flat, kiln_text_bytes(source), &out->options, embedded,
                                        arena, &cause);
    out->unkeyable = status == KILN_OK ? flat.unkeyable
                                       : kiln_arena_format(arena, "%s", kiln_error_message(cause));
    kiln_error_free(cause);
    if (status == KILN_ERROR_MEMORY || (status != KILN_OK && !out->unkeyable))
        return KILN_FAIL_MEMORY(error);
    out->program.source = flat.keys;
    out->unverified = flat.unverified;
    if (flat.text)
        out->unit.contents = kiln_text_bytes(flat.text);
    /* A binary must not change what a header's __FILE__ says: the driver would give its path. */
    if (!out->unkeyable && (flat.files.count || embedded.count) &&
        (flat.positions == KILN_POSITIONS_FILES || out->options.positions == KILN_POSITIONS_FILES))
        out->unkeyable = "__FILE__ with headers from the disk rules out caching";
    if (!out->unkeyable)
        out->unkeyable = out->options.unkeyable;
    out->unit.options = out->options.normal;
    out->unit.positions = out->options.positions;
    out->unit.source = flat.keys;
    out->key = kiln_unit_key(&out->unit);
    return KILN_OK;
}

kiln_status kiln_catalog_text(struct kiln_wanted *out, const char *source, const char *options,
                              struct kiln_dialect dialect, struct kiln_arena *arena,
                              kiln_error **error)
{
    return kiln_catalog_text_with(out, source, options, (struct kiln_embedded_headers){0}, dialect,
                                  arena, error);
}
