#include "cache/unit/builtin_names.h"

#include "cache/unit/identifier.h"

const struct kiln_builtin kiln_all_builtins[] = {
    {"__LINE__", KILN_POSITIONS_LINES},
    {"__builtin_LINE", KILN_POSITIONS_LINES},
    {"__FILE__", KILN_POSITIONS_FILES},
    {"__FILE_NAME__", KILN_POSITIONS_FILES},
    {"__builtin_FILE", KILN_POSITIONS_FILES},
    {"__DATE__", KILN_POSITIONS_NONE},
    {"__TIME__", KILN_POSITIONS_NONE},
    {"__TIMESTAMP__", KILN_POSITIONS_NONE},
    {KILN_HAS_INCLUDE, KILN_POSITIONS_NONE},
    {KILN_HAS_INCLUDE "_next", KILN_POSITIONS_NONE},
    {"__has_embed", KILN_POSITIONS_NONE},
    {"__BASE_FILE__", KILN_POSITIONS_NONE},
    {"__INCLUDE_LEVEL__", KILN_POSITIONS_NONE},
    {"__builtin_FILE_NAME", KILN_POSITIONS_FILES},
    {"", KILN_POSITIONS_NONE},
};

const struct kiln_builtin *kiln_builtin_named(const char *name, size_t length)
{
    for (const struct kiln_builtin *at = kiln_all_builtins; *at->name; at++)
        if (length == strlen(at->name) && !memcmp(at->name, name, length))
            return at;
    return NULL;
}

size_t kiln_next_reserved_word(const char **text)
{
    size_t length = 0;
    *text = strstr(*text, "__");
    while (*text && kiln_is_ascii_word_char((*text)[length]))
        length++;
    return length;
}
