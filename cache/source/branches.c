#include "cache/source/branches.h"

#include "cache/source/scan.h"

enum {
    MOST_STEPS = 20 << 20
};

static struct kiln_key key_of_macro(const char *name)
{
    return kiln_key_of_bytes(
        (struct kiln_bytes){(const uint8_t *)name, kiln_identifier_length(name)});
}

static enum kiln_truth least(enum kiln_truth a, enum kiln_truth b)
{
    return a < b ? a : b;
}

bool kiln_branches_step(struct kiln_branches *branches, size_t steps)
{
    if (branches->steps <= MOST_STEPS)
        branches->steps += steps;
    return branches->steps <= MOST_STEPS;
}

struct kiln_macro *kiln_branches_macro(struct kiln_branches *branches, const char *name)
{
    const struct kiln_key key = key_of_macro(name);
    struct kiln_macro *macro = kiln_map_get(&branches->macros, key);
    if (macro)
        return macro;
    macro = kiln_arena_array(branches->arena, 1, sizeof *macro);
    if (macro && branches->evaluating) {
        macro->name = kiln_arena_text(branches->arena, name, kiln_identifier_length(name));
        const bool own = !strncmp(name, KILN_OWN_MACRO "ONCE_", strlen(KILN_OWN_MACRO "ONCE_")) ||
                         !strncmp(name, KILN_OWN_MACRO "LAST_", strlen(KILN_OWN_MACRO "LAST_"));
        macro->initial.kind = own ? KILN_UNDEFINED : KILN_UNSEEN;
        macro->newest = &macro->initial;
    }
    if (macro && (macro->name || !branches->evaluating) &&
        kiln_map_put(&branches->macros, key, macro))
        return macro;
    branches->failed = true;
    return NULL;
}

static void define_by_option(struct kiln_branches *branches, const struct kiln_macro_option *option,
                             bool verbatim)
{
    struct kiln_macro *macro = kiln_branches_macro(branches, option->text);
    if (!macro)
        return;
    const char *rest = option->text + strlen(macro->name);
    const int parameters = (int)strcspn(rest, "=");
    const char *text = kiln_arena_format(branches->arena, "%.*s %s", parameters, rest,
                                         rest[parameters] ? rest + parameters + 1 : "1");
    branches->failed |= !text;
    macro->initial = (struct kiln_definition){.kind = KILN_DEFINED, .text = text};
    if (!text || verbatim || (!option->exact && (strpbrk(rest, " \t\n'") || !strchr(rest, '"'))))
        macro->initial.kind = KILN_UNKNOWN;
    else if (option->undefines)
        macro->initial.kind = KILN_UNDEFINED;
    else if (!option->exact)
        macro->initial.kind = KILN_QUOTED;
}

void kiln_branches_start(struct kiln_branches *branches, const struct kiln_build_options *build)
{
    branches->current = &branches->root;
    for (size_t view = 0; view < KILN_VIEWS; view++)
        branches->root.live[view] = KILN_YES;
    for (size_t i = 0; branches->evaluating && build && i < build->macros.count; i++)
        define_by_option(branches, &build->macros.items[i], build->verbatim);
}

void kiln_branches_release(struct kiln_branches *branches)
{
    kiln_map_release(&branches->macros);
    kiln_map_release(&branches->option_words);
}

static bool is_defined(const struct kiln_macro *macro)
{
    return macro && macro->defined_in && !macro->defined_in->closed;
}

bool kiln_branches_defined(const struct kiln_branches *branches, const char *name)
{
    return is_defined(kiln_map_get(&branches->macros, key_of_macro(name)));
}

static void add_definition(struct kiln_branches *branches, struct kiln_macro *macro,
                           enum kiln_definition_kind kind, const char *text)
{
    if (!branches->evaluating)
        return;
    struct kiln_definition *added = kiln_arena_array(branches->arena, 1, sizeof *added);
    text = kiln_arena_text(branches->arena, text, strlen(text));
    branches->failed |= !added || !text;
    if (added && text) {
        *added = (struct kiln_definition){kind, text, branches->current, macro->newest};
        macro->newest = added;
    }
}

void kiln_branches_define(struct kiln_branches *branches, const char *name,
                          const struct kiln_header *file)
{
    struct kiln_macro *macro = kiln_branches_macro(branches, name);
    if (!macro)
        return;
    add_definition(branches, macro, KILN_DEFINED, name + kiln_identifier_length(name));
    macro->several_definers |= macro->definer && macro->definer != file;
    macro->definer = file;
    if (is_defined(macro))
        return;
    /* After an #undef, "the guarded body ran earlier" no longer means that this is defined. */
    macro->defined_in = branches->current;
    while (macro->defined_in->certain && !macro->ever_undefined)
        macro->defined_in = macro->defined_in->parent;
}

void kiln_branches_undefine(struct kiln_branches *branches, const char *name,
                            enum kiln_definition_kind kind)
{
    struct kiln_macro *macro = kiln_branches_macro(branches, name);
    if (macro) {
        add_definition(branches, macro, kind, "");
        macro->defined_in = NULL;
        macro->ever_undefined = true;
    }
}

