#include "cache/source/computed.h"

#include "cache/source/expand.h"

#include <inttypes.h>

enum {
    MOST_MACROS = 128, /* in one expansion */
    MOST_CANDIDATES = 256
};

/* A macro that the expansion has met, and which of its definitions is being tried. */
struct choice {
    struct kiln_macro *macro;
    const struct kiln_definition *definition;
    size_t index, count;
};

struct chooser {
    struct kiln_expander base;
    struct choice choices[MOST_MACROS];
    size_t count;
    const char *culprit; /* the macro that left the expansion unproven, or NULL */
    bool drivers_own;
};

uint64_t kiln_definition_number(const struct kiln_definition *definition)
{
    /* The same text has the same number, so a flattened source can be edited and flattened again.
     */
    if (!definition->branch)
        return 0;
    if (definition->kind != KILN_DEFINED)
        return definition->kind == KILN_UNDEFINED ? 1 : 2;
    return kiln_load64(kiln_key_of_text(definition->text).bytes) >> 2 | 4;
}

static void load(struct choice *choice, struct kiln_branches *branches)
{
    struct kiln_definitions definitions;
    kiln_branches_definitions(&definitions, branches, choice->macro, KILN_VIEW_TEXT);
    choice->count = definitions.count;
    choice->definition = definitions.items[choice->index < choice->count ? choice->index : 0];
}

static const struct kiln_definition *choose(struct kiln_expander *self, struct kiln_macro *macro)
{
    struct chooser *chooser = (struct chooser *)self;
    struct choice *choice = chooser->choices;
    while (choice < chooser->choices + chooser->count && choice->macro != macro)
        choice++;
    if (choice == chooser->choices + MOST_MACROS) {
        self->result = KILN_UNPROVEN;
        return NULL;
    }
    if (choice == chooser->choices + chooser->count) {
        *choice = (struct choice){.macro = macro};
        load(choice, self->branches);
        chooser->count++;
    }
    const enum kiln_definition_kind kind = choice->definition->kind;
    const bool drivers_own =
        kind == KILN_UNSEEN && (!strncmp(macro->name, "__", 2) || !strcmp(macro->name, "_Pragma"));
    if (drivers_own || kind == KILN_UNKNOWN) {
        self->result = KILN_UNPROVEN;
        chooser->culprit = macro->name;
        chooser->drivers_own = drivers_own;
    }
    return kind == KILN_DEFINED || kind == KILN_QUOTED ? choice->definition : NULL;
}

/* Moves on to the next choice of definitions. Returns false after the last. */
static bool advance(struct chooser *chooser)
{
    for (; chooser->count; chooser->count--) {
        struct choice *last = &chooser->choices[chooser->count - 1];
        if (++last->index < last->count) {
            load(last, chooser->base.branches);
            return true;
        }
    }
    return false;
}

static const char *keep(struct kiln_buffer *text, struct kiln_branches *branches)
{
    const char *copy = kiln_arena_text(branches->arena, kiln_buffer_text(text), text->size);
    branches->failed |= !copy || text->failed;
    kiln_buffer_release(text);
    return copy ? copy : "";
}

static void read_name(struct kiln_candidate *out, struct chooser *chooser,
                      struct kiln_pp_tokens tokens)
{
    struct kiln_buffer name = {0};
    out->quoted = tokens.count && *tokens.items->text == '"';
    bool whole = out->quoted;
    if (out->quoted)
        kiln_buffer_add(&name, tokens.items->text + 1, tokens.items->length - 2);
    const bool angled = tokens.count && kiln_pp_token_is(tokens.items, "<");
    size_t i = 1;
    for (; angled && !whole && i < tokens.count; i++) {
        if (tokens.items[i].spaced)
            chooser->base.result = KILN_UNPROVEN;
        whole = kiln_pp_token_is(&tokens.items[i], ">");
        if (!whole)
            kiln_buffer_add(&name, tokens.items[i].text, tokens.items[i].length);
    }
    out->trailing = i < tokens.count;
    const char *spelled = keep(&name, chooser->base.branches);
    out->spelled = whole && chooser->base.result == KILN_EXPANDED ? spelled : NULL;
}

