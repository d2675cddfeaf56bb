/*
 * A set is OPENING with the names of its macros, then each text after one CHOICE line for each
 * choice that gives it. kiln_choice_key() makes a choice's key.
 */
#include "cache/source/choices.h"

#include "cache/source/scan.h"

#define OPENING \
    "#error \"Kiln 0.2 or later picks a text from this file by the options\"\n#pragma kiln macros"
#define CHOICE "#pragma kiln choice "

void kiln_choices_open(struct kiln_buffer *set, const char *choosers)
{
    kiln_buffer_format(set, OPENING "%s\n", choosers);
}

void kiln_choices_add_key(struct kiln_buffer *set, struct kiln_key key)
{
    kiln_buffer_format(set, CHOICE "%s\n", kiln_key_to_text(key).text);
}

bool kiln_choices_add_text(struct kiln_buffer *set, const char *text)
{
    kiln_buffer_add_text(set, text);
    return !strstr(text, CHOICE);
}

const char *kiln_choices_macros(const char *text)
{
    return strncmp(text, OPENING, strlen(OPENING)) ? NULL : text + strlen(OPENING);
}

bool kiln_choices_next(struct kiln_key *key, struct kiln_bytes *text, const char **at)
{
    const char *line = strstr(*at, "\n" CHOICE);
    if (!line || !kiln_key_from_text(key, line + 1 + strlen(CHOICE)))
        return false;
    *at = line + 1;
    if (text->data && (const char *)text->data > *at)
        return true;
    while (line && !strncmp(line + 1, CHOICE, strlen(CHOICE)))
        line = strchr(line + 1, '\n');
    if (!line)
        return false;
    const char *end = strstr(line, "\n" CHOICE);
    *text = (struct kiln_bytes){(const uint8_t *)line + 1,
                                end ? (size_t)(end - line) : strlen(line + 1)};
    return true;
}

struct kiln_bytes kiln_choices_pick(const char *set, const struct kiln_build_options *options)
{
    const struct kiln_key wanted = kiln_choice_key(kiln_choices_macros(set), options);
    struct kiln_bytes text = {0};
    for (struct kiln_key key; kiln_choices_next(&key, &text, &set);)
        if (kiln_key_equal(key, wanted))
            return text;
    return (struct kiln_bytes){0};
}

char *kiln_chosen_text(struct kiln_bytes flattened, const char *options, struct kiln_arena *arena)
{
    char *text =
        kiln_arena_text(arena, flattened.size ? (const char *)flattened.data : "", flattened.size);
    if (!text || !kiln_choices_macros(text))
        return text;
    struct kiln_build_options parsed;
    if (kiln_options_parse(&parsed, options, arena, NULL) != KILN_OK)
        return NULL;
    const struct kiln_bytes picked = kiln_choices_pick(text, &parsed);
    return picked.data ? kiln_arena_text(arena, (const char *)picked.data, picked.size)
                       : kiln_arena_format(arena, "#error \"" KILN_NO_CHOICE "\"\n");
}
