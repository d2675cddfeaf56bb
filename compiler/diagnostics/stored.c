#include "compiler/diagnostics/stored.h"

#include "compiler/diagnostics/parse.h"
#include "compiler/drivers/driver.h"

const char *entry_warnings(const struct kiln_entry *entry)
{
    return entry->warnings && *entry->warnings ? entry->warnings : entry->log;
}

bool entry_names_places(const struct kiln_entry *entry)
{
    struct kiln_arena arena = {0};
    const struct parsed_log log = log_parse(entry_warnings(entry), &arena);
    kiln_arena_release(&arena);
    return log.diagnostics.count || log.has_system_header;
}

struct kiln_key recipe_with_warnings(struct kiln_key recipe, bool names_places,
                                     struct program *program, const struct kiln_target *target)
{
    if (kiln_key_equal(recipe, (struct kiln_key){{0}}))
        return recipe;
    if (driver_of(target)->hides_warnings)
        recipe = kiln_key_of_pair(KILN_KEY_LOCAL, recipe, kiln_key_of_text("warnings"));
    struct kiln_arena arena = {0};
    if (names_places) {
        const struct programs parts = program_parts(program, &arena);
        KILN_EACH (struct program *, part, parts)
            recipe = kiln_key_of_pair(KILN_KEY_LOCAL, recipe,
                                      (*part)->record.source.at[KILN_POSITIONS_FILES]);
    }
    kiln_arena_release(&arena);
    return recipe;
}
