#include "cache/source/choices.h"

#include "cache/source/scan.h"

#include <stdio.h>
#include <stdlib.h>

#define OPENING \
    "#error \"Kiln 0.2 or later picks a text from this file by the options\"\n#pragma kiln macros"
#define CHOICE "#pragma kiln choice "

static bool names(const struct kiln_macro_option *option, const char *name, size_t length)
{
    return !strncmp(option->text, name, length) && kiln_identifier_length(option->text) == length;
}

struct kiln_key kiln_choice_key(const char *choosers, const struct kiln_build_options *options)
{
    struct kiln_key key = kiln_key_of_text(options && options->verbatim ? options->normal : "");
    for (size_t length; options && *choosers == ' '; choosers += length) {
        length = kiln_identifier_length(++choosers);
        size_t count = options->macros.count;
        while (count && !names(&options->macros.items[count - 1], choosers, length))
            count--;
        if (!count)
            continue;
        const struct kiln_macro_option *last = &options->macros.items[count - 1];
        key = kiln_key_of_pair(KILN_KEY_CHOICE, key, kiln_key_of_text(last->text));
        if (last->undefines || !last->exact)
            key = kiln_key_of_pair(KILN_KEY_CHOICE, key,
                                   kiln_key_of_text(last->undefines ? "-U" : "\""));
    }
    return key;
}

int kiln_choice_compare(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct kiln_key));
}

void kiln_choices_apply(struct kiln_source_keys *keys, const struct kiln_program *program,
                        const struct kiln_build_options *options)
{
    if (!program->choices.count)
        return;
    const struct kiln_key key = kiln_choice_key(program->choosers, options);
    const struct kiln_text_choice *choice = bsearch(
        &key, program->choices.items, program->choices.count, sizeof *choice, kiln_choice_compare);
    for (int level = KILN_POSITIONS_NONE; choice && level < KILN_POSITIONS_FILES; level++)
        keys->at[level] = choice->source.at[level];
}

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

struct kiln_bytes kiln_choices_pick(const char *set, const struct kiln_build_options *options)
{
    char line[sizeof CHOICE + sizeof(struct kiln_key_text)];
    const struct kiln_key key = kiln_choice_key(kiln_choices_macros(set), options);
    snprintf(line, sizeof line, "\n" CHOICE "%s", kiln_key_to_text(key).text);
    const char *text = strstr(set, line);
    while (text && !strncmp(text + 1, CHOICE, strlen(CHOICE)))
        text = strchr(text + 1, '\n');
    if (!text)
        return (struct kiln_bytes){0};
    const char *end = strstr(text, "\n" CHOICE);
    return (struct kiln_bytes){(const uint8_t *)text + 1,
                               end ? (size_t)(end - text) : strlen(text + 1)};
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
