#include "runtime/tune/tokens.h"

#include <string.h>

#define SPACES " \t\f\v"

bool kiln_token_is(const struct kiln_token *token, const char *text)
{
    return token->length == strlen(text) && !memcmp(token->text, text, token->length);
}

size_t kiln_word_length(const char *text)
{
    return strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$");
}

static size_t newline_length(const char *text)
{
    if (text[0] == '\r' && text[1] == '\n')
        return 2;
    return text[0] == '\r' || text[0] == '\n';
}

/* A copy with spliced lines joined, in which every line, the last too, ends in LF. */
static char *join_lines(const char *source, struct kiln_arena *arena)
{
    char *text = kiln_arena_array(arena, strlen(source) + 2, 1);
    if (!text)
        return NULL;
    char *to = text;
    for (const char *at = source; *at;) {
        const char *end = *at == '\\' ? at + 1 + strspn(at + 1, SPACES) : at;
        const size_t newline = newline_length(end);
        if (!newline)
            *to++ = *at;
        else if (end == at)
            *to++ = '\n';
        at = newline ? end + newline : at + 1;
    }
    *to = '\n';
    return text;
}

static size_t blank_length(const char *text)
{
    if (!strncmp(text, "//", 2))
        return strcspn(text, "\n");
    if (!strncmp(text, "/*", 2)) {
        const char *end = strstr(text + 2, "*/");
        return end ? (size_t)(end + 2 - text) : strlen(text) - 1;
    }
    return strspn(text, SPACES);
}

/* A literal that is not closed ends with its line. */
static size_t other_length(const char *text)
{
    if (*text != '"' && *text != '\'')
        return strncmp(text, "##", 2) ? 1 : 2;
    size_t length = 1;
    while (text[length] != '\n' && text[length] != *text)
        length += text[length] == '\\' && text[length + 1] != '\n' ? 2 : 1;
    return length + (text[length] == *text);
}

static bool has_trigraph(const char *source)
{
    for (const char *at = source; (at = strstr(at, "??")); at++)
        if (at[2] && strchr("=/'<>", at[2]))
            return true;
    return false;
}

static bool is_ambiguous(const struct kiln_token *token)
{
    const char *text = token->text;
    if (token->kind == KILN_TOKEN_WORD)
        return text[token->length - 1] == 'R' && text[token->length] == '"';
    return !strncmp(text, "%:", 2) || !strncmp(text, "<%", 2) || !strncmp(text, "%>", 2);
}

static bool add(struct kiln_tokens *tokens, struct kiln_token token, struct kiln_arena *arena)
{
    tokens->items = kiln_arena_grow(arena, tokens->items, tokens->count, sizeof token);
    if (!tokens->items)
        return false;
    tokens->items[tokens->count++] = token;
    tokens->ambiguous |= is_ambiguous(&token);
    return true;
}

/* Returns the start of the next line, or NULL when memory runs out. */
static const char *read_line(struct kiln_tokens *tokens, const char *at, struct kiln_arena *arena)
{
    const size_t first = tokens->count;
    bool directive = false;
    while (*at != '\n') {
        const size_t blank = blank_length(at);
        at += blank;
        if (blank)
            continue;
        struct kiln_token token = {KILN_TOKEN_WORD, at, kiln_word_length(at)};
        if (!token.length)
            token = (struct kiln_token){KILN_TOKEN_OTHER, at, other_length(at)};
        if (tokens->count == first && kiln_token_is(&token, "#")) {
            token.kind = KILN_TOKEN_DIRECTIVE;
            directive = true;
        }
        if (!add(tokens, token, arena))
            return NULL;
        at += token.length;
    }
    if (directive && !add(tokens, (struct kiln_token){KILN_TOKEN_DIRECTIVE_END, at, 1}, arena))
        return NULL;
    return at + 1;
}

bool kiln_tokens_read(struct kiln_tokens *out, const char *source, struct kiln_arena *arena)
{
    *out = (struct kiln_tokens){.ambiguous = has_trigraph(source)};
    const char *at = join_lines(source, arena);
    if (at && !strncmp(at, "\xef\xbb\xbf", 3))
        at += 3;
    while (at && *at)
        at = read_line(out, at, arena);
    return at != NULL;
}
