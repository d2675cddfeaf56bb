#include "cache/source/brackets.h"

#include "cache/source/expand.h"

/* One that is open. They form a stack, whose lower parts the arms of a conditional share. */
struct kiln_bracket {
    const struct kiln_bracket *outer;
    size_t depth;
    const char
        *call; /* up to the bracket, from the name before it, as in `f(` or `f(x)(`; or NULL */
};

static size_t depth_of(const struct kiln_bracket *bracket)
{
    return bracket ? bracket->depth : 0;
}

static void push(struct kiln_brackets *brackets, const char *call)
{
    struct kiln_bracket *added = kiln_arena_array(brackets->branches->arena, 1, sizeof *added);
    brackets->branches->failed |= !added;
    if (added) {
        *added = (struct kiln_bracket){brackets->open, depth_of(brackets->open) + 1, call};
        brackets->open = added;
    }
}

static void pop(struct kiln_brackets *brackets)
{
    brackets->open = brackets->open ? brackets->open->outer : NULL;
}

/* Replaces each literal with spaces, and all white space too. */
static void blank_out(char *text)
{
    for (char *at = text; (at = strpbrk(at, "\"'\t\n\f\v"));) {
        const char opening = *at;
        *at++ = ' ';
        for (bool inside = opening == '"' || opening == '\''; inside && *at; *at++ = ' ') {
            inside = *at != opening;
            if (*at == '\\' && at[1])
                *at++ = ' ';
        }
    }
}

/* NULL if no name stands before the bracket. */
static const char *call_at(struct kiln_branches *branches, const char *text, const char *bracket)
{
    const char *start = bracket;
    for (size_t depth = 0; start > text && (depth || strchr(" )", start[-1])); start--)
        depth += (size_t)((start[-1] == ')') - (start[-1] == '('));
    const char *end = start;
    while (start > text && kiln_is_word_char(start[-1]))
        start--;
    if (start == end || !kiln_branches_step(branches, (size_t)(bracket - start) / 8))
        return NULL;
    const char *call = kiln_arena_text(branches->arena, start, (size_t)(bracket + 1 - start));
    branches->failed |= !call;
    return call;
}

/* The line's own tokens start at `own`. */
static void follow(struct kiln_brackets *brackets, const char *text, const char *own)
{
    size_t depth = 0;
    for (const char *at = own; (at = strpbrk(at, "()")); at++) {
        if (*at == ')' && !depth)
            pop(brackets);
        else
            depth += *at == '(' ? 1 : (size_t)-1;
    }
    if (!depth)
        return;
    const char **opened = kiln_arena_array(brackets->branches->arena, depth, sizeof *opened);
    brackets->branches->failed |= !opened;
    size_t left = opened ? depth : 0, closed = 0;
    for (const char *at = own + strlen(own); left;) {
        closed += *--at == ')';
        if (*at == '(' && closed)
            closed--;
        else if (*at == '(')
            opened[--left] = at;
    }
    for (size_t i = 0; opened && i < depth; i++)
        push(brackets, call_at(brackets->branches, text, opened[i]));
}

static void follow_macros(struct kiln_brackets *brackets, const char *text)
{
    for (size_t length; *text; text += length ? length : 1) {
        length = kiln_identifier_length(text);
        const struct kiln_macro *macro =
            length ? kiln_branches_macro(brackets->branches, text) : NULL;
        if (macro && macro->opens_bracket)
            push(brackets, macro->name);
    }
}

static void read_definition(struct kiln_brackets *brackets, const char *directive)
{
    const char *name = kiln_directive_operand(directive, "define");
    struct kiln_macro *macro = name ? kiln_branches_macro(brackets->branches, name) : NULL;
    if (macro)
        brackets->macros_open = macro->opens_bracket = true;
}

