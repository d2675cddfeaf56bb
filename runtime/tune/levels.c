#include "runtime/tune/levels.h"

#include "cache/arena.h"

static const char *const level_names[] = {"none", "rapid", "normal", "exhaustive"};

bool kiln_is_word(const char *text, const char *word)
{
    for (; *word; text++, word++)
        if ((*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text) != *word)
            return false;
    return !*text;
}

bool kiln_level_from_text(kiln_tuning_level *out, const char *text)
{
    for (unsigned i = 0; i < KILN_COUNT(level_names); i++) {
        if (kiln_is_word(text, level_names[i]) || (text[0] == (char)('0' + i) && !text[1])) {
            *out = (kiln_tuning_level)i;
            return true;
        }
    }
    return false;
}

const char *kiln_level_text(kiln_tuning_level level)
{
    return level_names[level];
}
