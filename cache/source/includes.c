#include "cache/fail.h"
#include "cache/limits.h"
#include "cache/source/computed.h"
#include "cache/source/driver_folders.h"
#include "cache/source/flattener.h"
#include "cache/source/objections.h"
#include "cache/source/repeats.h"

/* A file may be open twice, since an #if may end the cycle; and more often if it plainly goes on.
 */
enum {
    MOST_OPEN = 2,
    MOST_OPEN_LIVE = 100
};

#define DRIVERS_WORD "which may depend on a macro of the driver's,"
#define TRAILING_TOKENS "tokens after the name in an #include"

/* The name in an operand that opens with `"` or `<`. Its `spelled` is NULL if it has none. */
static struct kiln_header_name read_name(struct kiln_flattener *flattener, const char *operand)
{
    struct kiln_header_name name = {.quoted = *operand == '"'};
    const char *closing = name.quoted       ? strchr(operand + 1, '"')
                          : *operand == '<' ? strchr(operand + 1, '>')
                                            : NULL;
    if (closing && closing[-1] != '\\') {
        name.spelled =
            kiln_arena_text(flattener->arena, operand + 1, (size_t)(closing - operand - 1));
        flattener->failed |= !name.spelled;
    }
    return name;
}

static bool has_tokens_after(struct kiln_header_name name, const char *operand)
{
    return *kiln_directive_operand(operand + strlen(name.spelled) + 2, "");
}

static bool is_compiler_header(struct kiln_header_name name)
{
    return kiln_is_compiler_header(name.spelled, strlen(name.spelled));
}

/* A library is searched as its manifest says. A running program's driver may look further. */
static bool is_system_header(const struct kiln_flattener *flattener, struct kiln_header_name name)
{
    return flattener->search->input->working_folder_first && kiln_is_system_header(name.spelled);
}

/* For a line that cannot be keyed: an #error if it is not reached, or else the line itself. */
static kiln_status refuse(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                          const char *what)
{
    if (!kiln_walk_excuse(flattener, frame, what))
        return KILN_ERROR_NOT_FOUND;
    kiln_walk_error(flattener, "an #include", KILN_UNREACHABLE);
    return KILN_OK;
}

/* For a line that is an error unless the driver knows better. False if it is surely reached. */
static bool is_unlikely(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                        enum kiln_view view, const char *what)
{
    const enum kiln_truth live = kiln_walk_live(flattener, view);
    flattener->failed |= !what;
    if (what && live == KILN_YES)
        kiln_walk_give_up(flattener, frame, what);
    if (what && live == KILN_MAYBE)
        kiln_walk_doubt(flattener, frame, what);
    flattener->relied = true;
    return live != KILN_YES;
}

/* prepare.c turns the #error for one of the compiler's headers into an #include. */
static kiln_status add_missing(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                               struct kiln_header_name name, bool presumed)
{
    struct kiln_arena *scratch = flattener->scratch;
    if (is_system_header(flattener, name) &&
        !is_unlikely(flattener, frame, KILN_VIEW_PROVEN,
                     kiln_arena_format(scratch,
                                       "%s, which only some drivers find, in a system folder,",
                                       name.spelled)))
        return KILN_ERROR_NOT_FOUND;
    if (presumed && !is_compiler_header(name) &&
        !is_unlikely(
            flattener, frame, KILN_VIEW_PRESUMED,
            kiln_arena_format(scratch, "the missing header %s, " DRIVERS_WORD, name.spelled)))
        return KILN_ERROR_NOT_FOUND;
    /* If the driver builds the original all the same, it has a folder that Kiln does not know. */
    if (flattener->search->input->working_folder_first && !is_compiler_header(name) &&
        kiln_walk_live(flattener, KILN_VIEW_PRESUMED) != KILN_NO)
        kiln_walk_doubt(flattener, frame, "a header that is not found");
    kiln_walk_error(flattener, name.spelled, KILN_MISSING_INCLUDE);
    return KILN_OK;
}

/* Leaves a header out, and has the compiler check that it would have had no effect. */
static void add_guard_check(struct kiln_flattener *flattener, const char *guard,
                            const char *spelled)
{
    KILN_EMIT(flattener, "#ifndef %s\n", guard);
    kiln_walk_error(flattener, spelled, KILN_GUARD_UNDEFINED);
    kiln_marked_add_text(&flattener->marked, "#endif\n");
}

