#include "cache/unit/choice.h"

#include "cache/unit/identifier.h"

#include <stdlib.h>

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

const struct kiln_text_choice *kiln_choice_find(const struct kiln_program *program,
                                                const struct kiln_build_options *options)
{
    if (!program->choices.count)
        return NULL;
    const struct kiln_key key = kiln_choice_key(program->choosers, options);
    return bsearch(&key, program->choices.items, program->choices.count,
                   sizeof *program->choices.items, kiln_choice_compare);
}

void kiln_choices_apply(struct kiln_source_keys *keys, const struct kiln_program *program,
                        const struct kiln_build_options *options)
{
    const struct kiln_text_choice *choice = kiln_choice_find(program, options);
    for (int level = KILN_POSITIONS_NONE; choice && level < KILN_POSITIONS_FILES; level++)
        keys->at[level] = choice->source.at[level];
}
