#include "cache/source/prepare.h"

#include "cache/source/choices.h"
#include "cache/source/driver_folders.h"
#include "cache/source/flat.h"
#include "cache/source/markers.h"

#include <stdlib.h>

#define ERROR "#error \""
#define MISSING ": " KILN_MISSING_INCLUDE "\"\n"

/* One text, which may be a part of a set. */
struct editor {
    struct kiln_buffer *edits;
    const char *text;
    size_t start;             /* of `text` in the whole */
    enum kiln_edit_kind kind; /* of the edits to markers */
    const char *main;         /* in a marker, with its quotes; NULL if markers stay as they are */
    const char *file;
    unsigned long number; /* of the line in hand */
    bool in_header;
};

static uint32_t offset_of(const struct editor *editor, const char *at)
{
    return (uint32_t)(editor->start + (size_t)(at - editor->text));
}

/* Hands a header of the compiler's back to it. */
static void restore_include(const struct editor *editor, const struct kiln_line *line)
{
    if (strncmp(line->start, ERROR, strlen(ERROR)))
        return;
    const char *name = line->start + strlen(ERROR);
    const size_t length = strcspn(name, ":\n");
    if (!strncmp(name + length, MISSING, strlen(MISSING)) && kiln_is_compiler_header(name, length))
        kiln_edit_store(editor->edits,
                        (struct kiln_edit){offset_of(editor, line->start), offset_of(editor, name),
                                           .kind = KILN_EDIT_INCLUDE});
}

/*
 * Compilers spare headers some warnings, such as for an unused inline function, and system headers
 * all. A marker in the form that preprocessors write says which kind of file follows.
 */
static void restore_kind_of_file(struct editor *editor, const struct kiln_line *line)
{
    uint8_t flag = 3;
    if (kiln_is_marker(line->start)) {
        editor->number = strtoul(line->start + strlen("#line "), NULL, 10);
        editor->file = strchr(line->start, '"');
        const bool was_in_header = editor->in_header;
        editor->in_header =
            strncmp(editor->file, editor->main, strcspn(editor->main + 1, "\"") + 2);
        if (editor->in_header == was_in_header)
            return;
        flag = editor->in_header ? 1 : 2;
    } else if (!editor->in_header || line->newlines > 1 ||
               !kiln_pragma_operand(line->directive, "system_header")) {
        return;
    }
    kiln_edit_store(editor->edits,
                    (struct kiln_edit){offset_of(editor, line->start),
                                       offset_of(editor, editor->file + 1),
                                       (uint32_t)editor->number, (uint8_t)editor->kind, flag});
}

/*
 * The program's own name is in its last marker. NULL if it has none, or if the user's own #line
 * could unbalance the markers that enter and leave headers.
 */
static const char *main_name(const char *text, bool *failed)
{
    struct kiln_scanner scanner = {.at = text};
    const char *name = NULL;
    bool own_line = false;
    for (struct kiln_line line; !own_line && kiln_scan_line(&scanner, &line);) {
        if (line.directive && kiln_is_marker(line.start))
            name = strchr(line.start, '"');
        else if (line.directive)
            own_line = kiln_directive_operand(line.directive, "line") ||
                       strspn(line.directive, "0123456789");
    }
    *failed |= scanner.directive.failed;
    kiln_buffer_release(&scanner.directive);
    return own_line ? NULL : name;
}

static void find_edits(struct kiln_buffer *edits, const char *text, size_t start)
{
    if (!strstr(text, KILN_MARKER_COMMENT) && !strstr(text, MISSING))
        return;
    struct editor editor = {edits, text, start,
                            strstr(text, "system_header") ? KILN_EDIT_STRICT : KILN_EDIT_UNUSED,
                            .main = main_name(text, &edits->failed)};
    struct kiln_scanner scanner = {.at = text};
    for (struct kiln_line line; kiln_scan_line(&scanner, &line);) {
        editor.number += line.newlines;
        if (line.directive)
            restore_include(&editor, &line);
        if (line.directive && editor.main)
            restore_kind_of_file(&editor, &line);
    }
    edits->failed |= scanner.directive.failed;
    kiln_buffer_release(&scanner.directive);
}

static void place_choices(struct kiln_text_choices choices, struct kiln_buffer *edits,
                          const char *set)
{
    const char *at = set;
    const uint8_t *last = NULL;
    struct kiln_bytes text = {0};
    for (struct kiln_key key; kiln_choices_next(&key, &text, &at); last = text.data) {
        const size_t start = (size_t)((const char *)text.data - set);
        struct kiln_text_choice *choice =
            bsearch(&key, choices.items, choices.count, sizeof *choice, kiln_choice_compare);
        if (choice) {
            choice->start = (uint32_t)start;
            choice->end = (uint32_t)(start + text.size);
        }
        if (text.data == last)
            continue;
        struct kiln_buffer alone = {0};
        kiln_buffer_add(&alone, text.data, text.size);
        edits->failed |= alone.failed;
        find_edits(edits, kiln_buffer_text(&alone), start);
        kiln_buffer_release(&alone);
    }
}

bool kiln_program_prepare(struct kiln_program *program, const char *text, struct kiln_arena *arena)
{
    struct kiln_buffer edits = {0};
    struct kiln_text_choices *choices = &program->choices;
    if (choices->count) {
        struct kiln_text_choice *copies = kiln_arena_array(arena, choices->count, sizeof *copies);
        if (!copies)
            return false;
        for (size_t i = 0; i < choices->count; i++)
            copies[i] = (struct kiln_text_choice){choices->items[i].key,
                                                  .source = choices->items[i].source};
        choices->items = copies;
        place_choices(*choices, &edits, text);
    } else {
        find_edits(&edits, text, 0);
    }
    const char *kept =
        edits.failed ? NULL : kiln_arena_text(arena, kiln_buffer_text(&edits), edits.size);
    program->edits = (struct kiln_bytes){(const uint8_t *)kept, kept ? edits.size : 0};
    program->prepared = kept != NULL;
    kiln_buffer_release(&edits);
    return program->prepared;
}

const char *kiln_source_for_driver(struct kiln_bytes flattened, const char *options,
                                   struct kiln_arena *arena)
{
    const char *text = kiln_chosen_text(flattened, options, arena);
    struct kiln_program program = {0};
    if (!text || !kiln_program_prepare(&program, text, arena))
        return NULL;
    const struct kiln_text_plan plan = kiln_text_plan_of(&program, NULL);
    return plan.edits.size ? kiln_driver_text(kiln_text_bytes(text), &plan, options, arena) : text;
}