static bool skip_guarded(struct kiln_flattener *flattener, const struct kiln_header *header,
                         const char *spelled)
{
    const char *guard = kiln_header_guard(header);
    if (!guard || !kiln_branches_defined(&flattener->branches, guard))
        return false;
    add_guard_check(flattener, guard, spelled);
    flattener->relied |= !header->once;
    return true;
}

static bool skip_repeat(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                        struct kiln_header *header, const char *spelled)
{
    const enum kiln_repeat repeat =
        kiln_repeats_judge(&flattener->repeats, &flattener->branches, header);
    flattener->needs_evaluating |= kiln_repeats_are_too_many(&flattener->repeats);
    if (repeat == KILN_REPEAT_NEEDED)
        return false;
    if (repeat == KILN_REPEAT_GUARDED)
        add_guard_check(flattener, kiln_header_guard(header), spelled);
    else
        kiln_walk_error(flattener, spelled, KILN_UNREACHABLE);
    flattener->relied = true;
    kiln_walk_doubt(flattener, frame, "a header that is left out as a repeat");
    return true;
}

static bool may_open(struct kiln_flattener *flattener, const struct kiln_header *header)
{
    if (header->open < MOST_OPEN)
        return true;
    const bool goes_on =
        header->open < MOST_OPEN_LIVE && kiln_walk_live(flattener, KILN_VIEW_PRESUMED) == KILN_YES;
    flattener->deep |= goes_on;
    flattener->cut |= !goes_on && kiln_walk_live(flattener, KILN_VIEW_PROVEN) != KILN_NO;
    return goes_on;
}

/* Where Kiln has found nothing, its #error stands in for whatever the driver may find. */
static void check_sure(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                       const struct kiln_found *found, struct kiln_header_name name)
{
    if (found->unsure && (found->header || is_compiler_header(name)) &&
        kiln_walk_live(flattener, KILN_VIEW_PROVEN) != KILN_NO)
        kiln_walk_give_up(flattener, frame, found->unsure);
}

/* `presumed` says that the name holds only if the driver defines none of its words. */
static kiln_status include_file(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                                struct kiln_header_name name, bool presumed)
{
    if (frame->depth >= KILN_MAX_INCLUDE_DEPTH || ++flattener->includes > KILN_MAX_INCLUDES)
        return KILN_FAIL(flattener->search->error, KILN_ERROR_LIMIT,
                         "%s:%lu: includes are past the limit of %d deep, or %d in all",
                         frame->name, frame->line, KILN_MAX_INCLUDE_DEPTH, KILN_MAX_INCLUDES);
    if (flattener->branches.current->dead) {
        kiln_walk_error(flattener, name.spelled, KILN_UNREACHABLE);
        flattener->relied = true;
        return KILN_OK;
    }
    struct kiln_frame inner = {.depth = frame->depth + 1};
    const kiln_status status = kiln_search_find(&inner.file, flattener->search, name, &frame->file);
    if (status != KILN_OK && status != KILN_ERROR_NOT_FOUND)
        return status;
    if (inner.file.doubt && refuse(flattener, frame, inner.file.doubt) == KILN_OK)
        return KILN_OK;
    check_sure(flattener, frame, &inner.file, name);
    if (status == KILN_ERROR_NOT_FOUND)
        return inner.file.doubt ? status : add_missing(flattener, frame, name, presumed);
    if (skip_guarded(flattener, inner.file.header, name.spelled) ||
        skip_repeat(flattener, frame, inner.file.header, name.spelled)) {
        kiln_walk_list(flattener, &inner.file);
        return KILN_OK;
    }
    if (may_open(flattener, inner.file.header))
        return kiln_walk_file(flattener, &inner);
    kiln_walk_error(flattener, name.spelled, KILN_INCLUDES_ITSELF);
    return KILN_OK;
}

kiln_status kiln_include_named(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                               struct kiln_header_name name)
{
    return include_file(flattener, frame, name, false);
}

/* ---- Computed names --------------------------------------------------------------------------*/

static struct kiln_candidates candidates_of(struct kiln_flattener *flattener, const char *operand)
{
    flattener->computed = flattener->relied = true;
    flattener->needs_evaluating |= !flattener->branches.evaluating;
    if (flattener->needs_evaluating)
        return (struct kiln_candidates){0};
    return kiln_computed_names(&flattener->branches, operand);
}

