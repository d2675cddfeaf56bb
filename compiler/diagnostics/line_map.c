/*
 * Markers are part of keys, and say only a line and a name. Nesting is read from their order: line
 * 1 opens a header, and any other line goes on in a file that is open, just after its #include.
 */
#include "compiler/diagnostics/line_map.h"

#include "cache/source/flattener.h"

#include <stdlib.h>

#define ONCE_TEST "#ifndef " KILN_OWN_MACRO

struct open_file {
    struct inclusion *inclusion;
    const char *name;        /* from its last marker */
    const char *shown;       /* the same, or from a #line of the user's since */
    unsigned long next_line; /* as the compiler counts */
    unsigned long lines;     /* met so far */
    bool renumbered;
};

struct mapper {
    struct line_map map;
    struct kiln_arena *arena;
    struct {
        struct open_file *items;
        size_t count;
    } open;
    struct kiln_flattener conditions; /* only its branches are used */
    unsigned long flat_line;
    const char *previous; /* the start of the line before */
    bool continues;       /* the next line belongs to the last run */
};

const char *unescape_literal(const char *literal, struct kiln_arena *arena)
{
    char *text = NEW(arena, char, strcspn(literal, "\n") + 1), *out = text;
    for (const char *at = literal; *at && *at != '"' && *at != '\n'; at++) {
        if (*at == '\\' && strspn(at + 1, "01234567") >= 3) {
            *out++ = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
            at += 3;
        } else {
            at += *at == '\\' && (at[1] == '\\' || at[1] == '"');
            *out++ = *at;
        }
    }
    return text;
}

static struct open_file *innermost(const struct mapper *mapper)
{
    return &mapper->open.items[mapper->open.count - 1];
}

static bool is_named(const struct open_file *file, const char *name)
{
    return !strcmp(file->name, name) || !strcmp(file->shown, name);
}

/* The open file that a marker goes on in, or NULL if it opens a header. */
static struct open_file *resumed_file(const struct mapper *mapper, struct position marker)
{
    struct open_file *own = mapper->open.items, *last = innermost(mapper);
    if (mapper->flat_line == 1)
        return own;
    if (marker.line == 1 && !own->lines && is_named(own, marker.file))
        return own; /* after an -include */
    if (marker.line == 1)
        return last->lines == 1 && is_named(last, marker.file) &&
                       !strncmp(mapper->previous, ONCE_TEST, strlen(ONCE_TEST))
                   ? last
                   : NULL;
    /* A file may include itself. */
    if (last > own && is_named(last - 1, marker.file) && last[-1].next_line + 1 == marker.line)
        return last - 1;
    for (size_t i = mapper->open.count; i--;)
        if (is_named(&own[i], marker.file))
            return &own[i];
    return last;
}

static void on_marker(struct mapper *mapper, const char *text)
{
    const struct position marker = {unescape_literal(strchr(text, '"') + 1, mapper->arena),
                                    strtoul(text + strlen(KILN_MARKER_OPENING), NULL, 10), 0};
    struct open_file *file = resumed_file(mapper, marker);
    if (!file) {
        PUSH(mapper->arena, mapper->open,
             (struct open_file){.inclusion = NEW(mapper->arena, struct inclusion, 1)});
        file = innermost(mapper);
    }
    /* Several end at once if a macro chooses among them: each has an arm, and no marker after it.
     */
    for (; innermost(mapper) != file; mapper->open.count--)
        *innermost(mapper)->inclusion =
            (struct inclusion){file->inclusion, {marker.file, marker.line - (marker.line > 0), 0}};
    file->name = file->shown = marker.file;
    file->next_line = marker.line;
}

static void on_users_line(struct mapper *mapper, const char *operand)
{
    struct open_file *file = innermost(mapper);
    const char *name = strchr(operand, '"');
    file->next_line = strtoul(operand, NULL, 10);
    file->shown = name ? unescape_literal(name + 1, mapper->arena) : file->shown;
    file->renumbered = true;
    mapper->continues = false;
}

static bool is_skipped(const struct mapper *mapper)
{
    return mapper->conditions.branches.current->live[KILN_VIEW_PRESUMED] == KILN_NO;
}

