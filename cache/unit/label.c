#include "cache/unit/label.h"

#include <string.h>

bool kiln_program_has_name(const char *program)
{
    struct kiln_key key;
    return *program &&
           !(kiln_key_from_text(&key, program) && !strcmp(program + 2 * sizeof key, ".cl"));
}

char *kiln_build_label(const char *program, const char *key, const char *options,
                       struct kiln_arena *arena)
{
    const bool named = kiln_program_has_name(program);
    const char *name = named ? program : *key ? "" : "source";
    options += strspn(options, " ");
    return kiln_arena_format(arena, *options ? "%s%.*s [%s]" : "%s%.*s", name,
                             named ? 0 : KILN_ID_DIGITS, key, options);
}