static kiln_status include_candidate(struct kiln_flattener *flattener,
                                     const struct kiln_frame *frame,
                                     const struct kiln_candidate *candidate, bool next)
{
    if (candidate->unproven)
        return refuse(flattener, frame, candidate->unproven);
    if (!candidate->spelled) {
        if (!is_unlikely(flattener, frame, KILN_VIEW_PRESUMED,
                         "an #include with a computed name that the program's macros do not give, "
                         "and " DRIVERS_WORD))
            return KILN_ERROR_NOT_FOUND;
        kiln_walk_error(flattener, "an #include", KILN_NO_FILE_NAME);
        return KILN_OK;
    }
    if (candidate->trailing)
        kiln_object_if_warnings_fail(flattener, frame, TRAILING_TOKENS);
    if (*candidate->presumed) {
        KILN_EMIT(flattener, "#if %s\n", candidate->presumed);
        kiln_walk_error(flattener, candidate->spelled, KILN_WORD_IS_MACRO);
        kiln_marked_add_text(&flattener->marked, "#endif\n");
    }
    const char *spelled = kiln_arena_format(flattener->arena, "%s", candidate->spelled);
    if (!spelled)
        return KILN_FAIL_MEMORY(flattener->search->error);
    return include_file(flattener, frame,
                        (struct kiln_header_name){spelled, candidate->quoted, next},
                        *candidate->presumed != 0);
}

static void track(struct kiln_flattener *flattener, struct kiln_texts macros)
{
    KILN_EACH (const char *, macro, macros) {
        const struct kiln_key key = kiln_key_of_text(*macro);
        flattener->tracks_more |= !kiln_map_get(flattener->tracked, key);
        flattener->failed |= !kiln_map_put(flattener->tracked, key, flattener->tracked);
    }
}

/* One arm for each candidate, for the compiler to choose from. */
static kiln_status include_each(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                                struct kiln_candidates candidates, const char *operand, bool next)
{
    struct kiln_branches *branches = &flattener->branches;
    struct kiln_branch *previous = NULL;
    track(flattener, candidates.tracked);
    KILN_EACH (const struct kiln_candidate, candidate, candidates) {
        const char *test = kiln_arena_format(flattener->scratch, "%s %s", previous ? "elif" : "if",
                                             candidate->condition);
        if (test)
            kiln_walk_open_arm(flattener, test, NULL, previous);
        if (!test || branches->failed)
            return KILN_FAIL_MEMORY(flattener->search->error);
        KILN_EMIT(flattener, "#%s\n", test);
        const kiln_status status = include_candidate(flattener, frame, candidate, next);
        previous = branches->current;
        kiln_walk_close_arm(flattener);
        if (status == KILN_ERROR_NOT_FOUND)
            KILN_EMIT(flattener, "#include%s %s\n", next ? "_next" : "", operand);
        else if (status != KILN_OK)
            return status;
    }
    kiln_marked_add_text(&flattener->marked, "#else\n");
    kiln_walk_error(flattener, "an #include", KILN_MACROS_DIFFER);
    kiln_marked_add_text(&flattener->marked, "#endif\n");
    return KILN_OK;
}

kiln_status kiln_include_operand(struct kiln_flattener *flattener, const struct kiln_frame *frame,
                                 const char *operand, bool next)
{
    struct kiln_header_name name = read_name(flattener, operand);
    name.next = next;
    if (name.spelled && has_tokens_after(name, operand))
        kiln_object_if_warnings_fail(flattener, frame, TRAILING_TOKENS);
    if (name.spelled)
        return include_file(flattener, frame, name, false);
    const struct kiln_candidates candidates = candidates_of(flattener, operand);
    if (candidates.count > 1)
        return include_each(flattener, frame, candidates, operand, next);
    return candidates.count ? include_candidate(flattener, frame, candidates.items, next) : KILN_OK;
}

/* ---- __has_include ---------------------------------------------------------------------------*/

/* Where the `(` at the start of `text` closes, or NULL. */
static const char *closing_bracket(const char *text)
{
    const char *name = text + 1 + (text[1] == ' ');
    const char *at = *name == '"' ? strchr(name + 1, '"') : *name == '<' ? strchr(name, '>') : name;
    for (size_t open = 1; at && *at; at++) {
        open += *at == '(';
        if (*at == ')' && !--open)
            return at;
    }
    return NULL;
}

