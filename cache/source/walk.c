#include "cache/fail.h"
#include "cache/limits.h"
#include "cache/source/computed.h"
#include "cache/source/condition.h"
#include "cache/source/objections.h"

#include <inttypes.h>
#include <stdlib.h>

void kiln_walk_mark(struct kiln_flattener *flattener, const struct kiln_frame *frame)
{
    kiln_marked_add_marker(&flattener->marked, frame->next_line, frame->name);
    flattener->branches.current->marked = true;
    flattener->guessed_position |= frame->position_unknown;
}

static void copy_line(struct kiln_flattener *flattener, const struct kiln_line *line)
{
    kiln_builtins_add(&flattener->builtins, &line->builtins);
    kiln_objections_add_line(flattener, line);
    kiln_marked_add_line(&flattener->marked, line);
}

static void set_reason(const char **reason, struct kiln_flattener *flattener,
                       const struct kiln_frame *frame, const char *what)
{
    if (*reason)
        return;
    *reason = kiln_arena_format(flattener->arena, "%s:%lu: %s rules out caching", frame->name,
                                frame->line, what);
    flattener->failed |= !*reason;
}

void kiln_walk_give_up(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                       const char *what)
{
    set_reason(&flattener->out->unkeyable, flattener, frame, what);
}

void kiln_walk_doubt(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                     const char *what)
{
    set_reason(&flattener->out->unverified, flattener, frame, what);
}

enum kiln_truth kiln_walk_live(struct kiln_flattener *flattener, enum kiln_view view)
{
    flattener->needs_evaluating |= !flattener->branches.evaluating;
    return flattener->branches.current->live[view];
}

bool kiln_walk_excuse(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                      const char *what)
{
    if (kiln_walk_live(flattener, KILN_VIEW_PRESUMED) != KILN_NO) {
        kiln_walk_give_up(flattener, frame, what);
        return false;
    }
    if (kiln_walk_live(flattener, KILN_VIEW_PROVEN) != KILN_NO)
        kiln_walk_doubt(flattener, frame, what);
    flattener->relied = true;
    return true;
}

void kiln_walk_error(struct kiln_flattener *flattener, const char *subject, const char *cause)
{
    const char *escaped = kiln_escape_literal(subject, flattener->scratch);
    flattener->failed |= !escaped;
    KILN_EMIT(flattener, "#error \"%s: %s\"\n", escaped ? escaped : "", cause);
}

/* ---- Conditionals ----------------------------------------------------------------------------*/

enum arm {
    NO_ARM,
    FIRST_ARM,
    TESTED_ARM,
    LAST_ARM,
    END_OF_ARMS
};

static enum arm arm_of(const char *directive)
{
    static const struct {
        char name[9];
        enum arm arm;
    } arms[] = {{"if", FIRST_ARM},    {"ifdef", FIRST_ARM},    {"ifndef", FIRST_ARM},
                {"elif", TESTED_ARM}, {"elifdef", TESTED_ARM}, {"elifndef", TESTED_ARM},
                {"else", LAST_ARM},   {"endif", END_OF_ARMS}};
    for (size_t i = 0; directive && i < KILN_COUNT(arms); i++)
        if (*directive == arms[i].name[0] && kiln_directive_operand(directive, arms[i].name))
            return arms[i].arm;
    return NO_ARM;
}

bool kiln_walk_open_arm(struct kiln_flattener *flattener, const char *directive,
                        const struct kiln_header *guarded, struct kiln_branch *previous)
{
    struct kiln_branches *branches = &flattener->branches;
    struct kiln_condition condition = {.guarded = guarded};
    condition.absent = directive ? kiln_directive_absent_macro(directive) : NULL;
    const bool is_else = arm_of(directive) == LAST_ARM;
    bool reads_line = false;
    for (enum kiln_view view = KILN_VIEW_TEXT; view < KILN_VIEWS; view++) {
        const bool reached = branches->current->live[view] != KILN_NO &&
                             (!previous || previous->settled[view] != KILN_YES);
        condition.truth[view] = is_else ? KILN_YES : KILN_MAYBE;
        if (view == KILN_VIEW_TEXT || is_else || !directive || !branches->evaluating || !reached)
            continue;
        condition.truth[view] = condition.truth[view - 1] != KILN_MAYBE
                                    ? condition.truth[view - 1]
                                    : kiln_condition_truth(branches, directive, view, &reads_line);
    }
    kiln_branches_open(branches, condition, previous);
    kiln_brackets_enter_arm(&flattener->brackets, previous);
    return reads_line;
}

