#include "runtime/tune/outline.h"

#include <stdint.h>
#include <string.h>

#define NO_TOKEN SIZE_MAX

enum {
    MAX_CONDITIONAL_DEPTH = 64
};

struct nesting {
    long braces, parentheses;
};

struct outliner {
    struct kiln_outline *outline;
    const struct kiln_token *tokens;
    struct kiln_arena *arena;
    struct nesting now;
    struct nesting branches[MAX_CONDITIONAL_DEPTH]; /* at each open `#if`; [0] is the file */
    size_t depth;
    size_t name; /* of the function whose head or body this may be, or NO_TOKEN */
    bool unbalanced, failed;
};

static void define(struct outliner *outliner, struct kiln_definition definition)
{
    struct kiln_outline *outline = outliner->outline;
    struct kiln_definition *items =
        kiln_arena_grow(outliner->arena, outline->items, outline->count, sizeof definition);
    if (!items) {
        outliner->failed = true;
        return;
    }
    outline->items = items;
    items[outline->count++] = definition;
}

/* Returns false if the token closes a bracket that was opened outside `floor`. */
static bool nest(struct nesting *nesting, const struct kiln_token *token, struct nesting floor)
{
    nesting->braces += kiln_token_is(token, "{") - kiln_token_is(token, "}");
    nesting->parentheses += kiln_token_is(token, "(") - kiln_token_is(token, ")");
    return nesting->braces >= floor.braces && nesting->parentheses >= floor.parentheses;
}

static bool is_level(struct nesting a, struct nesting b)
{
    return a.braces == b.braces && a.parentheses == b.parentheses;
}

static void read_macro(struct outliner *outliner, size_t name, size_t end)
{
    const struct nesting none = {0};
    struct nesting nesting = none;
    for (size_t i = name; i < end; i++)
        outliner->unbalanced |= !nest(&nesting, &outliner->tokens[i], none);
    outliner->unbalanced |= !is_level(nesting, none);
    define(outliner, (struct kiln_definition){name, end, true});
}

static void read_conditional(struct outliner *outliner, const struct kiln_token *word)
{
    if (!strncmp(word->text, "if", 2)) {
        if (outliner->depth + 1 < MAX_CONDITIONAL_DEPTH)
            outliner->branches[++outliner->depth] = outliner->now;
        else
            outliner->unbalanced = true;
    } else if (!strncmp(word->text, "el", 2) || kiln_token_is(word, "endif")) {
        outliner->unbalanced |= !is_level(outliner->now, outliner->branches[outliner->depth]);
        if (outliner->depth && kiln_token_is(word, "endif"))
            outliner->depth--;
    }
}

/* Returns the index of its last token. */
static size_t read_directive(struct outliner *outliner, size_t start)
{
    const struct kiln_token *word = &outliner->tokens[start + 1];
    size_t end = start;
    while (outliner->tokens[end].kind != KILN_TOKEN_DIRECTIVE_END)
        end++;
    if (kiln_token_is(word, "define") && word[1].kind == KILN_TOKEN_WORD)
        read_macro(outliner, start + 2, end);
    else if (!strncmp(word->text, "include", 7) || kiln_token_is(word, "import"))
        outliner->outline->includes = true;
    else
        read_conditional(outliner, word);
    return end;
}

/* A function is a word, parentheses and braces, with not even a directive between the three. */
static void read_code(struct outliner *outliner, size_t at)
{
    const struct kiln_token *token = &outliner->tokens[at];
    const struct nesting none = {0};
    const bool outside = is_level(outliner->now, none);
    if (outside && kiln_token_is(token, "("))
        outliner->name = at && token[-1].kind == KILN_TOKEN_WORD ? at - 1 : NO_TOKEN;
    else if (outside && !(kiln_token_is(token, "{") && at && kiln_token_is(token - 1, ")")))
        outliner->name = NO_TOKEN;
    outliner->unbalanced |= !nest(&outliner->now, token, outliner->branches[outliner->depth]);
    if (outliner->name != NO_TOKEN && kiln_token_is(token, "}") && is_level(outliner->now, none))
        define(outliner, (struct kiln_definition){outliner->name, at + 1, false});
}

bool kiln_outline_make(struct kiln_outline *out, const struct kiln_tokens *tokens,
                       struct kiln_arena *arena)
{
    *out = (struct kiln_outline){0};
    struct outliner outliner = {out, tokens->items, arena, .name = NO_TOKEN};
    for (size_t at = 0; at < tokens->count; at++) {
        if (tokens->items[at].kind == KILN_TOKEN_DIRECTIVE)
            at = read_directive(&outliner, at);
        else
            read_code(&outliner, at);
    }
    if (outliner.unbalanced)
        out->count = 0;
    return !outliner.failed;
}
