#include "compiler/diagnostics/form.h"

#include "compiler/print.h"

enum {
    MOST_SHOWN = 200 /* bytes of a source line; generated code may be one line */
};

static const char *const severities[] = {
    [SEVERITY_NOTE] = "note", [SEVERITY_WARNING] = "warning", [SEVERITY_ERROR] = "error"};

static void add_position(struct kiln_buffer *out, struct position at)
{
    kiln_buffer_add_text(out, at.file);
    if (at.line)
        kiln_buffer_format(out, ":%lu", at.line);
    if (at.line && at.column)
        kiln_buffer_format(out, ":%lu", at.column);
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static void add_excerpt(struct kiln_buffer *out, const char *line, struct position at)
{
    const size_t length = strcspn(line, "\n");
    const size_t caret = at.column > length ? length : at.column - (at.column > 0);
    size_t start = length > MOST_SHOWN && caret > MOST_SHOWN / 2 ? caret - MOST_SHOWN / 2 : 0;
    size_t end = length - start > MOST_SHOWN ? start + MOST_SHOWN : length;
    while (start && continues_character(line[start]))
        start--;
    while (end < length && continues_character(line[end]))
        end++;
    const size_t before = out->size;
    kiln_buffer_format(out, "\n%5lu", at.line);
    const int width = (int)(out->size - before - 1);
    kiln_buffer_format(out, " | %s%.*s%s", start ? "..." : "", (int)(end - start), line + start,
                       end < length ? "..." : "");
    if (!at.column)
        return;
    kiln_buffer_format(out, "\n%*s | %s", width, "", start ? "   " : "");
    for (size_t i = start; i < caret; i++)
        if (!continues_character(line[i]))
            kiln_buffer_add_text(out, line[i] == '\t' ? "\t" : " ");
    kiln_buffer_add_text(out, "^");
}

static void print_one(const struct diagnostic *diagnostic, bool with_includers)
{
    struct kiln_buffer out = {0};
    for (size_t i = 0; with_includers && i < diagnostic->included_from.count; i++) {
        kiln_buffer_add_text(&out, "In file included from ");
        add_position(&out, diagnostic->included_from.items[i]);
        kiln_buffer_add_text(&out, ":\n");
    }
    add_position(&out, diagnostic->at);
    kiln_buffer_format(&out, ": %s: %s", severities[diagnostic->severity], diagnostic->message);
    if (diagnostic->option)
        kiln_buffer_format(&out, " [%s]", diagnostic->option);
    if (diagnostic->source_line)
        add_excerpt(&out, diagnostic->source_line, diagnostic->at);
    must_succeed(!out.failed);
    print_note("%s", kiln_buffer_text(&out));
    kiln_buffer_release(&out);
}

void diagnostic_print(const struct diagnostic *diagnostic)
{
    print_one(diagnostic, true);
    KILN_EACH (const struct diagnostic, note, diagnostic->notes)
        print_one(note, strcmp(note->at.file, diagnostic->at.file) != 0);
}

static json_t *number_json(unsigned long number)
{
    return number ? json_integer((json_int_t)number) : json_null();
}

json_t *diagnostic_json(const struct diagnostic *diagnostic)
{
    json_t *includers = json_array(), *notes = json_array();
    KILN_EACH (const struct position, at, diagnostic->included_from)
        json_array_append_new(includers, json_pack("{so so}", "file", json_text(at->file), "line",
                                                   number_json(at->line)));
    KILN_EACH (const struct diagnostic, note, diagnostic->notes)
        json_array_append_new(notes, diagnostic_json(note));
    return json_pack("{so so so ss so so so so}", "file", json_text(diagnostic->at.file), "line",
                     number_json(diagnostic->at.line), "column", number_json(diagnostic->at.column),
                     "severity", severities[diagnostic->severity], "message",
                     json_text(diagnostic->message), "option",
                     diagnostic->option ? json_text(diagnostic->option) : json_null(),
                     "included_from", includers, "notes", notes);
}
