#include "runtime/group_words.h"

#include <string.h>

/* Parts of the names in tune/group_use.c, then what could put such a name together. */
static const char words[] = "local\0group\0barrier\0atom\0printf\0pipe\0enqueue\0asm\0__builtin\0"
                            "__sync\0__nvvm\0__ockl\0__spirv\0_Z\0##\0??\0%:\0";

static bool has_word(const char *text)
{
    for (const char *word = words; *word; word += strlen(word) + 1)
        if (strstr(text, word))
            return true;
    /* A line splice joins two words unless a space stands before it. */
    for (const char *at = text; (at = strchr(at, '\\')); at++)
        if (at == text || at[-1] != ' ')
            return true;
    return false;
}

bool kiln_may_use_group(const char *source, const char *options)
{
    return has_word(source) || has_word(options) || strpbrk(options, "\"'");
}
