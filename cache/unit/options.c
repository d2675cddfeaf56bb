/*
 * The normal form is made from an option string in these steps.
 *
 * 1. Split it at white space, except between paired double quotes.
 * 2. Join a lone -D, -U or -I to the next word. A space stays if that word starts with a quote.
 * 3. Class each word. A macro is -D or -U and a name, alone or followed by `=` or `(`, with no
 *    white space. A flag is -cl-..., -w, -Werror or -g. Any other word is fixed.
 * 4. A word is fixed too if it may be an argument: it follows an option that is none of those and
 *    has no `=` in it. So is a flag whose next word does not start with `-`.
 * 5. Drop each -I, unless it may be an argument, or its next word does not start with `-`.
 * 6. Between fixed words, put the flags first, in their order, then the macros, sorted by the bytes
 *    of their names. Those of one name keep their order. Drop a macro that repeats the one before.
 * 7. Join the words with single spaces.
 *
 * If drivers may disagree on where some word ends, as kiln_option_is_open_ended() says, the normal
 * form is the whole string, with only the white space at its two ends removed.
 */
#include "cache/unit/options.h"

#include "cache/fail.h"
#include "cache/limits.h"
#include "cache/unit/builtin_names.h"
#include "cache/unit/identifier.h"
#include "cache/unit/option_words.h"

#include <stdlib.h>

/* Between two FIXED words, the FLAGs come first in their own order, then the MACROs by name. */
enum role {
    FLAG,
    MACRO,
    FIXED
};

struct word {
    const char *text;
    enum role role;
    size_t name_length; /* of a MACRO, whose name starts at text + 2 */
    size_t position;
};

struct parser {
    struct kiln_build_options *out;
    struct kiln_arena *arena;
    const char *at;
    struct word *words;
    size_t count;
    bool after_unknown; /* the next word may be the last one's argument */
    bool failed;
};