static void add_lines(struct mapper *mapper, const struct kiln_line *line, bool skipped)
{
    struct open_file *file = innermost(mapper);
    if (!mapper->continues || mapper->map.items[mapper->map.count - 1].skipped != skipped)
        PUSH(mapper->arena, mapper->map,
             (struct line_run){file->shown, file->next_line, mapper->flat_line, 0, line->start,
                               file->inclusion, skipped, file->renumbered});
    mapper->continues = true;
    /* The last line may lack its newline. */
    mapper->map.items[mapper->map.count - 1].count += line->newlines + (line->end[-1] != '\n');
    file->next_line += line->newlines;
    file->lines += line->newlines;
}

static void on_directive(struct mapper *mapper, const struct kiln_line *line)
{
    struct kiln_branches *branches = &mapper->conditions.branches;
    const char *text = line->directive, *operand;
    const bool goes_on = !strncmp(text, "elif", 4) || kiln_directive_operand(text, "else");
    struct kiln_branch *previous = NULL;
    if ((goes_on || kiln_directive_operand(text, "endif")) && branches->current->parent) {
        previous = branches->current;
        kiln_walk_close_arm(&mapper->conditions);
    }
    const bool skipped = is_skipped(mapper);
    add_lines(mapper, line, skipped);
    if (goes_on ? previous != NULL : !strncmp(text, "if", 2))
        kiln_walk_open_arm(&mapper->conditions, text, NULL, previous);
    else if ((operand = kiln_directive_operand(text, "define")))
        kiln_branches_define(branches, operand, NULL);
    else if ((operand = kiln_directive_operand(text, "undef")))
        kiln_branches_undefine(branches, operand, KILN_UNDEFINED);
    else if (!skipped && strspn((operand = kiln_directive_operand(text, "line")) ? operand : text,
                                "0123456789"))
        on_users_line(mapper, operand ? operand : text);
    must_succeed(!branches->failed);
}

struct line_map line_map_make(const char *text, const char *options, struct kiln_arena *arena)
{
    struct kiln_arena scratch = {0};
    struct kiln_build_options build;
    const bool known = options && kiln_options_parse(&build, options, &scratch, NULL) == KILN_OK;
    struct mapper mapper = {
        .arena = arena,
        .conditions = {.branches = {&scratch, known ? options : "", .evaluating = known},
                       .brackets = {.branches = &mapper.conditions.branches}},
        .flat_line = 1,
        .previous = text};
    kiln_branches_start(&mapper.conditions.branches, known ? &build : NULL);
    PUSH(arena, mapper.open,
         (struct open_file){NEW(arena, struct inclusion, 1), UNNAMED_SOURCE, UNNAMED_SOURCE,
                            .next_line = 1});
    struct kiln_scanner scanner = {.at = text};
    for (struct kiln_line line; kiln_scan_line(&scanner, &line); mapper.previous = line.start) {
        if (line.directive && kiln_is_marker(line.start)) {
            on_marker(&mapper, line.start);
            mapper.continues = false;
        } else if (line.directive) {
            on_directive(&mapper, &line);
        } else {
            add_lines(&mapper, &line, is_skipped(&mapper));
        }
        mapper.flat_line += line.newlines;
    }
    must_succeed(!scanner.directive.failed);
    kiln_buffer_release(&scanner.directive);
    kiln_branches_release(&mapper.conditions.branches);
    kiln_arena_release(&scratch);
    return mapper.map;
}

const struct line_run *line_map_at(struct line_map map, unsigned long flat_line)
{
    KILN_EACH (const struct line_run, run, map)
        if (flat_line >= run->flat_line && flat_line - run->flat_line < run->count)
            return run;
    return NULL;
}

/* Lines that Kiln adds take numbers too. The file's own line of such a number comes later. */
static void add_copy(struct line_map *found, const struct line_run *run, struct kiln_arena *arena)
{
    KILN_EACH (struct line_run, earlier, *found) {
        if (earlier->inclusion == run->inclusion) {
            *earlier = *run;
            return;
        }
    }
    PUSH(arena, *found, *run);
}

struct line_map line_map_find(struct line_map map, struct position at, struct kiln_arena *arena)
{
    struct line_map live = {0}, skipped = {0};
    KILN_EACH (const struct line_run, run, map)
        if (at.line >= run->line && at.line - run->line < run->count && !strcmp(run->file, at.file))
            add_copy(run->skipped ? &skipped : &live, run, arena);
    return live.count ? live : skipped;
}

const char *text_line(const char *text, unsigned long line)
{
    for (; text && line > 1; line--)
        text = (text = strchr(text, '\n')) ? text + 1 : NULL;
    return text && *text ? text : NULL;
}
