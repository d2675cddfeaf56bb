/*
 * These are obstacles, even in a branch that is never taken: an #include, #pragma once or -include;
 * __FILE__, or a word that starts or ends a builtin's name; a character outside ASCII, unless it is
 * in a comment or a literal; some trigraphs; the start of a comment in a #warning; Kiln's own
 * markers; and -Werror, if all the code is inside conditionals. Comments, ##, line splices,
 * __LINE__ and other pragmas are not.
 */
#include "cache/unit/complete_text.h"

#include "cache/text.h"
#include "cache/unit/builtin_names.h"
#include "cache/unit/identifier.h"
#include "cache/unit/marker.h"
#include "cache/unit/option_words.h"

/* What the next token of a line is. */
enum line_place {
    FIRST_OF_LINE,
    PART_OF_CODE,
    NAME_OF_DIRECTIVE,
    NAME_OF_PRAGMA,
    PART_OF_DIRECTIVE
};

struct text_reading {
    const char *start, *at; /* of the token in hand, and past it */
    enum line_place place;
    int depth;         /* of conditionals */
    bool unwrapped;    /* some code stands outside all conditionals */
    bool pragma, once; /* what _Pragma("once") can be made of */
};

/* The trigraphs for # and \ and the one that hides a quote; names that count even in a comment. */
static const char refused_anywhere[][16] = {"?\?=",   "?\?/",          "?\?'", KILN_MARKER_COMMENT,
                                            "__FILE", "__builtin_FILE"};

/* Joins the lines that a backslash splices. NULL when memory runs out. */
static const char *without_splices(const char *text, struct kiln_arena *arena)
{
    const char *slash = strchr(text, '\\');
    if (!slash)
        return text;
    char *joined = kiln_arena_array(arena, strlen(text) + 1, 1), *out = joined;
    if (!joined)
        return NULL;
    for (; slash; slash = strchr(text, '\\')) {
        const char *after = slash + 1 + strspn(slash + 1, " \t\f\v");
        const size_t kept = (size_t)(slash - text) + (*after != '\n');
        out = (char *)memcpy(out, text, kept) + kept;
        text = *after == '\n' ? after + 1 : slash + 1;
    }
    memcpy(out, text, strlen(text) + 1);
    return joined;
}

/* Whether it is a builtin whose value is in no key, or a part of one that ## could complete. */
static bool may_name_builtin(const char *word, size_t length)
{
    if (length < 2 || (memcmp(word, "__", 2) && memcmp(word + length - 2, "__", 2)))
        return false;
    for (const struct kiln_builtin *at = kiln_all_builtins; *at->name; at++) {
        const size_t whole = strlen(at->name);
        if (length <= whole &&
            (!memcmp(at->name, word, length) || !memcmp(at->name + whole - length, word, length)))
            return length < whole || at->positions != KILN_POSITIONS_LINES;
    }
    return false;
}

/* `words` has a space after each. */
static bool token_is(const struct text_reading *reading, const char *words)
{
    const size_t length = (size_t)(reading->at - reading->start);
    for (; *words; words = strchr(words, ' ') + 1)
        if (*words == *reading->start && !strncmp(words, reading->start, length) &&
            words[length] == ' ')
            return true;
    return false;
}

static bool is_harmless_directive(struct text_reading *reading, enum line_place place)
{
    if (token_is(reading, "pragma GCC clang "))
        reading->place = NAME_OF_PRAGMA;
    if (place == NAME_OF_DIRECTIVE)
        reading->depth += !strncmp(reading->start, "if", 2) - !strncmp(reading->start, "endif", 5);
    /* What seems to open a comment in a message does so only where the message is skipped. */
    if (token_is(reading, "warning mark ")) {
        const struct kiln_bytes message = {(const uint8_t *)reading->at,
                                           strcspn(reading->at, "\n")};
        return !kiln_bytes_contain(message, kiln_text_bytes("/*"));
    }
    return !token_is(reading, "include include_next import embed dependency once ");
}

