#include "cache/options.h"

#include "cache/fail.h"
#include "cache/limits.h"
#include "cache/scan.h"

#include <stdlib.h>

#define SPACE " \t\n\r\v\f"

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
    bool doubtful;      /* drivers disagree on where the words end */
    bool failed;
};

static bool starts(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

static size_t occurrences(const char *text, char c)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == c;
    return count;
}

/* Whether a driver may take the word to run on into the next one. */
static bool is_open_ended(const char *word)
{
    const char last = word[strlen(word) - 1];
    return occurrences(word, '"') % 2 || occurrences(word, '\'') % 2 || last == '\\' ||
           strstr(word, "\\\" ") || strstr(word, "/*") || strstr(word, "?\?/");
}

/* Whether a driver that ignores quotes would find more options inside a folder's name. */
static bool hides_options(const char *folder)
{
    for (const char *dash = folder; (dash = strchr(dash, '-')); dash++)
        if ((dash == folder || strchr(SPACE, dash[-1])) && dash[1] != ' ')
            return true;
    return false;
}

/* The next word, in which paired double quotes hold white space. NULL at the end. */
static const char *next_word(struct parser *parser)
{
    const char *start = parser->at + strspn(parser->at, SPACE);
    const char *end = start;
    while (*(end += strcspn(end, SPACE "\"")) == '"') {
        const char *closing = strchr(end + 1, '"');
        end = (closing ? closing : end) + 1;
    }
    parser->at = end;
    if (end == start)
        return NULL;
    const char *word = kiln_arena_text(parser->arena, start, (size_t)(end - start));
    parser->failed |= !word;
    return word;
}

static void add_unquoted(struct parser *parser, struct kiln_texts *list, const char *text)
{
    size_t length = strlen(text);
    if (length >= 2 && strchr("\"'", text[0]) && text[length - 1] == text[0]) {
        text++;
        length -= 2;
    }
    const char *copy = kiln_arena_text(parser->arena, text, length);
    const char **items = kiln_arena_grow(parser->arena, list->items, list->count, sizeof *items);
    if (!copy || !items) {
        parser->failed = true;
        return;
    }
    list->items = items;
    items[list->count++] = copy;
}

static void mark_unkeyable(struct parser *parser, const char *word)
{
    parser->out->unkeyable = kiln_arena_format(
        parser->arena, "the option %s depends on something that Kiln cannot see", word);
    parser->failed |= !parser->out->unkeyable;
}

/* Options that read files, or that reach the compiler's insides. */
static bool is_opaque(const char *word)
{
    static const char prefixes[][5] = {"-i", "--i", "-X", "-Wp,", "@", "-I-"};
    for (size_t i = 0; i < KILN_COUNT(prefixes); i++)
        if (starts(word, prefixes[i]))
            return true;
    return false;
}

static struct word classify(struct parser *parser, const char *text)
{
    struct word word = {text, FIXED, 0, parser->count};
    if (starts(text, "-D") || starts(text, "-U")) {
        word.name_length = kiln_identifier_length(text + 2);
        if (word.name_length && strchr("=(", text[2 + word.name_length]) &&
            !text[strcspn(text, SPACE)])
            word.role = MACRO;
    } else if (starts(text, "-cl-") || !strcmp(text, "-w") || !strcmp(text, "-Werror") ||
               !strcmp(text, "-g")) {
        word.role = FLAG;
    }
    const bool may_take_argument =
        word.role == FIXED && *text == '-' && !strchr("DUI", text[1]) && !strchr(text, '=');
    /* A flag with a separate value, such as `-cl-nv-maxrregcount 32`, stays beside it. */
    const char next = parser->at[strspn(parser->at, SPACE)];
    if (parser->after_unknown || (word.role == FLAG && next && next != '-'))
        word.role = FIXED;
    parser->after_unknown = may_take_argument;
    return word;
}

static void add_word(struct parser *parser, const char *text)
{
    const struct kiln_sight sight = kiln_sight_of_text(text);
    if (sight.positions > parser->out->positions)
        parser->out->positions = sight.positions;
    if (sight.blind || is_opaque(text))
        mark_unkeyable(parser, text);
    parser->doubtful |= is_open_ended(text);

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
    if (word[1] == 'D')
        add_unquoted(parser, &parser->out->defines, value);
    if (word[1] == 'I') {
        add_unquoted(parser, &parser->out->folders, value);
        if (hides_options(value) || is_open_ended(value))
            mark_unkeyable(parser, word);
        /* Dropping it must not put a stray word beside a flag, as if it were its value. */
        const char next = parser->at[strspn(parser->at, SPACE)];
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
        end = mempcpy(end, word->text, strlen(word->text));
    }
    return text;
}

static const char *trimmed(const char *text, struct kiln_arena *arena)
{
    text += strspn(text, SPACE);
    size_t length = strlen(text);
    while (length && strchr(SPACE, text[length - 1]))
        length--;
    return kiln_arena_text(arena, text, length);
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
        if (word[0] == '-' && word[1] && strchr("DUI", word[1]))
            add_valued(&parser, word);
        else
            add_word(&parser, word);
    }
    const char *normal = parser.doubtful ? trimmed(text, arena) : normal_form(&parser);
    if (parser.failed || !normal)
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

const char *kiln_options_macro(const struct kiln_build_options *options, const char *name)
{
    const size_t length = strlen(name);
    for (size_t i = options->defines.count; i-- > 0;) {
        const char *define = options->defines.items[i];
        if (!strncmp(define, name, length) && strchr("=", define[length]))
            return define[length] ? define + length + 1 : "1";
    }
    return NULL;
}

struct kiln_key kiln_variant_key(const struct kiln_source_keys *source,
                                 const struct kiln_build_options *options)
{
    return kiln_key_of_pair(KILN_KEY_VARIANT, source->at[options->positions],
                            kiln_key_of_text(options->normal));
}
