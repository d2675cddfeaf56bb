#include "cache/unit/option_words.h"

#include <string.h>

size_t kiln_option_word_length(const char *start)
{
    const char *end = start;
    while (*(end += strcspn(end, KILN_OPTION_SPACE "\"")) == '"') {
        const char *closing = strchr(end + 1, '"');
        end = (closing ? closing : end) + 1;
    }
    return (size_t)(end - start);
}

bool kiln_option_has_value(const char *word)
{
    return word[0] == '-' && word[1] && strchr("DUI", word[1]);
}

/* Follows one way of quoting: any of `quotes` opens, and with `escapes` a backslash hides one. */
static bool ends_quoted(const char *word, const char *quotes, bool escapes)
{
    char open = 0;
    for (; *word; word++) {
        if (escapes && *word == '\\' && word[1])
            word++;
        else if (*word == open)
            open = 0;
        else if (!open && strchr(quotes, *word))
            open = *word;
    }
    return open;
}

bool kiln_option_ends_quoted(const char *text)
{
    return ends_quoted(text, "\"", false) || ends_quoted(text, "'", false) ||
           ends_quoted(text, "\"", true) || ends_quoted(text, "\"'", true) ||
           text[strlen(text) - 1] == '\\';
}

bool kiln_option_is_open_ended(const char *word)
{
    return kiln_option_ends_quoted(word) || strstr(word, "\\\" ") || strstr(word, "/*") ||
           strstr(word, "?\?/");
}

bool kiln_option_is_opaque(const char *word)
{
    static const char prefixes[][5] = {"-i", "--i", "-X", "-Wp,", "@", "-I-"};
    for (size_t i = 0; i < KILN_COUNT(prefixes); i++)
        if (!strncmp(word, prefixes[i], strlen(prefixes[i])))
            return true;
    return false;
}

bool kiln_options_force_file(const char *text)
{
    for (const char *at = text; (at = strchr(at, '@')); at++)
        if (at == text || strchr("=" KILN_OPTION_SPACE, at[-1]))
            return true;
    for (const char *at = text; (at = strstr(at, "-i")); at++)
        if ((at == text || strchr("=,-" KILN_OPTION_SPACE KILN_OPTION_QUOTING, at[-1])) &&
            (!strncmp(at, "-include", strlen("-include")) ||
             !strncmp(at, "-imacros", strlen("-imacros"))))
            return true;
    return false;
}

bool kiln_options_fail_warnings(const char *text)
{
    return strstr(text, "-Werror") || strstr(text, "-pedantic-errors");
}

const char *kiln_option_without_quoting(const char *word, struct kiln_arena *arena)
{
    char *bare = kiln_arena_array(arena, strlen(word) + 1, 1);
    for (char *out = bare; out && *word; word++)
        if (!strchr(KILN_OPTION_QUOTING, *word))
            *out++ = *word;
    return bare;
}