void kiln_walk_close_arm(struct kiln_flattener *flattener)
{
    kiln_brackets_leave_arm(&flattener->brackets);
    kiln_branches_close(&flattener->branches);
}

static bool takes_expression(const char *directive)
{
    return kiln_directive_operand(directive, "if") || kiln_directive_operand(directive, "elif");
}

/* Writes a condition that Kiln has changed, on as many lines as it had. */
static void rewrite_line(struct kiln_flattener *flattener, const struct kiln_line *line,
                         const char *directive)
{
    kiln_builtins_add(&flattener->builtins, &line->builtins);
    KILN_EMIT(flattener, "#%s", directive);
    for (unsigned i = 0; i < line->newlines; i++)
        kiln_marked_add_text(&flattener->marked, "\n");
}

/* Handles an #if or an #elif, in any of their forms. */
static kiln_status on_condition(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                                const struct kiln_line *line, struct kiln_branch *previous)
{
    struct kiln_answered answered = {line->directive, line->builtins.blind, NULL};
    if (line->builtins.has_include && !answered.obstacle && takes_expression(line->directive)) {
        const kiln_status status = kiln_include_answer(&answered, flattener, frame);
        if (status != KILN_OK)
            return status;
        if (line->builtins.positions && line->newlines > 1)
            answered.obstacle = "__has_include with __LINE__ on several lines";
    }
    /* The question is asked wherever the conditional is reached, whichever arm is then taken. */
    if (answered.unsure && kiln_walk_live(flattener, KILN_VIEW_PROVEN) != KILN_NO &&
        !(previous && previous->settled[KILN_VIEW_PROVEN] == KILN_YES))
        kiln_walk_give_up(flattener, frame, answered.unsure);
    if (answered.directive != line->directive)
        kiln_objections_drop_line(flattener, frame, line);
    const struct kiln_header *header = frame->file.header;
    const bool is_guard = !frame->started && frame->depth && header->guard;
    const bool known = !answered.obstacle && !answered.unsure;
    const bool reads_line = kiln_walk_open_arm(flattener, known ? answered.directive : NULL,
                                               is_guard ? header : NULL, previous);
    if (previous && previous->marked) {
        flattener->shifted_elif = true;
        if (reads_line || line->builtins.positions)
            kiln_walk_give_up(flattener, frame, "__LINE__ in an #elif that follows an #include");
    }

    if (answered.obstacle && kiln_walk_excuse(flattener, frame, answered.obstacle)) {
        kiln_marked_add_text(&flattener->marked, previous ? "#elif 1\n" : "#if 1\n");
        kiln_walk_error(flattener, answered.obstacle, KILN_UNREACHABLE);
        kiln_walk_mark(flattener, frame);
    } else if (!answered.obstacle && strcmp(answered.directive, line->directive)) {
        rewrite_line(flattener, line, answered.directive);
    } else {
        copy_line(flattener, line);
    }
    return KILN_OK;
}

static kiln_status on_arm(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                          const struct kiln_line *line, enum arm arm)
{
    struct kiln_branches *branches = &flattener->branches;
    if (arm == FIRST_ARM)
        return on_condition(flattener, frame, line, NULL);
    struct kiln_branch *previous = branches->current;
    if (previous == frame->base) {
        if (frame->depth)
            kiln_walk_give_up(flattener, frame, "a header that closes another file's #if");
        copy_line(flattener, line);
        return KILN_OK;
    }
    kiln_walk_close_arm(flattener);
    kiln_status status = KILN_OK;
    if (arm == TESTED_ARM)
        status = on_condition(flattener, frame, line, previous);
    else
        copy_line(flattener, line);
    if (arm == LAST_ARM)
        kiln_walk_open_arm(flattener, line->directive, NULL, previous);
    if (previous->marked)
        kiln_walk_mark(flattener, frame);
    return status;
}