static bool starts(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

/* Whether a driver that ignores quotes would find more options inside a folder's name. */
static bool hides_options(const char *folder)
{
    for (const char *dash = folder; (dash = strchr(dash, '-')); dash++)
        if ((dash == folder || strchr(KILN_OPTION_SPACE, dash[-1])) && dash[1] != ' ')
            return true;
    return false;
}

/* NULL at the end. */
static const char *next_word(struct parser *parser)
{
    const char *start = parser->at + strspn(parser->at, KILN_OPTION_SPACE);
    const char *end = start + kiln_option_word_length(start);
    parser->at = end;
    if (end == start)
        return NULL;
    const char *word = kiln_arena_text(parser->arena, start, (size_t)(end - start));
    parser->failed |= !word;
    return word;
}

static const char *unquoted(struct parser *parser, const char *text)
{
    size_t length = strlen(text);
    if (length >= 2 && strchr("\"'", text[0]) && text[length - 1] == text[0]) {
        text++;
        length -= 2;
    }
    const char *copy = kiln_arena_text(parser->arena, text, length);
    parser->failed |= !copy;
    return copy ? copy : "";
}

static void add_text(struct parser *parser, struct kiln_texts *list, const char *text)
{
    const char **items = kiln_arena_grow(parser->arena, list->items, list->count, sizeof *items);
    parser->failed |= !items;
    if (items) {
        list->items = items;
        items[list->count++] = text;
    }
}

static void add_macro(struct parser *parser, const char *value, bool undefines)
{
    struct kiln_build_options *out = parser->out;
    const struct kiln_macro_option macro = {
        .text = unquoted(parser, value),
        .undefines = undefines,
        .exact = !strpbrk(value, KILN_OPTION_QUOTING) && !out->verbatim && !parser->after_unknown,
    };
    if (!undefines)
        add_text(parser, &out->defines, macro.text);
    struct kiln_macro_option *items =
        kiln_arena_grow(parser->arena, out->macros.items, out->macros.count, sizeof *items);
    parser->failed |= !items;
    if (items) {
        out->macros.items = items;
        items[out->macros.count++] = macro;
    }
}

static void mark_unkeyable(struct parser *parser, const char *word)
{
    parser->out->unkeyable = kiln_arena_format(
        parser->arena, "the option %s depends on something that Kiln cannot see", word);
    parser->failed |= !parser->out->unkeyable;
}

static struct word classify(struct parser *parser, const char *text)
{
    struct word word = {text, FIXED, 0, parser->count};
    if (starts(text, "-D") || starts(text, "-U")) {
        word.name_length = kiln_identifier_length(text + 2);
        if (word.name_length && strchr("=(", text[2 + word.name_length]) &&
            !text[strcspn(text, KILN_OPTION_SPACE)])
            word.role = MACRO;
    } else if (starts(text, "-cl-") || !strcmp(text, "-w") || !strcmp(text, "-Werror") ||
               !strcmp(text, "-g")) {
        word.role = FLAG;
    }
    const bool may_take_argument =
        word.role == FIXED && *text == '-' && !strchr("DUI", text[1]) && !strchr(text, '=');
    /* A flag with a separate value, such as `-cl-nv-maxrregcount 32`, stays beside it. */
    const char next = parser->at[strspn(parser->at, KILN_OPTION_SPACE)];
    if (parser->after_unknown || (word.role == FLAG && next && next != '-'))
        word.role = FIXED;
    parser->after_unknown = may_take_argument;
    return word;
}

static void look_at(struct parser *parser, const char *text)
{
    bool blind = false;
    const char *at = text;
    for (size_t length; (length = kiln_next_reserved_word(&at)); at += length) {
        const struct kiln_builtin *builtin = kiln_builtin_named(at, length);
        blind |= builtin && builtin->positions == KILN_POSITIONS_NONE;
        if (builtin && builtin->positions > parser->out->positions)
            parser->out->positions = builtin->positions;
    }
    if (blind || kiln_option_is_opaque(text))
        mark_unkeyable(parser, text);
}

static void add_word(struct parser *parser, const char *text)
{
    look_at(parser, text);
    if (strpbrk(text, KILN_OPTION_QUOTING)) {
        const char *bare = kiln_option_without_quoting(text, parser->arena);
        parser->failed |= !bare;
        look_at(parser, bare ? bare : "");
    }
    parser->out->verbatim |= kiln_option_is_open_ended(text);

    struct word *words =
        kiln_arena_grow(parser->arena, parser->words, parser->count, sizeof *words);
    parser->failed |= !words;
    if (words) {
        parser->words = words;
        words[parser->count] = classify(parser, text);
        parser->count++;
    }
}

/* Handles -D, -U and -I, whose value is the rest of the word or else the next one. */
static void add_valued(struct parser *parser, const char *word)
{
    const char *value = word[2] ? word + 2 : next_word(parser);
    if (!value) {
        add_word(parser, word);
        return;
    }
    if (word[1] != 'I') {
        add_macro(parser, value, word[1] == 'U');
    } else {
        add_text(parser, &parser->out->folders, unquoted(parser, value));
        if (hides_options(value) || kiln_option_is_open_ended(value))
            mark_unkeyable(parser, word);
        /* Dropping it must not put a stray word beside a flag, as if it were its value. */
        const char next = parser->at[strspn(parser->at, KILN_OPTION_SPACE)];
        if (!parser->after_unknown && (!next || next == '-'))
            return;
    }
    if (!word[2])
        word = kiln_arena_format(parser->arena, "%s%s%s", word, *value == '"' ? " " : "", value);
    if (word)
        add_word(parser, word);
    parser->failed |= !word;
}

static int compare_words(const void *left, const void *right)
{
    const struct word *a = left, *b = right;
    if (a->role != b->role)
        return a->role < b->role ? -1 : 1;
    if (a->role == MACRO) {
        const size_t shared = a->name_length < b->name_length ? a->name_length : b->name_length;
        const int order = memcmp(a->text + 2, b->text + 2, shared);
        if (order)
            return order;
        if (a->name_length != b->name_length)
            return a->name_length < b->name_length ? -1 : 1;
    }
    return a->position < b->position ? -1 : 1;
}

static const char *normal_form(struct parser *parser)
{
    size_t size = 1;
    for (size_t start = 0, i = 0; i <= parser->count; i++) {
        if (i < parser->count)
            size += strlen(parser->words[i].text) + 1;
        if (i < parser->count && parser->words[i].role != FIXED)
            continue;
        if (i > start)
            qsort(parser->words + start, i - start, sizeof *parser->words, compare_words);
        start = i + 1;
    }
    char *text = kiln_arena_array(parser->arena, size, 1);
    char *end = text;
    for (size_t i = 0; text && i < parser->count; i++) {
        const struct word *word = &parser->words[i];
        /* As when a caller passes a -D that the library gives to every variant. */
        if (i && word->role == MACRO && word[-1].role == MACRO &&
            !strcmp(word->text, word[-1].text))
            continue;
        if (i)
            *end++ = ' ';
        const size_t length = strlen(word->text);
        end = (char *)memcpy(end, word->text, length) + length;
    }
    return text;
}

static const char *trimmed(const char *text, struct kiln_arena *arena)
{
    text += strspn(text, KILN_OPTION_SPACE);
    size_t length = strlen(text);
    while (length && strchr(KILN_OPTION_SPACE, text[length - 1]))
        length--;
    return kiln_arena_text(arena, text, length);
}

static int compare_names(const char *a, const char *b)
{
    const size_t a_length = strcspn(a, "="), b_length = strcspn(b, "=");
    const int order = memcmp(a, b, a_length < b_length ? a_length : b_length);
    return order ? order : (a_length > b_length) - (a_length < b_length);
}

static int compare_defines(const void *left, const void *right)
{
    const char **const *a = left, **const *b = right;
    const int order = compare_names(**a, **b);
    return order ? order : (*a > *b) - (*a < *b);
}

static bool sort_defines(struct kiln_build_options *out, struct kiln_arena *arena)
{
    if (!out->defines.count)
        return true;
    out->by_name = kiln_arena_array(arena, out->defines.count, sizeof *out->by_name);
    if (!out->by_name)
        return false;
    for (size_t i = 0; i < out->defines.count; i++)
        out->by_name[i] = &out->defines.items[i];
    qsort(out->by_name, out->defines.count, sizeof *out->by_name, compare_defines);
    return true;
}

kiln_status kiln_options_parse(struct kiln_build_options *out, const char *text,
                               struct kiln_arena *arena, kiln_error **error)
{
    *out = (struct kiln_build_options){.normal = ""};
    if (!text)
        return KILN_OK;
    if (strlen(text) > KILN_MAX_OPTIONS_BYTES)
        return KILN_FAIL(error, KILN_ERROR_LIMIT,
                         "the build options are longer than the limit of %d MiB",
                         KILN_MAX_OPTIONS_BYTES >> 20);

    struct parser parser = {.out = out, .arena = arena, .at = text};
    for (const char *word; !parser.failed && (word = next_word(&parser));) {
        if (kiln_option_has_value(word))
            add_valued(&parser, word);
        else
            add_word(&parser, word);
    }
    const char *normal = out->verbatim ? trimmed(text, arena) : normal_form(&parser);
    if (parser.failed || !normal || !sort_defines(out, arena))
        return KILN_FAIL_MEMORY(error);
    out->normal = normal;
    return KILN_OK;
}

kiln_status kiln_options_join(struct kiln_build_options *out, const char *common, const char *own,
                              struct kiln_arena *arena, kiln_error **error)
{
    const char *text = kiln_arena_format(arena, "%s %s", common, own ? own : "");
    return text ? kiln_options_parse(out, text, arena, error) : KILN_FAIL_MEMORY(error);
}

bool kiln_options_take_forced(struct kiln_texts *forced, const char **text,
                              struct kiln_arena *arena)
{
    static const char flag[] = "-include ";
    if (!*text || !strstr(*text, flag))
        return true;
    char *rest = kiln_arena_format(arena, "%s", *text);
    struct parser parser = {.arena = arena, .at = rest, .failed = !rest};
    for (const char *word; !parser.failed && (word = next_word(&parser));) {
        char *start = rest + (parser.at - rest) - strlen(word);
        if (kiln_option_is_open_ended(word))
            break;
        if (kiln_option_has_value(word) && !word[2])
            next_word(&parser);
        if (!starts(start, flag) || (start > rest && start[-1] != ' '))
            continue;
        const char *file = next_word(&parser);
        if (!file || *file == '-' || strpbrk(file, KILN_OPTION_QUOTING))
            break;
        add_text(&parser, forced, file);
        memset(start, ' ', (size_t)(parser.at - start));
    }
    *text = rest;
    return !parser.failed;
}

const char *kiln_options_macro(const struct kiln_build_options *options, const char *name)
{
    size_t low = 0; /* ends past the last definition whose name is not greater */
    for (size_t high = options->defines.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (compare_names(*options->by_name[middle], name) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low || compare_names(*options->by_name[low - 1], name))
        return NULL;
    const char *equals = strchr(*options->by_name[low - 1], '=');
    return equals ? equals + 1 : "1";
}

struct kiln_key kiln_variant_key(const struct kiln_source_keys *source,
                                 const struct kiln_build_options *options)
{
    return kiln_key_of_pair(KILN_KEY_VARIANT, source->at[options->positions],
                            kiln_key_of_text(options->normal));
}
