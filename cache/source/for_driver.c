/* The last changes to a flattened text, which no key sees. Each line keeps its number. */
#include "cache/source/choices.h"
#include "cache/source/flatten.h"
#include "cache/source/markers.h"
#include "cache/source/search.h"
#include "cache/system.h"

#include <stdlib.h>

#define ERROR "#error \""
#define MISSING ": " KILN_MISSING_INCLUDE "\"\n"

struct editor {
    struct kiln_buffer out;
    struct kiln_arena *arena;
    const char *main; /* in a marker, with its quotes; NULL unless the kind of file matters */
    const char *file;
    unsigned long number; /* of the line in hand */
    bool in_header;
};

static int name_length(const char *quoted)
{
    return (int)strcspn(quoted + 1, "\"") + 2;
}

/* Hands a header of the compiler's back to it, unless a file here would be taken for that. */
static bool restore_include(struct editor *editor, const struct kiln_line *line)
{
    if (strncmp(line->start, ERROR, strlen(ERROR)))
        return false;
    const char *name = line->start + strlen(ERROR);
    const size_t length = strcspn(name, ":\n");
    if (strncmp(name + length, MISSING, strlen(MISSING)) || !kiln_is_compiler_header(name, length))
        return false;
    struct kiln_file_info info;
    name = kiln_arena_text(editor->arena, name, length);
    editor->out.failed |= !name;
    if (!name || kiln_system_stat(&info, name))
        return false;
    kiln_buffer_format(&editor->out, "#include <%s>\n", name);
    return true;
}

/*
 * Compilers spare headers some warnings, such as for an unused inline function, and system headers
 * all. A marker in the form that preprocessors write says which kind of file follows.
 */
static bool restore_kind_of_file(struct editor *editor, const struct kiln_line *line)
{
    int flag = 3;
    if (kiln_is_marker(line->start)) {
        editor->number = strtoul(line->start + strlen("#line "), NULL, 10);
        editor->file = strchr(line->start, '"');
        const bool was_in_header = editor->in_header;
        editor->in_header = strncmp(editor->file, editor->main, (size_t)name_length(editor->main));
        if (editor->in_header == was_in_header)
            return false;
        flag = editor->in_header ? 1 : 2;
    } else if (!editor->in_header || line->newlines > 1 ||
               !kiln_pragma_operand(line->directive, "system_header")) {
        return false;
    }
    kiln_buffer_format(&editor->out, "# %lu %.*s %d\n", editor->number, name_length(editor->file),
                       editor->file, flag);
    return true;
}

/*
 * The program's own name is in its last marker. NULL if it has none, or if the user's own #line
 * could unbalance the markers that enter and leave headers.
 */
static const char *main_name(const char *text)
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
    kiln_buffer_release(&scanner.directive);
    return own_line ? NULL : name;
}

static const char *edit(const char *text, bool strict, struct kiln_arena *arena)
{
    struct editor editor = {.arena = arena, .main = strict ? main_name(text) : NULL};
    struct kiln_scanner scanner = {.at = text};
    for (struct kiln_line line; kiln_scan_line(&scanner, &line);) {
        editor.number += line.newlines;
        const bool restored =
            line.directive && (restore_include(&editor, &line) ||
                               (editor.main && restore_kind_of_file(&editor, &line)));
        if (!restored)
            kiln_buffer_add(&editor.out, line.start, (size_t)(line.end - line.start));
    }
    text = editor.out.failed || scanner.directive.failed
               ? NULL
               : kiln_arena_text(arena, kiln_buffer_text(&editor.out), editor.out.size);
    kiln_buffer_release(&scanner.directive);
    kiln_buffer_release(&editor.out);
    return text;
}

const char *kiln_source_for_driver(struct kiln_bytes flattened, const char *options,
                                   struct kiln_arena *arena)
{
    const char *text = kiln_chosen_text(flattened, options, arena);
    const bool strict = text && options && strstr(options, "-Werror") &&
                        strstr(text, "/* kiln */") &&
                        (strstr(text, "system_header") || strstr(options, "-Wall") ||
                         strstr(options, "-Wunused") || strstr(options, "-Wmost"));
    return text && (strict || strstr(text, MISSING)) ? edit(text, strict, arena) : text;
}