/* ---- Other lines -----------------------------------------------------------------------------*/

/* Follows the user's own #line, so that later markers carry on from it. */
static void on_line(struct kiln_flattener *flattener, struct kiln_frame *frame,
                    const struct kiln_line *line, const char *operand)
{
    const size_t digits = strspn(operand, "0123456789");
    const char *name = kiln_directive_operand(operand + digits, "");
    const char *closing = *name == '"' ? strchr(name + 1, '"') : NULL;
    /* One that is under an #if may be skipped, and then may hold anything. */
    if (!digits || digits > 9 || (*name && (!closing || closing[-1] == '\\')) ||
        flattener->branches.current != frame->base) {
        frame->position_unknown = true;
        return;
    }
    frame->position_unknown |= line->newlines > 1;
    frame->next_line = (unsigned long)strtoull(operand, NULL, 10);
    if (closing) {
        name = kiln_arena_text(flattener->scratch, name + 1, (size_t)(closing - name - 1));
        frame->name = name ? name : frame->name;
        flattener->failed |= !name;
    }
}

/* Has the compiler note which definition a macro now has, if a computed name depends on that. */
static void track(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                  const char *operand)
{
    struct kiln_branches *branches = &flattener->branches;
    const struct kiln_macro *macro =
        flattener->tracked->count ? kiln_branches_macro(branches, operand) : NULL;
    if (!macro || !kiln_map_get(flattener->tracked, kiln_key_of_text(macro->name)))
        return;
    const char *definition = kiln_arena_format(flattener->scratch, KILN_TRACKER "%s %" PRIu64,
                                               macro->name, kiln_definition_number(macro->newest));
    flattener->failed |= !definition;
    if (!definition)
        return;
    KILN_EMIT(flattener, "#undef " KILN_TRACKER "%s\n#define %s\n", macro->name, definition);
    kiln_branches_define(branches, definition, NULL);
    kiln_walk_mark(flattener, frame);
}

/* Handles a directive that has been copied to the output. */
static void follow_directive(struct kiln_flattener *flattener, struct kiln_frame *frame,
                             const struct kiln_line *line)
{
    struct kiln_branches *branches = &flattener->branches;
    const char *text = line->directive, *operand;
    if ((operand = kiln_directive_operand(text, "define"))) {
        kiln_branches_define(branches, operand, frame->file.header);
        track(flattener, frame, operand);
    } else if ((operand = kiln_directive_operand(text, "undef"))) {
        kiln_branches_undefine(branches, operand, KILN_UNDEFINED);
        track(flattener, frame, operand);
    } else if ((operand = kiln_pragma_operand(text, "pop_macro"))) {
        operand += strspn(operand, "( ");
        flattener->builtins.hidden_directive |= *operand != '"';
        operand += *operand == '"';
        kiln_branches_undefine(branches, operand, KILN_UNKNOWN);
        track(flattener, frame, operand);
    } else if ((operand = kiln_directive_operand(text, "line")) ||
               strspn(operand = text, "0123456789")) {
        on_line(flattener, frame, line, operand);
    }
}

static void on_once(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                    const struct kiln_line *line)
{
    const struct kiln_header *header = frame->file.header;
    kiln_objections_drop_line(flattener, frame, line);
    KILN_EMIT(flattener, "#define %s\n", header->once);
    kiln_branches_define(&flattener->branches, header->once, header);
    kiln_walk_mark(flattener, frame);
}

/* What makes a line unkeyable if it is reached, or NULL. */
static const char *obstacle_in(const struct kiln_line *line)
{
    const char *text = line->directive ? line->directive : "";
    if (kiln_directive_operand(text, "import") || kiln_directive_operand(text, "embed") ||
        kiln_pragma_operand(text, "dependency"))
        return "#import, #embed or #pragma dependency";
    return line->builtins.has_include ? "__has_include outside an #if" : line->builtins.blind;
}

