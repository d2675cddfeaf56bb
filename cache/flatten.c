#include "cache/flatten.h"

#include "cache/branches.h"
#include "cache/fail.h"
#include "cache/limits.h"
#include "cache/markers.h"

#include <stdlib.h>

/* A file may be open twice, since an #if that Kiln does not evaluate may end the cycle. */
enum {
    MOST_OPEN = 2
};

struct flattener {
    struct kiln_flat_source *out;
    const struct kiln_flatten_input *input;
    struct kiln_arena *arena;
    kiln_error **error;
    struct kiln_headers headers;
    struct kiln_branches branches;
    struct kiln_marked_text marked;
    struct kiln_map listed; /* the names in out->files */
    unsigned includes;
    bool guessed_position; /* a marker follows a #line whose effect is not known */
    bool failed;           /* memory ran out */
};

/* One expansion of a file. */
struct frame {
    struct kiln_header *header;
    struct kiln_place place; /* the path is NULL for source text */
    unsigned depth;
    const struct kiln_branch *base; /* the arm that it began in */
    const char *name;               /* as __FILE__ has it, escaped */
    unsigned long line;             /* of the line in hand, as __LINE__ has it */
    unsigned long next_line;
    bool position_unknown;
    bool started; /* a line that is not blank has been met */
};

static kiln_status expand(struct flattener *flattener, struct frame *frame);

static void mark(struct flattener *flattener, const struct frame *frame)
{
    kiln_marked_add_marker(&flattener->marked, frame->next_line, frame->name);
    flattener->branches.current->marked = true;
    flattener->guessed_position |= frame->position_unknown;
}

static void copy_line(struct flattener *flattener, const struct kiln_line *line)
{
    if (line->sight.positions > flattener->out->positions)
        flattener->out->positions = line->sight.positions;
    kiln_marked_add_line(&flattener->marked, line);
}

static void give_up(struct flattener *flattener, const struct frame *frame, const char *what)
{
    if (flattener->out->unkeyable)
        return;
    flattener->out->unkeyable = kiln_arena_format(flattener->arena, "%s:%lu: %s cannot be keyed",
                                                  frame->name, frame->line, what);
    flattener->failed |= !flattener->out->unkeyable;
}

/* Harmless in a dead branch; in a live one the driver reports it at the user's line. */
static void add_error(struct flattener *flattener, const char *spelled, const char *cause)
{
    const char *name = kiln_escape_literal(spelled, flattener->arena);
    flattener->failed |= !name;
    kiln_buffer_format(&flattener->marked.text, "#error \"%s: %s\"\n", name ? name : "", cause);
}

/* If `header` surely has no effect here, says so in a way that the compiler checks. */
static bool skip_guarded(struct flattener *flattener, const struct kiln_header *header,
                         const char *spelled)
{
    const char *macro = header->once ? header->once : header->wrapped ? header->guard : NULL;
    if (!macro || !kiln_branches_defined(&flattener->branches, macro))
        return false;
    kiln_buffer_format(&flattener->marked.text, "#ifndef %s\n", macro);
    add_error(flattener, spelled, "left out as already included, but its guard is not defined");
    kiln_buffer_add_text(&flattener->marked.text, "#endif\n");
    return true;
}

/*
 * Every driver looks in "." for the program's own quoted includes, but only some do for the rest.
 * Where that decides between two different files, there is no telling which the driver would take.
 */
static kiln_status find_header(struct frame *inner, struct flattener *flattener,
                               const struct frame *frame, const char *spelled, bool quoted)
{
    const struct kiln_place *includer = quoted && frame->place.path ? &frame->place : NULL;
    const struct kiln_places folders = flattener->input->folders;
    kiln_status status = kiln_header_find(&inner->header, &inner->place, &flattener->headers,
                                          spelled, includer, folders, flattener->error);
    if (status != KILN_OK || !flattener->input->working_folder_first || (quoted && !frame->depth))
        return status;
    struct frame rival;
    status = kiln_header_find(&rival.header, &rival.place, &flattener->headers, spelled, includer,
                              (struct kiln_places){folders.items + 1, folders.count - 1},
                              flattener->error);
    if (status == KILN_OK && rival.header != inner->header)
        give_up(flattener, frame, "a header that is both in the working folder and in a -I folder");
    return status == KILN_ERROR_NOT_FOUND ? KILN_OK : status;
}

