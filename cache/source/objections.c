/*
 * A compiler always objects to an #include among a macro's arguments or inside `#pragma clang
 * assume_nonnull`, and to more than a name in __has_include. Where warnings are errors, it also
 * objects to tokens after the name in an #include; to a trigraph, an odd splice or a nested comment
 * on that line; to a guard that tests one macro and defines a similar one; to a header that leaves
 * `#pragma pack` changed; to `#pragma once` outside a header; and to a NUL or a second BOM.
 */
#include "cache/source/objections.h"

#include "cache/source/condition.h"
#include "cache/unit/option_words.h"

enum {
    LONGEST_GUARD = 255 /* that is compared letter by letter */
};

static void object(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                   const char *what)
{
    if (kiln_walk_live(flattener, KILN_VIEW_PROVEN) != KILN_NO)
        kiln_walk_give_up(flattener, frame, what);
}

/* Where only other variants have -Werror, a pass that evaluates tells the library to try each. */
static bool warnings_may_fail(struct kiln_flattener *flattener)
{
    const struct kiln_build_options *build = flattener->search->input->build;
    if (flattener->builtins.fails_warnings || (build && build->driver.warnings_fail))
        return true;
    if (!kiln_options_fail_warnings(flattener->branches.options))
        return false;
    flattener->needs_evaluating |= !flattener->branches.evaluating;
    return !build || kiln_options_fail_warnings(build->normal);
}

void kiln_object_if_warnings_fail(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                                  const char *what)
{
    if (!warnings_may_fail(flattener))
        return;
    what = kiln_arena_format(flattener->scratch, "%s, where warnings are errors,", what);
    flattener->failed |= !what;
    if (what)
        object(flattener, frame, what);
}

/* ---- Lines -----------------------------------------------------------------------------------*/

/* Packing is followed as if every arm that may be taken were. */
static void follow_packing(struct kiln_packing *packing, const char *operand)
{
    operand += strspn(operand, "( ");
    if (kiln_directive_operand(operand, "push"))
        packing->pushed++;
    else if (kiln_directive_operand(operand, "pop"))
        packing->pushed -= packing->pushed > 0;
    else if (!packing->pushed && !kiln_directive_operand(operand, "show"))
        packing->set = *operand == ')' ? 0 : ++packing->settings;
}

static void follow_pragma(struct kiln_flattener *flattener, const char *directive)
{
    const char *operand;
    if ((operand = kiln_pragma_operand(directive, "diagnostic")))
        flattener->builtins.fails_warnings |= kiln_diagnostic_fails(operand);
    else if ((operand = kiln_pragma_operand(directive, "pack")))
        follow_packing(&flattener->packing, operand);
    else if ((operand = kiln_pragma_operand(directive, "assume_nonnull")) ||
             (operand = kiln_pragma_operand(directive, "arc_cf_code_audited")))
        flattener->in_region = kiln_directive_operand(operand, "begin") != NULL;
}

void kiln_objections_add_line(struct kiln_flattener *flattener, const struct kiln_line *line)
{
    kiln_brackets_add_line(&flattener->brackets, line);
    if (line->directive && *line->directive == 'p' &&
        flattener->branches.current->live[KILN_VIEW_PROVEN] != KILN_NO)
        follow_pragma(flattener, line->directive);
}

/* Whether it has a trigraph, a space after a splice's backslash, or a comment's start in another.
 */
static bool draws_warning(const struct kiln_line *line)
{
    bool in_comment = false;
    for (const char *at = line->start; at < line->end; at++) {
        if ((!strncmp(at, "?\?", 2) && !in_comment) || (*at == '\\' && kiln_is_space_char(at[1])) ||
            (in_comment && !strncmp(at, "/*", 2) && at[2] != '/'))
            return true;
        if (!in_comment && !strncmp(at, "//", 2))
            return line->newlines > 1;
        if (!strncmp(at, in_comment ? "*/" : "/*", 2)) {
            in_comment = !in_comment;
            at++;
        }
    }
    return false;
}

void kiln_objections_drop_line(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                               const struct kiln_line *line)
{
    if (draws_warning(line))
        kiln_object_if_warnings_fail(flattener, frame,
                                     "a trigraph, a splice or a comment that draws a warning");
}

/* ---- The edges of files ----------------------------------------------------------------------*/

static bool is_in_macro(struct kiln_flattener *flattener)
{
    if (!(flattener->brackets.open || flattener->brackets.macros_open) ||
        kiln_walk_live(flattener, KILN_VIEW_PRESUMED) == KILN_NO || !flattener->branches.evaluating)
        return false;
    return kiln_brackets_in_macro(&flattener->brackets);
}

void kiln_objections_include(struct kiln_flattener *flattener, const struct kiln_frame *frame)
{
    const struct kiln_packing *packing = &flattener->packing;
    const char *options = flattener->branches.options;
    if (is_in_macro(flattener))
        object(flattener, frame, "an #include among the arguments of a macro");
    if (flattener->in_region)
        object(flattener, frame, "an #include between a #pragma's `begin` and its `end`");
    /* This warning is off unless it is asked for. */
    if ((packing->pushed || packing->set) &&
        (strstr(options, "-Wall") || strstr(options, "-Wmost") || strstr(options, "-Weverything") ||
         strstr(options, "pragma-pack")))
        kiln_object_if_warnings_fail(flattener, frame, "an #include under #pragma pack");
}

/* How many letters must be added, dropped or changed to make one word of the other. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t row[LONGEST_GUARD + 1];
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= b_length; j++) {
            const size_t changed = diagonal + (a[i - 1] != b[j - 1]);
            const size_t moved = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = changed < moved ? changed : moved;
        }
    }
    return row[b_length];
}

/* Clang takes two names for a slip of the pen if no more than half of the longer one differs. */
static bool are_alike(const char *a, const char *b)
{
    const size_t a_length = strlen(a), b_length = strlen(b);
    const size_t longer = a_length > b_length ? a_length : b_length;
    return longer > LONGEST_GUARD || edit_distance(a, a_length, b, b_length) <= longer / 2;
}

void kiln_objections_enter(struct kiln_flattener *flattener, struct kiln_frame *frame)
{
    const struct kiln_header *header = frame->file.header;
    frame->packing = flattener->packing;
    frame->line = 1;
    if (header->stray_bytes)
        kiln_object_if_warnings_fail(flattener, frame, "a NUL, or a second byte order mark");
    if (header->once && !frame->depth)
        kiln_object_if_warnings_fail(flattener, frame, "#pragma once outside a header");
    if (!header->tested || !are_alike(header->tested, header->defined) ||
        !warnings_may_fail(flattener) || kiln_walk_live(flattener, KILN_VIEW_PROVEN) == KILN_NO ||
        !flattener->branches.evaluating)
        return;
    if (kiln_condition_defined(&flattener->branches, header->tested, KILN_VIEW_PROVEN) != KILN_YES)
        kiln_object_if_warnings_fail(flattener, frame,
                                     "an include guard that tests one macro and defines another");
}

void kiln_objections_leave(struct kiln_flattener *flattener, const struct kiln_frame *frame)
{
    if (!frame->depth)
        return;
    if (flattener->in_region)
        object(flattener, frame, "a header that ends between a #pragma's `begin` and its `end`");
    if (flattener->packing.pushed != frame->packing.pushed ||
        flattener->packing.set != frame->packing.set)
        kiln_object_if_warnings_fail(flattener, frame, "a header that changes #pragma pack");
    if (flattener->builtins.hidden_packing)
        kiln_object_if_warnings_fail(flattener, frame, "_Pragma(\"pack\") with headers");
}