/*
 * Lines after a #warning that seems to open a comment are code where it is reached, and a comment
 * where it is skipped. Kiln reads them as code, which comes to the same unless a skipped branch
 * would end among them.
 */
static void check_both_readings(struct kiln_flattener *flattener, struct kiln_frame *frame,
                                const struct kiln_line *line, enum arm arm)
{
    static const char what[] =
        "a /* in a message or a header name, which opens a comment if skipped,";
    const bool inside = frame->comment_end && line->start < frame->comment_end;
    bool differs = inside && ((line->skipped_end && line->skipped_end != frame->comment_end) ||
                              (line->end > frame->comment_end && !line->simple));
    if (inside && arm != NO_ARM)
        set_reason(&flattener->doubtful_arm, flattener, frame, what);
    if (line->skipped_end && flattener->branches.current->live[KILN_VIEW_TEXT] != KILN_YES &&
        kiln_walk_live(flattener, KILN_VIEW_PROVEN) != KILN_YES) {
        frame->comment_end = line->skipped_end;
        differs |= line->skipped_end < line->end || (frame->depth && !*line->skipped_end);
    }
    if (differs)
        kiln_walk_give_up(flattener, frame, what);
}

static kiln_status add_line(struct kiln_flattener *flattener, struct kiln_frame *frame,
                            const struct kiln_line *line)
{
    const enum arm arm = arm_of(line->directive);
    if (line->disputed)
        kiln_walk_give_up(flattener, frame, line->disputed);
    if (line->unclosed && (frame->depth || line->directive))
        kiln_walk_give_up(flattener, frame, "a comment that is never closed");
    check_both_readings(flattener, frame, line, arm);
    if (arm != NO_ARM)
        return on_arm(flattener, frame, line, arm);

    const char *text = line->directive ? line->directive : "";
    const char *next = kiln_directive_operand(text, "include_next");
    const char *operand = next ? next : kiln_directive_operand(text, "include");
    const char *obstacle = obstacle_in(line);
    kiln_status status = KILN_OK;
    if (operand) {
        kiln_objections_drop_line(flattener, frame, line);
        kiln_objections_include(flattener, frame);
        status = kiln_include_operand(flattener, frame, operand, next != NULL);
        if (status != KILN_ERROR_NOT_FOUND)
            kiln_walk_mark(flattener, frame);
    } else if (obstacle && kiln_walk_excuse(flattener, frame, obstacle)) {
        kiln_walk_error(flattener, obstacle, KILN_UNREACHABLE);
        kiln_walk_mark(flattener, frame);
    } else if (frame->file.header->once && (operand = kiln_directive_operand(text, "pragma")) &&
               kiln_directive_operand(operand, "once")) {
        on_once(flattener, frame, line);
    } else {
        copy_line(flattener, line);
        if (line->directive)
            follow_directive(flattener, frame, line);
    }
    /* The driver can still build an unkeyable text, if it finds the header by itself. */
    if (status == KILN_ERROR_NOT_FOUND)
        copy_line(flattener, line);
    return status == KILN_ERROR_NOT_FOUND ? KILN_OK : status;
}

/* ---- Files -----------------------------------------------------------------------------------*/

static kiln_status add_lines(struct kiln_flattener *flattener, struct kiln_frame *frame)
{
    struct kiln_scanner scanner = {.at = frame->file.header->text};
    kiln_status status = KILN_OK;
    frame->base = flattener->branches.current;
    for (struct kiln_line line; status == KILN_OK && !flattener->needs_evaluating &&
                                !flattener->branches.failed && kiln_scan_line(&scanner, &line);) {
        frame->line = frame->next_line;
        frame->next_line += line.newlines;
        status = add_line(flattener, frame, &line);
        frame->started |= line.first != 0;
        if (status == KILN_OK && flattener->marked.size > KILN_MAX_FLATTENED_BYTES)
            status = KILN_FAIL(flattener->search->error, KILN_ERROR_LIMIT,
                               "%s:%lu: with its includes the program is past the limit of %d MiB",
                               frame->name, frame->line, KILN_MAX_FLATTENED_BYTES >> 20);
    }
    flattener->failed |= scanner.directive.failed;
    kiln_buffer_release(&scanner.directive);

    if (frame->depth && flattener->branches.current != frame->base)
        kiln_walk_give_up(flattener, frame, "a header with an #if that it does not close");
    while (flattener->branches.current != frame->base)
        kiln_walk_close_arm(flattener);
    return status;
}

