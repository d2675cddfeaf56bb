#include "runtime/core/catalog/plain_text.h"

#include "cache/fail.h"
#include "cache/limits.h"
#include "cache/unit/clean_text.h"
#include "cache/unit/complete_text.h"
#include "cache/unit/option_words.h"
#include "runtime/core/host.h"

/* Sets the unit's contents and its source keys. Returns as kiln_text_obstacle() does. */
static const char *key_plain_source(struct kiln_wanted *wanted, struct kiln_arena *arena)
{
    const struct kiln_bytes source = kiln_text_bytes(wanted->original);
    /* Cleaning adds two bytes at most, and would hide a mark that a compiler warns of. */
    if (source.size + 2 > KILN_MAX_FLATTENED_BYTES)
        return "this many bytes";
    if (!strncmp(wanted->original, KILN_BOM KILN_BOM, 6))
        return "two byte order marks";
    const char *text = kiln_clean_text(source, true, arena);
    if (!text)
        return NULL;
    wanted->unit.contents = kiln_text_bytes(text);
    const struct kiln_key key = kiln_key_of_bytes(wanted->unit.contents);
    wanted->unit.source = wanted->program.source = (struct kiln_source_keys){{key, key, key}};
    return kiln_text_obstacle(text, &wanted->options, arena);
}

kiln_status kiln_wanted_of_plain_text(struct kiln_wanted *out, const char *source,
                                      const char *options, struct kiln_dialect dialect,
                                      struct kiln_arena *arena, kiln_error **error)
{
    *out = (struct kiln_wanted){.program = {.name = "", .options = ""},
                                .own_options = options ? options : "",
                                .original = source,
                                .original_options = options,
                                .dialect = dialect};
    const kiln_status status = kiln_dialect_check(&out->options, options, dialect, arena, NULL);
    if (status == KILN_ERROR_LIMIT)
        out->options =
            (struct kiln_build_options){out->own_options, .unkeyable = "the options are too long"};
    KILN_EACH (const char *, variable, dialect.variables)
        out->options.driver.warnings_fail |= kiln_options_fail_warnings(*variable);
    const char *obstacle = status == KILN_ERROR_MEMORY ? NULL : key_plain_source(out, arena);
    if (obstacle && *obstacle)
        obstacle = kiln_arena_format(arena, "only libkiln can cache a source with %.80s", obstacle);
    if (!obstacle)
        return KILN_FAIL_MEMORY(error);
    out->unkeyable = *obstacle ? obstacle : out->options.unkeyable;
    out->unit.options = out->options.normal;
    out->unit.positions = out->options.positions;
    out->key = kiln_unit_key(&out->unit);
    return KILN_OK;
}

kiln_status kiln_wanted_of_text(struct kiln_wanted *out, const char *source, const char *options,
                                struct kiln_dialect dialect, struct kiln_arena *arena,
                                kiln_error **error)
{
    return (kiln_host.key_text ? kiln_host.key_text : kiln_wanted_of_plain_text)(
        out, source, options, dialect, arena, error);
}
