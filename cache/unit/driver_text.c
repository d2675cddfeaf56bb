#include "cache/unit/driver_text.h"

#include "cache/system.h"
#include "cache/unit/choice.h"

/* A stored edit has the members of `struct kiln_edit`, in order. An unknown kind is passed over. */
enum {
    EDIT_BYTES = 14
};

void kiln_edit_store(struct kiln_buffer *edits, struct kiln_edit edit)
{
    kiln_buffer_add32(edits, edit.line);
    kiln_buffer_add32(edits, edit.name);
    kiln_buffer_add32(edits, edit.number);
    kiln_buffer_add(edits, (uint8_t[]){edit.kind, edit.flag}, 2);
}

static struct kiln_edit load_edit(const uint8_t *bytes)
{
    return (struct kiln_edit){kiln_load32(bytes), kiln_load32(bytes + 4), kiln_load32(bytes + 8),
                              bytes[12], bytes[13]};
}

struct kiln_text_plan kiln_text_plan_of(const struct kiln_program *program,
                                        const struct kiln_build_options *options)
{
    if (!program->prepared)
        return (struct kiln_text_plan){0};
    const struct kiln_text_choice *choice = kiln_choice_find(program, options);
    return (struct kiln_text_plan){.known = true,
                                   .chooses = program->choices.count != 0,
                                   .start = choice ? choice->start : 0,
                                   .end = choice ? choice->end : 0,
                                   .edits = program->edits};
}

static bool is_wanted(struct kiln_edit edit, const char *name, const char *options)
{
    struct kiln_file_info info;
    if (edit.kind == KILN_EDIT_INCLUDE)
        return !kiln_system_stat(&info, name);
    if (!options || !strstr(options, "-Werror"))
        return false;
    return edit.kind == KILN_EDIT_STRICT ||
           (edit.kind == KILN_EDIT_UNUSED &&
            (strstr(options, "-Wall") || strstr(options, "-Wunused") || strstr(options, "-Wmost")));
}

/* `text` ends with a NUL, and is copied from `at` on. An edit that lies outside it is passed over.
 */
static void apply(struct kiln_buffer *out, const char *text, size_t at, size_t end,
                  struct kiln_bytes edits, const char *options, struct kiln_arena *arena)
{
    for (size_t i = 0; edits.size - i >= EDIT_BYTES; i += EDIT_BYTES) {
        const struct kiln_edit edit = load_edit(edits.data + i);
        if (edit.line < at || edit.line >= end || edit.name >= end)
            continue;
        const size_t length =
            strcspn(text + edit.name, edit.kind == KILN_EDIT_INCLUDE ? ":" : "\"");
        const char *name = kiln_arena_text(arena, text + edit.name, length);
        out->failed |= !name;
        if (!name || !is_wanted(edit, name, options))
            continue;
        kiln_buffer_add(out, text + at, edit.line - at);
        if (edit.kind == KILN_EDIT_INCLUDE)
            kiln_buffer_format(out, "#include <%s>", name);
        else
            kiln_buffer_format(out, "# %lu \"%s\" %d", (unsigned long)edit.number, name, edit.flag);
        at = edit.line + strcspn(text + edit.line, "\n");
    }
    kiln_buffer_add(out, text + at, end - at);
}

const char *kiln_driver_text(struct kiln_bytes flattened, const struct kiln_text_plan *plan,
                             const char *options, struct kiln_arena *arena)
{
    const size_t start = plan->start, end = plan->chooses ? plan->end : flattened.size;
    if (plan->chooses && (!end || start > end || end > flattened.size))
        return "#error \"" KILN_NO_CHOICE "\"\n";
    const char *text = kiln_arena_text(arena, end ? (const char *)flattened.data : "", end);
    if (!text || !plan->edits.size)
        return text ? text + start : NULL;
    struct kiln_buffer out = {0};
    apply(&out, text, start, end, plan->edits, options, arena);
    text = out.failed ? NULL : kiln_arena_text(arena, kiln_buffer_text(&out), out.size);
    kiln_buffer_release(&out);
    return text;
}