static void read_line(struct kiln_brackets *brackets, const struct kiln_line *line)
{
    struct kiln_buffer tokens = {0};
    if (line->first == '(' && brackets->previous.start)
        kiln_scan_tokens(&tokens, &brackets->previous);
    kiln_buffer_add_text(&tokens, " ");
    const size_t own = tokens.size;
    kiln_scan_tokens(&tokens, line);
    brackets->branches->failed |= tokens.failed;
    if (!tokens.failed) {
        blank_out((char *)tokens.data);
        if (brackets->macros_open)
            follow_macros(brackets, kiln_buffer_text(&tokens) + own);
        follow(brackets, kiln_buffer_text(&tokens), kiln_buffer_text(&tokens) + own);
    }
    kiln_buffer_release(&tokens);
}

void kiln_brackets_add_line(struct kiln_brackets *brackets, const struct kiln_line *line)
{
    const struct kiln_branches *branches = brackets->branches;
    if (!line->first || branches->current->live[KILN_VIEW_PRESUMED] == KILN_NO)
        return;
    if (line->directive && line->brackets > 0)
        read_definition(brackets, line->directive);
    if (line->directive)
        return;
    if (branches->evaluating && (line->brackets || brackets->open || brackets->macros_open))
        read_line(brackets, line);
    for (int i = 0; !branches->evaluating && i < line->brackets; i++)
        push(brackets, NULL);
    for (int i = 0; !branches->evaluating && i > line->brackets; i--)
        pop(brackets);
    if (branches->evaluating)
        brackets->previous = *line;
}

void kiln_brackets_enter_arm(struct kiln_brackets *brackets, const struct kiln_branch *previous)
{
    struct kiln_branch *arm = brackets->branches->current;
    arm->brackets_before = previous ? previous->brackets_before : brackets->open;
    arm->brackets_after = previous ? previous->brackets_after : NULL;
    brackets->open = arm->brackets_before;
}

static const struct kiln_bracket *deeper(const struct kiln_bracket *a, const struct kiln_bracket *b)
{
    return depth_of(a) > depth_of(b) ? a : b;
}

/* Whatever some arm leaves open counts as open. */
void kiln_brackets_leave_arm(struct kiln_brackets *brackets)
{
    struct kiln_branch *arm = brackets->branches->current;
    if (arm->taken[KILN_VIEW_PRESUMED] != KILN_NO)
        arm->brackets_after = deeper(arm->brackets_after, brackets->open);
    brackets->open = arm->brackets_after;
    /* With no arm taken, what was open stays so. What this one opened, another #if may close. */
    if (arm->settled[KILN_VIEW_PRESUMED] == KILN_NO ||
        (arm->settled[KILN_VIEW_PRESUMED] == KILN_MAYBE && !brackets->branches->evaluating))
        brackets->open = deeper(arm->brackets_before, brackets->open);
}

/* Of several definitions, one that takes arguments is the one to beware of. */
static const struct kiln_definition *choose(struct kiln_expander *self, struct kiln_macro *macro)
{
    static const struct kiln_definition of_driver = {.kind = KILN_DEFINED, .text = "(x) x"};
    struct kiln_definitions definitions;
    const struct kiln_definition *chosen = NULL;
    kiln_branches_definitions(&definitions, self->branches, macro, KILN_VIEW_PRESUMED);
    for (size_t i = 0; i < definitions.count; i++)
        if (definitions.items[i]->kind == KILN_DEFINED &&
            (!chosen || *definitions.items[i]->text == '('))
            chosen = definitions.items[i];
    /* Clang's header has as_float() and its like as macros. */
    const bool reinterprets = !strncmp(macro->name, "as_", 3) && !strchr(macro->name + 3, '_');
    return !chosen && (reinterprets || !strcmp(macro->name, "_Pragma")) ? &of_driver : chosen;
}

bool kiln_brackets_in_macro(const struct kiln_brackets *brackets)
{
    struct kiln_arena arena = {0};
    struct kiln_expander expander = {brackets->branches, &arena, choose, .in_condition = false};
    for (const struct kiln_bracket *at = brackets->open;
         at && expander.result != KILN_ILL_FORMED && kiln_branches_step(brackets->branches, 1);
         at = at->outer)
        if (at->call)
            kiln_expand(&expander, at->call);
    kiln_arena_release(&arena);
    return expander.result == KILN_ILL_FORMED;
}