static kiln_status include_file(struct flattener *flattener, const struct frame *frame,
                                const char *spelled, bool quoted)
{
    if (frame->depth >= KILN_MAX_INCLUDE_DEPTH || ++flattener->includes > KILN_MAX_INCLUDES)
        return KILN_FAIL(flattener->error, KILN_ERROR_LIMIT,
                         "%s:%lu: includes are past the limit of %d deep, or %d in all",
                         frame->name, frame->line, KILN_MAX_INCLUDE_DEPTH, KILN_MAX_INCLUDES);
    if (flattener->branches.current->dead) {
        add_error(flattener, spelled, "left out as unreachable, but reached");
        return KILN_OK;
    }
    struct frame inner = {.depth = frame->depth + 1};
    const kiln_status status = find_header(&inner, flattener, frame, spelled, quoted);
    if (status == KILN_ERROR_NOT_FOUND) {
        add_error(flattener, spelled, KILN_MISSING_INCLUDE);
        return KILN_OK;
    }
    if (status != KILN_OK || skip_guarded(flattener, inner.header, spelled))
        return status;
    if (inner.header->open < MOST_OPEN)
        return expand(flattener, &inner);
    add_error(flattener, spelled, "includes itself, with no include guard");
    return KILN_OK;
}

static kiln_status on_include(struct flattener *flattener, const struct frame *frame,
                              const struct kiln_line *line, const char *operand)
{
    const char *closing = *operand == '"'   ? strchr(operand + 1, '"')
                          : *operand == '<' ? strchr(operand + 1, '>')
                                            : NULL;
    if (!closing) {
        give_up(flattener, frame, "an #include with a computed name");
        copy_line(flattener, line);
        return KILN_OK;
    }
    const char *spelled =
        kiln_arena_text(flattener->arena, operand + 1, (size_t)(closing - operand - 1));
    if (!spelled)
        return KILN_FAIL_MEMORY(flattener->error);
    const kiln_status status = include_file(flattener, frame, spelled, *operand == '"');
    mark(flattener, frame);
    return status;
}

/* Follows the user's own #line, so that later markers carry on from it. */
static void on_line(struct flattener *flattener, struct frame *frame, const char *operand)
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
    frame->next_line = (unsigned long)strtoull(operand, NULL, 10);
    if (closing) {
        name = kiln_arena_text(flattener->arena, name + 1, (size_t)(closing - name - 1));
        frame->name = name ? name : frame->name;
        flattener->failed |= !name;
    }
}

/* Handles #else, #elif and #endif. */
static void on_arm_end(struct flattener *flattener, const struct frame *frame, bool another)
{
    struct kiln_branches *branches = &flattener->branches;
    if (branches->current == frame->base) {
        if (frame->depth)
            give_up(flattener, frame, "a header that closes another file's #if");
        return;
    }
    const bool marked = branches->current->marked;
    kiln_branches_close(branches);
    if (another)
        kiln_branches_open(branches, NULL, NULL);
    if (marked)
        mark(flattener, frame);
}

static bool is_one_of(const char *directive, const char *a, const char *b, const char *c)
{
    return kiln_directive_operand(directive, a) || kiln_directive_operand(directive, b) ||
           kiln_directive_operand(directive, c);
}