/* Whether the lines of an arm have run, given that the current line is reached. */
static enum kiln_truth has_run(struct kiln_branches *branches, const struct kiln_branch *branch,
                               enum kiln_view view)
{
    enum kiln_truth truth = KILN_YES;
    for (; branch && branch->closed && truth != KILN_NO; branch = branch->parent) {
        truth = least(truth, branch->taken[view]);
        if (!kiln_branches_step(branches, 1))
            return least(truth, KILN_MAYBE);
    }
    return truth;
}

static void note_consulted(struct kiln_branches *branches, struct kiln_macro *macro,
                           enum kiln_view view)
{
    const bool listed = memchr(macro->consulted, true, sizeof macro->consulted);
    macro->consulted[view] = true;
    if (listed)
        return;
    struct kiln_macro **items = kiln_arena_grow(branches->arena, branches->consulted.items,
                                                branches->consulted.count, sizeof *items);
    branches->failed |= !items;
    if (items) {
        branches->consulted.items = items;
        items[branches->consulted.count++] = macro;
    }
}

static bool is_listed(const struct kiln_definitions *list, const struct kiln_definition *definition)
{
    for (size_t i = 0; definition->branch && i < list->count; i++)
        if (list->items[i]->kind == definition->kind &&
            !strcmp(list->items[i]->text, definition->text))
            return true;
    return false;
}

void kiln_branches_definitions(struct kiln_definitions *out, struct kiln_branches *branches,
                               struct kiln_macro *macro, enum kiln_view view)
{
    static const struct kiln_definition unknown = {.kind = KILN_UNKNOWN, .text = ""};
    out->count = 0;
    for (const struct kiln_definition *at = macro->newest; at; at = at->older) {
        const enum kiln_truth ran = has_run(branches, at->branch, view);
        if (out->count == KILN_MOST_DEFINITIONS || !kiln_branches_step(branches, 1)) {
            *out = (struct kiln_definitions){{&unknown}, 1};
            return;
        }
        if (ran != KILN_NO && !is_listed(out, at))
            out->items[out->count++] = at;
        if (!at->branch)
            note_consulted(branches, macro, view);
        if (ran == KILN_YES)
            return;
    }
}

bool kiln_branches_in_options(struct kiln_branches *branches, const char *name)
{
    for (const char *at = branches->option_words.count ? "" : branches->options; *at;) {
        at += strncmp(at, "-D", 2) ? 0 : 2;
        const size_t word = kiln_identifier_length(at);
        branches->failed |= !kiln_map_put(&branches->option_words, key_of_macro(at), branches);
        at += word ? word : *at != 0;
    }
    return kiln_map_get(&branches->option_words, key_of_macro(name));
}

static bool has_definer(const struct kiln_branches *branches, const char *name)
{
    const struct kiln_macro *macro = kiln_map_get(&branches->macros, key_of_macro(name));
    return macro && macro->definer;
}

/* Whether only `file` can have defined its guard. */
static bool owns_guard(struct kiln_branches *branches, const char *name,
                       const struct kiln_header *file)
{
    const struct kiln_macro *macro = kiln_map_get(&branches->macros, key_of_macro(name));
    if (macro && (macro->several_definers || (macro->definer && macro->definer != file)))
        return false;
    return !kiln_branches_in_options(branches, name);
}

/* Whether nothing, in the text or the options, has defined a guard yet. */
static bool is_fresh(struct kiln_branches *branches, const char *guard)
{
    struct kiln_macro *macro = kiln_branches_macro(branches, guard);
    if (!macro || macro->newest != &macro->initial)
        return false;
    note_consulted(branches, macro, KILN_VIEW_TEXT);
    return macro->initial.kind == KILN_UNSEEN || macro->initial.kind == KILN_UNDEFINED;
}

void kiln_branches_open(struct kiln_branches *branches, struct kiln_condition condition,
                        struct kiln_branch *previous)
{
    struct kiln_branch *branch = kiln_arena_array(branches->arena, 1, sizeof *branch);
    if (!branch) {
        branches->failed = true;
        return;
    }
    const char *absent = condition.absent;
    const bool is_guard = absent && condition.guarded;
    branch->parent = branches->current;
    if (previous)
        previous->next = branch;
    branch->asks_again = absent && has_definer(branches, absent);
    branch->dead = branch->parent->dead || (absent && kiln_branches_defined(branches, absent));
    branch->certain = is_guard && !branch->dead && owns_guard(branches, absent, condition.guarded);
    const bool fresh = is_guard && branches->evaluating && is_fresh(branches, absent);
    for (size_t view = 0; view < KILN_VIEWS; view++) {
        const enum kiln_truth own = branch->dead ? KILN_NO
                                    : fresh      ? KILN_YES
                                                 : condition.truth[view];
        const enum kiln_truth settled = previous ? previous->settled[view] : KILN_NO;
        branch->taken[view] = least(own, KILN_YES - settled);
        branch->settled[view] = own > settled ? own : settled;
        branch->live[view] = least(branch->taken[view], branch->parent->live[view]);
    }
    branches->current = branch;
}

void kiln_branches_close(struct kiln_branches *branches)
{
    branches->current->closed = true;
    branches->current = branches->current->parent;
}