static bool read_word(struct text_reading *reading, enum line_place place)
{
    const char *word = reading->start, *end = reading->at;
    while (kiln_is_ascii_word_char(*end))
        end++;
    reading->at = end;
    const size_t length = (size_t)(end - word);
    reading->once |= length == 4 && !memcmp(word, "once", 4);
    reading->pragma |= length == 7 && !memcmp(word, "_Pragma", 7);
    reading->unwrapped |= place < NAME_OF_DIRECTIVE && reading->depth <= 0;
    const bool opens_raw_string = *end == '"' && end[-1] == 'R' && length <= 3;
    return !opens_raw_string && !may_name_builtin(word, length) &&
           ((place != NAME_OF_DIRECTIVE && place != NAME_OF_PRAGMA) ||
            is_harmless_directive(reading, place));
}

/* One that is not closed ends with its line. */
static void read_literal(struct text_reading *reading)
{
    const char *at = reading->at;
    reading->once |= !strncmp(at + strspn(at, " \t"), "once", 4);
    while (*at && *at != '\n' && *at != *reading->start)
        at += 1 + (*at == '\\' && at[1] && at[1] != '\n');
    reading->at = at + (*at == *reading->start);
}

/* Reads on from the first character of a token or a comment. Returns whether it is harmless. */
static bool read_token(struct text_reading *reading)
{
    const char first = *reading->start, second = *reading->at;
    if (first == '/' && second == '*') {
        const char *end = strstr(reading->at + 1, "*/");
        reading->at = end ? end + 2 : reading->at + 1;
        return end != NULL;
    }
    if (first == '/' && second == '/') {
        reading->at += strcspn(reading->at, "\n");
        return true;
    }
    const enum line_place place = reading->place;
    reading->place = place < NAME_OF_DIRECTIVE ? PART_OF_CODE : PART_OF_DIRECTIVE;
    if (kiln_is_ascii_word_char(first))
        return read_word(reading, place);
    if (first == '"' || first == '\'')
        read_literal(reading);
    if (place == FIRST_OF_LINE && (first == '#' || (first == '%' && second == ':'))) {
        reading->place = NAME_OF_DIRECTIVE;
        reading->at += first == '%';
    }
    /* Some compilers take a no-break space for white space. */
    return !kiln_is_foreign_char(first);
}

const char *kiln_text_obstacle(const char *text, const struct kiln_build_options *options,
                               struct kiln_arena *arena)
{
    for (size_t i = 0; i < KILN_COUNT(refused_anywhere); i++)
        if (strstr(text, refused_anywhere[i]))
            return refused_anywhere[i];
    const char *word = options->normal;
    for (size_t length; (length = kiln_next_reserved_word(&word)); word += length)
        if (may_name_builtin(word, length))
            return kiln_arena_text(arena, word, length);

    /* A splice in the options could hide the word. */
    struct text_reading reading = {.at = without_splices(text, arena),
                                   .pragma = strstr(options->normal, "_Pragma") != NULL,
                                   .once = strstr(options->normal, "once") ||
                                           strchr(options->normal, '\n')};
    if (!reading.at)
        return NULL;
    while (*(reading.start = reading.at++)) {
        if (*reading.start == '\n')
            reading.place = FIRST_OF_LINE;
        else if (!kiln_is_space_char(*reading.start) && !read_token(&reading))
            return kiln_is_foreign_char(*reading.start)
                       ? "a character outside ASCII"
                       : kiln_arena_format(arena, "`%.*s`", (int)strcspn(reading.start, "\n"),
                                           reading.start);
    }
    if (reading.pragma && reading.once)
        return "_Pragma and the word `once`";
    /* A compiler may warn of an include guard that tests one macro and defines another. */
    const bool warnings_fail =
        options->driver.warnings_fail || kiln_options_fail_warnings(options->normal);
    return warnings_fail && !reading.unwrapped ? "-Werror and no code outside an #if" : "";
}
