#include "cache/source/expand.h"

#include "cache/source/scan.h"

enum {
    MOST_TOKENS = 4096, /* in one list */
    MOST_PARAMETERS = 32,
    MOST_NESTED = 32 /* arguments within arguments */
};

/* One use of a macro. */
struct call {
    struct kiln_pp_tokens body;
    size_t count;
    bool takes_arguments, variadic;
    struct kiln_pp_token parameters[MOST_PARAMETERS];
    struct kiln_pp_tokens arguments[MOST_PARAMETERS];
};

static void fail(struct kiln_expander *expander, enum kiln_expansion result)
{
    if (expander->result == KILN_EXPANDED)
        expander->result = result;
}

static void fail_memory(struct kiln_expander *expander)
{
    expander->branches->failed = true;
    fail(expander, KILN_UNPROVEN);
}

bool kiln_pp_token_is(const struct kiln_pp_token *token, const char *text)
{
    return token->length == strlen(text) && !strncmp(token->text, text, token->length);
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

bool kiln_pp_token_is_name(const struct kiln_pp_token *token)
{
    return token->length && !is_digit(*token->text) && kiln_identifier_length(token->text);
}

static void add(struct kiln_expander *expander, struct kiln_pp_tokens *list,
                struct kiln_pp_token token)
{
    if (list->count == MOST_TOKENS || !kiln_branches_step(expander->branches, 4)) {
        fail(expander, KILN_UNPROVEN);
        return;
    }
    /* Doubling from 16 spares the many short lists most of their allocations. */
    struct kiln_pp_token *items = !list->count ? kiln_arena_array(expander->arena, 16, sizeof token)
                                  : list->count < 16 ? list->items
                                                     : kiln_arena_grow(expander->arena, list->items,
                                                                       list->count, sizeof token);
    if (!items) {
        fail_memory(expander);
        return;
    }
    list->items = items;
    items[list->count++] = token;
}

static size_t number_length(const char *text)
{
    size_t length = 1;
    while (text[length] == '.' || kiln_is_word_char(text[length]) ||
           ((text[length] == '+' || text[length] == '-') && strchr("eEpP", text[length - 1])))
        length++;
    return length;
}

/* 0 for what Kiln does not follow: a comment in an option, an unclosed literal, a digraph. */
static size_t token_length(const char *text)
{
    static const char pairs[] = "-> ++ -- << >> <= >= == != && || *= /= %= += -= &= ^= |= ## ^^";
    static const char doubtful[] = "// /* ?? <: :> <% %> %: ::";
    if (is_digit(text[0]) || (text[0] == '.' && is_digit(text[1])))
        return number_length(text);
    if (kiln_identifier_length(text))
        return kiln_identifier_length(text);
    if (*text == '"' || *text == '\'') {
        const size_t length = strcspn(text + 1, (char[]){*text, '\\', 0});
        return text[length + 1] == *text ? length + 2 : 0;
    }
    if (!strncmp(text, "...", 3) || !strncmp(text, "<<=", 3) || !strncmp(text, ">>=", 3))
        return 3;
    const char pair[] = {text[0], text[1], 0};
    const bool paired = text[1] && text[1] != ' ';
    if (*text == '\\' || (paired && strstr(doubtful, pair)))
        return 0;
    return paired && strstr(pairs, pair) ? 2 : 1;
}

static struct kiln_pp_tokens split(struct kiln_expander *expander, const char *text)
{
    struct kiln_pp_tokens tokens = {0};
    while (!expander->result && text[strspn(text, " ")]) {
        struct kiln_pp_token token = {.text = text + strspn(text, " "), .spaced = *text == ' '};
        token.length = token_length(token.text);
        if (!token.length)
            fail(expander, KILN_UNPROVEN);
        add(expander, &tokens, token);
        text = token.text + token.length;
    }
    return tokens;
}

/* ---- The input: tokens that are pushed in front of those still to be read --------------------*/

struct input {
    struct kiln_pp_tokens tokens;
    size_t position;
    struct kiln_macro *macro; /* whose expansion they are, or NULL */
    struct input *below;
};

/* The next token, or NULL. A macro can be expanded again once its last token has been passed. */
static const struct kiln_pp_token *peek(struct input **input)
{
    for (; *input && (*input)->position == (*input)->tokens.count; *input = (*input)->below)
        if ((*input)->macro)
            (*input)->macro->expanding = false;
    return *input ? &(*input)->tokens.items[(*input)->position] : NULL;
}

/* Takes the next token that is not empty. An empty one hands its space on. */
static bool next(struct kiln_pp_token *out, struct input **input)
{
    bool spaced = false;
    for (const struct kiln_pp_token *token; (token = peek(input));) {
        (*input)->position++;
        *out = *token;
        out->spaced = spaced |= token->spaced;
        if (token->length)
            return true;
    }
    *out = (struct kiln_pp_token){.text = "", .spaced = spaced};
    return false;
}

static struct kiln_macro *macro_of(struct kiln_expander *expander, struct kiln_pp_token *token)
{
    if (token->painted || !kiln_pp_token_is_name(token))
        return NULL;
    struct kiln_macro *macro = kiln_branches_macro(expander->branches, token->text);
    if (!macro)
        fail_memory(expander);
    token->painted = macro && macro->expanding;
    return token->painted ? NULL : macro;
}

/* ---- One call --------------------------------------------------------------------------------*/

static struct kiln_pp_tokens expand_tokens(struct kiln_expander *expander,
                                           struct kiln_pp_tokens tokens);

static const char *without_quoting(struct kiln_expander *expander, const char *text)
{
    char *copy = kiln_arena_array(expander->arena, strlen(text) + 1, 1), *end = copy;
    expander->met_quoted = true;
    if (!copy) {
        fail_memory(expander);
        return "";
    }
    for (; *text; text++) {
        if (text[0] == '\\' && text[1] == '"')
            *end++ = *++text;
        else if (*text != '"' || expander->keep_quotes)
            *end++ = *text;
    }
    return copy;
}

static void read_definition(struct call *call, struct kiln_expander *expander,
                            const struct kiln_definition *definition)
{
    const char *text = definition->text;
    text = definition->kind == KILN_QUOTED ? without_quoting(expander, text) : text;
    call->body = split(expander, text);
    call->takes_arguments = *text == '(';
    for (bool named = false; call->takes_arguments && !expander->result;) {
        if (call->body.count <= 1 || call->count == MOST_PARAMETERS) {
            fail(expander, KILN_UNPROVEN);
            return;
        }
        call->body.count--;
        const struct kiln_pp_token *token = ++call->body.items;
        if (kiln_pp_token_is(token, ")")) {
            call->body.items++;
            call->body.count--;
            return;
        }
        call->variadic = kiln_pp_token_is(token, "...");
        if (call->variadic && !named)
            call->parameters[call->count++] = (struct kiln_pp_token){"__VA_ARGS__", .length = 11};
        named = kiln_pp_token_is_name(token);
        if (named)
            call->parameters[call->count++] = *token;
    }
}

static void read_arguments(struct call *call, struct kiln_expander *expander, struct input **input)
{
    size_t index = 0, depth = 0;
    struct kiln_pp_token token;
    next(&token, input);
    while (!expander->result && next(&token, input) && (depth || !kiln_pp_token_is(&token, ")"))) {
        depth += kiln_pp_token_is(&token, "(");
        depth -= kiln_pp_token_is(&token, ")");
        macro_of(expander, &token);
        if (!depth && kiln_pp_token_is(&token, ",") &&
            !(call->variadic && index + 1 == call->count))
            index++;
        else if (index < call->count)
            add(expander, &call->arguments[index], token);
        else
            fail(expander, KILN_ILL_FORMED);
    }
    if (!token.length || (index && index >= call->count) ||
        index + 1 + call->variadic < call->count)
        fail(expander, KILN_ILL_FORMED);
}

static const struct kiln_pp_tokens *argument_for(const struct call *call,
                                                 const struct kiln_pp_token *token)
{
    for (size_t i = 0; i < call->count; i++)
        if (call->parameters[i].length == token->length &&
            !memcmp(call->parameters[i].text, token->text, token->length))
            return &call->arguments[i];
    return NULL;
}

static struct kiln_pp_token keep_token(struct kiln_expander *expander, struct kiln_buffer *text)
{
    struct kiln_pp_token token = {.text = "", .length = 0};
    const char *copy = kiln_arena_text(expander->arena, kiln_buffer_text(text), text->size);
    if (!copy || text->failed)
        fail_memory(expander);
    else if (!kiln_branches_step(expander->branches, text->size))
        fail(expander, KILN_UNPROVEN);
    else
        token = (struct kiln_pp_token){.text = copy, .length = text->size};
    kiln_buffer_release(text);
    return token;
}

/* Compilers differ on where a space survives expansion, so a name with one in it is not proven. */
static struct kiln_pp_token stringize(struct kiln_expander *expander,
                                      const struct kiln_pp_tokens *tokens)
{
    struct kiln_buffer text = {0};
    kiln_buffer_add_text(&text, "\"");
    KILN_EACH (const struct kiln_pp_token, token, *tokens) {
        if (token->spaced && token > tokens->items)
            fail(expander, KILN_UNPROVEN);
        if (*token->text == '"')
            fail(expander, KILN_ILL_FORMED); /* no file is named with the escaped quotes */
        kiln_buffer_add(&text, token->text, token->length);
    }
    kiln_buffer_add_text(&text, "\"");
    return keep_token(expander, &text);
}

static void paste(struct kiln_expander *expander, struct kiln_pp_token *left,
                  struct kiln_pp_token right)
{
    /* Before variable arguments, a comma is not pasted but may be dropped. */
    if (kiln_pp_token_is(left, ","))
        fail(expander, KILN_UNPROVEN);
    const bool spaced = left->spaced;
    if (left->length && right.length) {
        struct kiln_buffer text = {0};
        kiln_buffer_add(&text, left->text, left->length);
        kiln_buffer_add(&text, right.text, right.length);
        *left = keep_token(expander, &text);
        const size_t length = token_length(left->text);
        if (length != left->length)
            fail(expander, length && *right.text != '"' ? KILN_ILL_FORMED : KILN_UNPROVEN);
    } else if (right.length) {
        *left = right;
    }
    left->spaced = spaced;
}

/* What the body's token at `*index` gives way to. A `#` takes the next one with it. */
static struct kiln_pp_tokens replacement(struct kiln_expander *expander, const struct call *call,
                                         size_t *index, bool pasted)
{
    struct kiln_pp_token *token = &call->body.items[*index];
    const bool last = *index + 1 == call->body.count;
    const struct kiln_pp_tokens *argument = argument_for(call, token);
    if (argument)
        return pasted || (!last && kiln_pp_token_is(token + 1, "##"))
                   ? *argument
                   : expand_tokens(expander, *argument);
    if (!call->takes_arguments || !kiln_pp_token_is(token, "#"))
        return (struct kiln_pp_tokens){token, 1};
    struct kiln_pp_tokens string = {0};
    argument = last ? NULL : argument_for(call, &call->body.items[++*index]);
    if (argument)
        add(expander, &string, stringize(expander, argument));
    else
        fail(expander, KILN_UNPROVEN);
    return string;
}

static struct kiln_pp_tokens substitute(struct kiln_expander *expander, const struct call *call,
                                        bool spaced)
{
    struct kiln_pp_tokens out = {0};
    for (size_t i = 0; !expander->result && i < call->body.count; i++) {
        const bool pasted = kiln_pp_token_is(&call->body.items[i], "##");
        if (pasted && (!out.count || ++i == call->body.count)) {
            fail(expander, KILN_UNPROVEN);
            break;
        }
        const bool own_space = i ? call->body.items[i].spaced : spaced;
        const struct kiln_pp_tokens tokens = replacement(expander, call, &i, pasted);
        struct kiln_pp_token first =
            tokens.count ? tokens.items[0] : (struct kiln_pp_token){.text = ""};
        first.spaced = own_space;
        if (pasted)
            paste(expander, &out.items[out.count - 1], first);
        else
            add(expander, &out, first);
        for (size_t j = 1; j < tokens.count; j++)
            add(expander, &out, tokens.items[j]);
    }
    if (!call->body.count)
        add(expander, &out, (struct kiln_pp_token){.text = "", .spaced = spaced});
    return out;
}

/* Whether the next token that is not empty is `(`. Nothing is taken. */
static bool opens_call(const struct input *input)
{
    for (; input; input = input->below)
        for (size_t i = input->position; i < input->tokens.count; i++)
            if (input->tokens.items[i].length)
                return kiln_pp_token_is(&input->tokens.items[i], "(");
    return false;
}

/* Pushes the expansion of a token. Returns false if it has none. */
static bool expand_token(struct kiln_expander *expander, struct kiln_pp_token *token,
                         struct input **input)
{
    struct kiln_macro *macro = macro_of(expander, token);
    const struct kiln_definition *definition = macro ? expander->choose(expander, macro) : NULL;
    if (!definition)
        return false;
    struct call call = {.count = 0};
    read_definition(&call, expander, definition);
    if (call.takes_arguments && !opens_call(*input))
        return false;
    if (call.takes_arguments)
        read_arguments(&call, expander, input);
    struct input *pushed = kiln_arena_array(expander->arena, 1, sizeof *pushed);
    if (!pushed) {
        fail_memory(expander);
        return false;
    }
    *pushed = (struct input){substitute(expander, &call, token->spaced), 0, macro, *input};
    *input = pushed;
    macro->expanding = true;
    return true;
}

static struct kiln_pp_tokens expand_tokens(struct kiln_expander *expander,
                                           struct kiln_pp_tokens tokens)
{
    struct kiln_pp_tokens out = {0};
    struct input bottom = {.tokens = tokens}, *input = &bottom;
    struct kiln_pp_token token = {.text = ""};
    bool after_defined = false;
    if (++expander->depth > MOST_NESTED)
        fail(expander, KILN_UNPROVEN);
    while (!expander->result && next(&token, &input)) {
        if (after_defined || !expand_token(expander, &token, &input))
            add(expander, &out, token);
        const bool defined = expander->in_condition && kiln_pp_token_is(&token, "defined");
        /* What `defined` means in an argument or an expansion is up to the compiler. */
        if (defined && (expander->depth > 1 || input != &bottom))
            fail(expander, KILN_UNPROVEN);
        after_defined = defined || (after_defined && kiln_pp_token_is(&token, "("));
    }
    /* An empty expansion at the end of an argument leaves its space to what follows. */
    if (--expander->depth && token.spaced)
        add(expander, &out, token);
    for (; input; input = input->below)
        if (input->macro)
            input->macro->expanding = false;
    return out;
}

struct kiln_pp_tokens kiln_expand(struct kiln_expander *expander, const char *text)
{
    expander->result = KILN_EXPANDED;
    return expand_tokens(expander, split(expander, text));
}