void kiln_walk_list(struct kiln_flattener *flattener, const struct kiln_found *file)
{
    struct kiln_flat_source *out = flattener->out;
    const struct kiln_key key = kiln_key_of_text(file->place.name);
    if (!file->place.path || file->header->embedded ||
        kiln_map_get(&flattener->listed, key) == file->header)
        return;
    struct kiln_flat_file *files =
        kiln_arena_grow(flattener->arena, out->files.items, out->files.count, sizeof *files);
    flattener->failed |= !files || !kiln_map_put(&flattener->listed, key, file->header);
    if (files) {
        out->files.items = files;
        files[out->files.count++] = (struct kiln_flat_file){file->place, file->header->text};
    }
}

/* Source text that can see its name gets one, so that it keeps its key once it is a file. */
static bool needs_opening_marker(const struct kiln_flattener *flattener,
                                 const struct kiln_frame *frame)
{
    const char *text = frame->file.header->text;
    if (!frame->depth && kiln_is_marker(text))
        return false;
    return frame->file.place.path ||
           kiln_builtins_of_text(text).positions == KILN_POSITIONS_FILES ||
           kiln_builtins_of_text(flattener->branches.options).positions == KILN_POSITIONS_FILES;
}

static kiln_status add_forced_includes(struct kiln_flattener *flattener,
                                       const struct kiln_frame *frame)
{
    kiln_status status = KILN_OK;
    const struct kiln_texts forced = flattener->search->input->forced;
    for (size_t i = 0; status == KILN_OK && i < forced.count; i++) {
        const struct kiln_header_name name = {.spelled = forced.items[i], .quoted = true};
        status = kiln_include_named(flattener, frame, name);
        kiln_walk_mark(flattener, frame);
    }
    return status == KILN_ERROR_NOT_FOUND ? KILN_OK : status;
}

kiln_status kiln_walk_file(struct kiln_flattener *flattener, struct kiln_frame *frame)
{
    struct kiln_header *header = frame->file.header;
    const struct kiln_place place = frame->file.place;
    frame->next_line = 1;
    frame->name = place.path ? kiln_escape_literal(place.name, flattener->scratch) : "<source>";
    if (!frame->name)
        return KILN_FAIL_MEMORY(flattener->search->error);
    kiln_walk_list(flattener, &frame->file);
    kiln_objections_enter(flattener, frame);
    if (needs_opening_marker(flattener, frame))
        kiln_walk_mark(flattener, frame);
    kiln_status status = frame->depth ? KILN_OK : add_forced_includes(flattener, frame);

    const struct kiln_branch *outer = flattener->branches.current;
    const char *test =
        header->once ? kiln_arena_format(flattener->scratch, "ifndef %s", header->once) : NULL;
    flattener->failed |= header->once && !test;
    if (test) {
        KILN_EMIT(flattener, "#%s\n", test);
        kiln_walk_open_arm(flattener, test, header, NULL);
        kiln_walk_mark(flattener, frame);
    }
    header->open++;
    if (status == KILN_OK)
        status = add_lines(flattener, frame);
    header->open--;
    if (flattener->branches.current != outer) {
        kiln_marked_add_text(&flattener->marked, "#endif\n");
        kiln_walk_close_arm(flattener);
    }
    if (status == KILN_OK && !flattener->needs_evaluating)
        kiln_objections_leave(flattener, frame);
    return status;
}