/* Handles a directive that has been copied to the output. */
static void follow_directive(struct flattener *flattener, struct frame *frame, const char *text)
{
    struct kiln_branches *branches = &flattener->branches;
    const char *operand;
    if (is_one_of(text, "if", "ifdef", "ifndef")) {
        const bool is_guard = !frame->started && frame->depth && frame->header->guard;
        kiln_branches_open(branches, kiln_directive_absent_macro(text),
                           is_guard ? frame->header : NULL);
    } else if (kiln_directive_operand(text, "else") ||
               is_one_of(text, "elif", "elifdef", "elifndef")) {
        on_arm_end(flattener, frame, true);
    } else if (kiln_directive_operand(text, "endif")) {
        on_arm_end(flattener, frame, false);
    } else if ((operand = kiln_directive_operand(text, "define"))) {
        kiln_branches_define(branches, operand, frame->header);
    } else if ((operand = kiln_directive_operand(text, "undef"))) {
        kiln_branches_undefine(branches, operand);
    } else if (is_one_of(text, "include_next", "import", "embed")) {
        give_up(flattener, frame, "#include_next, #import or #embed");
    } else if ((operand = kiln_directive_operand(text, "line")) ||
               strspn(operand = kiln_directive_operand(text, ""), "0123456789")) {
        on_line(flattener, frame, operand);
    }
}

static kiln_status add_line(struct flattener *flattener, struct frame *frame,
                            const struct kiln_line *line)
{
    if (line->sight.blind)
        give_up(flattener, frame, line->sight.blind);
    if (line->unclosed && (frame->depth || line->directive))
        give_up(flattener, frame, "a comment that is never closed");
    if (line->sight.positions && flattener->branches.current->marked &&
        kiln_directive_operand(line->directive ? line->directive : "", "elif"))
        give_up(flattener, frame, "__LINE__ in an #elif that follows an #include");
    if (!line->directive) {
        copy_line(flattener, line);
        return KILN_OK;
    }

    const char *operand = kiln_directive_operand(line->directive, "include");
    if (operand)
        return on_include(flattener, frame, line, operand);
    operand = kiln_directive_operand(line->directive, "pragma");
    if (operand && frame->header->once && kiln_directive_operand(operand, "once")) {
        kiln_buffer_format(&flattener->marked.text, "#define %s\n", frame->header->once);
        kiln_branches_define(&flattener->branches, frame->header->once, frame->header);
        mark(flattener, frame);
    } else {
        copy_line(flattener, line);
        follow_directive(flattener, frame, line->directive);
    }
    return KILN_OK;
}

static kiln_status add_lines(struct flattener *flattener, struct frame *frame)
{
    struct kiln_scanner scanner = {.at = frame->header->text};
    kiln_status status = KILN_OK;
    frame->base = flattener->branches.current;
    for (struct kiln_line line; status == KILN_OK && kiln_scan_line(&scanner, &line);) {
        frame->line = frame->next_line;
        frame->next_line += line.newlines;
        status = add_line(flattener, frame, &line);
        frame->started |= !line.blank;
        if (status == KILN_OK && flattener->marked.text.size > KILN_MAX_FLATTENED_BYTES)
            status = KILN_FAIL(flattener->error, KILN_ERROR_LIMIT,
                               "%s:%lu: with its includes the program is past the limit of %d MiB",
                               frame->name, frame->line, KILN_MAX_FLATTENED_BYTES >> 20);
    }
    flattener->failed |= scanner.directive.failed;
    kiln_buffer_release(&scanner.directive);

    if (frame->depth && flattener->branches.current != frame->base)
        give_up(flattener, frame, "a header with an #if that it does not close");
    while (flattener->branches.current != frame->base)
        kiln_branches_close(&flattener->branches);
    return status;
}

static bool list_file(struct flattener *flattener, const struct frame *frame)
{
    struct kiln_flat_source *out = flattener->out;
    const struct kiln_key key = kiln_key_of_text(frame->place.name);
    if (!frame->place.path || kiln_map_get(&flattener->listed, key) == frame->header)
        return true;
    struct kiln_flat_file *files =
        kiln_arena_grow(flattener->arena, out->files.items, out->files.count, sizeof *files);
    if (!files)
        return false;
    out->files.items = files;
    files[out->files.count++] = (struct kiln_flat_file){frame->place, frame->header->text};
    return kiln_map_put(&flattener->listed, key, frame->header);
}

static enum kiln_positions positions_of_options(const struct flattener *flattener)
{
    return kiln_sight_of_text(flattener->branches.options).positions;
}