/* Appends the answer for one operand, unless that is the driver's to give or there is an obstacle.
 */
static kiln_status add_answer(struct kiln_buffer *out, struct kiln_answered *answered,
                              struct kiln_flattener *flattener, const struct kiln_frame *frame,
                              const char *operand, bool next)
{
    struct kiln_header_name name = read_name(flattener, operand);
    const char *presumed = "";
    bool trailing = name.spelled && has_tokens_after(name, operand);
    if (!name.spelled) {
        const struct kiln_candidates candidates = candidates_of(flattener, operand);
        if (candidates.count != 1 || !candidates.items->spelled) {
            answered->obstacle = "__has_include of a name that is not certain";
            return KILN_OK;
        }
        name.spelled = kiln_arena_format(flattener->arena, "%s", candidates.items->spelled);
        name.quoted = candidates.items->quoted;
        presumed = candidates.items->presumed;
        trailing = candidates.items->trailing;
    }
    if (trailing)
        answered->unsure = "__has_include with more than a name in it";
    if (!name.spelled)
        return KILN_FAIL_MEMORY(flattener->search->error);
    name.next = next;
    struct kiln_found found;
    const kiln_status status = kiln_search_find(&found, flattener->search, name, &frame->file);
    if (status != KILN_OK && status != KILN_ERROR_NOT_FOUND)
        return status;
    if (found.doubt || found.only_some_drivers)
        answered->obstacle = "__has_include of a header that only some drivers find";
    if (found.unsure)
        answered->unsure = found.unsure;
    if (found.header)
        kiln_walk_list(flattener, &found);
    else if (is_compiler_header(name) && !next)
        return KILN_OK;
    else if (is_compiler_header(name))
        answered->obstacle = "__has_include_next of one of the compiler's headers";
    if (!found.header && kiln_driver_may_bring(flattener->search, name.spelled))
        answered->unsure = "__has_include of a header in a system folder, or of the compiler's,";
    if (*presumed && !found.header)
        kiln_walk_doubt(flattener, frame, "__has_include of a computed name, " DRIVERS_WORD);
    flattener->answered = true;
    /* The division stops a compiler that has a macro for a word of the name. */
    if (*presumed)
        kiln_buffer_format(out, "(%s ? 1 / 0 : %d)", presumed, found.header != NULL);
    else
        kiln_buffer_format(out, " %d ", found.header != NULL);
    return KILN_OK;
}

kiln_status kiln_include_answer(struct kiln_answered *answered, struct kiln_flattener *flattener,
                                const struct kiln_frame *frame)
{
    struct kiln_buffer text = {0};
    kiln_status status = KILN_OK;
    bool after_defined = false;
    for (const char *at = answered->directive, *end; *at && status == KILN_OK; at = end) {
        const size_t length = kiln_identifier_length(at), before = text.size;
        const char *next = length ? kiln_directive_operand(at, "__has_include_next") : NULL;
        const char *call = next || !length ? next : kiln_directive_operand(at, "__has_include");
        const char *closing = call && *call == '(' ? closing_bracket(call) : NULL;
        end = at + (length ? length : 1);
        if (closing) {
            call += 1 + (call[1] == ' ');
            const char *operand =
                kiln_arena_text(flattener->scratch, call, (size_t)(closing - call));
            status = operand ? add_answer(&text, answered, flattener, frame, operand, next != NULL)
                             : KILN_FAIL_MEMORY(flattener->search->error);
            end = closing + 1;
        } else if ((call && !after_defined) || strchr("\"'\\", *at) || !strncmp(at, "?\?", 2)) {
            answered->obstacle = "__has_include in an expression that Kiln cannot follow";
        }
        if (answered->obstacle)
            break;
        if (text.size == before)
            kiln_buffer_add(&text, at, (size_t)(end - at));
        after_defined = length ? kiln_directive_operand(at, "defined") != NULL : after_defined;
    }
    const char *directive = kiln_arena_text(flattener->scratch, kiln_buffer_text(&text), text.size);
    flattener->failed |= !directive || text.failed;
    kiln_buffer_release(&text);
    if (directive && !answered->obstacle)
        answered->directive = directive;
    return status;
}