static const char *why_unproven(const struct chooser *chooser)
{
    struct kiln_buffer text = {0};
    kiln_buffer_add_text(&text, "an #include with a computed name that ");
    if (!chooser->culprit)
        kiln_buffer_add_text(&text, "has spaces or escapes in it, or takes too many steps,");
    else
        kiln_buffer_format(&text, "depends on %s, %s,", chooser->culprit,
                           chooser->drivers_own ? "a macro of the driver's"
                                                : "whose value is not certain");
    return keep(&text, chooser->base.branches);
}

static void expand_name(struct kiln_candidate *out, struct chooser *chooser, const char *operand,
                        bool keep_quotes)
{
    chooser->culprit = NULL;
    chooser->base.keep_quotes = keep_quotes;
    const struct kiln_pp_tokens tokens = kiln_expand(&chooser->base, operand);
    if (chooser->base.result == KILN_EXPANDED)
        read_name(out, chooser, tokens);
    if (chooser->base.result == KILN_UNPROVEN)
        out->unproven = why_unproven(chooser);
    kiln_arena_release(chooser->base.arena);
}

static void track(struct kiln_candidates *candidates, struct kiln_branches *branches,
                  const char *name)
{
    struct kiln_texts *tracked = &candidates->tracked;
    KILN_EACH (const char *, known, *tracked)
        if (*known == name)
            return;
    const char **items =
        kiln_arena_grow(branches->arena, tracked->items, tracked->count, sizeof *items);
    branches->failed |= !items;
    if (items) {
        tracked->items = items;
        items[tracked->count++] = name;
    }
}

static struct kiln_candidate try_choice(struct kiln_candidates *candidates, struct chooser *chooser,
                                        const char *operand)
{
    struct kiln_branches *branches = chooser->base.branches;
    struct kiln_candidate candidate = {0};
    /* Most drivers drop an option's quotes. Where that gives no name, one that builds keeps them.
     */
    expand_name(&candidate, chooser, operand, false);
    if (chooser->base.met_quoted && !candidate.spelled && !candidate.unproven)
        expand_name(&candidate, chooser, operand, true);

    struct kiln_buffer condition = {0}, presumed = {0};
    for (const struct choice *at = chooser->choices; at < chooser->choices + chooser->count; at++) {
        const char *name = at->macro->name;
        if (at->definition->kind == KILN_UNSEEN)
            kiln_buffer_format(&presumed, "%sdefined %s", presumed.size ? " || " : "", name);
        if (at->count < 2)
            continue;
        kiln_buffer_format(&condition, "%s" KILN_TRACKER "%s == %" PRIu64,
                           condition.size ? " && " : "", name,
                           kiln_definition_number(at->definition));
        track(candidates, branches, name);
    }
    candidate.condition = keep(&condition, branches);
    candidate.presumed = keep(&presumed, branches);
    return candidate;
}

struct kiln_candidates kiln_computed_names(struct kiln_branches *branches, const char *operand)
{
    struct kiln_arena tokens = {0};
    struct chooser chooser = {.base = {.branches = branches, .arena = &tokens, .choose = choose}};
    struct kiln_candidates out = {0};
    for (bool more = true; more && !branches->failed;) {
        struct kiln_candidate candidate = try_choice(&out, &chooser, operand);
        more = advance(&chooser);
        if (more && out.count == MOST_CANDIDATES) {
            candidate = (struct kiln_candidate){
                .unproven = "an #include with a computed name that has too many candidates",
                .condition = "",
                .presumed = ""};
            out = (struct kiln_candidates){0};
            more = false;
        }
        out.items = kiln_arena_grow(branches->arena, out.items, out.count, sizeof candidate);
        branches->failed |= !out.items;
        if (out.items)
            out.items[out.count++] = candidate;
    }
    return branches->failed ? (struct kiln_candidates){0} : out;
}