/* Source text that can see its name gets one, so that it keeps its key once it is a file. */
static bool needs_opening_marker(const struct flattener *flattener, const struct frame *frame)
{
    const char *text = frame->header->text;
    if (!frame->depth && kiln_is_marker(text))
        return false;
    return frame->place.path || kiln_sight_of_text(text).positions == KILN_POSITIONS_FILES ||
           positions_of_options(flattener) == KILN_POSITIONS_FILES;
}

static kiln_status expand(struct flattener *flattener, struct frame *frame)
{
    struct kiln_header *header = frame->header;
    frame->next_line = 1;
    frame->name =
        frame->place.path ? kiln_escape_literal(frame->place.name, flattener->arena) : "<source>";
    if (!frame->name || !list_file(flattener, frame))
        return KILN_FAIL_MEMORY(flattener->error);
    if (needs_opening_marker(flattener, frame))
        mark(flattener, frame);

    const struct kiln_branch *outer = flattener->branches.current;
    if (header->once) {
        kiln_buffer_format(&flattener->marked.text, "#ifndef %s\n", header->once);
        kiln_branches_open(&flattener->branches, header->once, header);
        mark(flattener, frame);
    }
    header->open++;
    const kiln_status status = add_lines(flattener, frame);
    header->open--;
    if (flattener->branches.current != outer) {
        kiln_buffer_add_text(&flattener->marked.text, "#endif\n");
        kiln_branches_close(&flattener->branches);
    }
    return status;
}

static kiln_status finish(struct flattener *flattener, const struct frame *frame)
{
    struct kiln_flat_source *out = flattener->out;
    if (flattener->guessed_position && (out->positions || positions_of_options(flattener)))
        give_up(flattener, frame, "__LINE__ or __FILE__ with a conditional or computed #line");
    if (flattener->failed || flattener->branches.failed ||
        !kiln_marked_keys(&out->keys, &flattener->marked, out->positions))
        return KILN_FAIL_MEMORY(flattener->error);
    const struct kiln_buffer *text = &flattener->marked.text;
    out->text = kiln_arena_text(flattener->arena, kiln_buffer_text(text), text->size);
    return out->text ? KILN_OK : KILN_FAIL_MEMORY(flattener->error);
}

kiln_status kiln_flatten(struct kiln_flat_source *out, const struct kiln_flatten_input *input,
                         struct kiln_arena *arena, kiln_error **error)
{
    *out = (struct kiln_flat_source){0};
    struct kiln_branch root = {0};
    struct flattener flattener = {
        .out = out,
        .input = input,
        .arena = arena,
        .error = error,
        .headers = {.arena = arena, .stand_in = input->stand_in},
        .branches = {.arena = arena,
                     .options = input->options ? input->options : "",
                     .current = &root},
    };
    struct frame frame = {.place = {input->file.path, input->file.path ? input->file.name : ""}};
    kiln_status status =
        input->file.path
            ? kiln_header_open(&frame.header, &flattener.headers, frame.place, error)
            : kiln_header_make(&frame.header, &flattener.headers, input->text, "", error);
    if (status == KILN_ERROR_NOT_FOUND)
        kiln_error_set(error, status, 0, NULL, "cannot read %s: no such file", input->file.path);
    if (status == KILN_OK)
        status = expand(&flattener, &frame);
    if (status == KILN_OK)
        status = finish(&flattener, &frame);

    kiln_map_release(&flattener.listed);
    kiln_map_release(&flattener.headers.known);
    kiln_map_release(&flattener.branches.macros);
    kiln_marked_release(&flattener.marked);
    return status;
}

kiln_status kiln_flatten_text(struct kiln_flat_source *out, struct kiln_bytes text,
                              const struct kiln_build_options *options, struct kiln_arena *arena,
                              kiln_error **error)
{
    const size_t count = 1 + options->folders.count;
    struct kiln_place *folders = kiln_arena_array(arena, count, sizeof *folders);
    if (!folders)
        return KILN_FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        folders[i] = (struct kiln_place){i ? options->folders.items[i - 1] : ".", ""};
    const struct kiln_flatten_input input = {.text = text,
                                             .folders = {folders, count},
                                             .working_folder_first = true,
                                             .options = options->normal};
    return kiln_flatten(out, &input, arena, error);
}
