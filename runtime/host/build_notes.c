#include "runtime/host/build_notes.h"

#include "cache/source/scan.h"
#include "cache/text.h"
#include "cache/unit/label.h"
#include "runtime/core/opencl/info.h"
#include "runtime/host/application.h"

#define WORD_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* When memory runs out the list is only shorter. */
static void add_name(struct kiln_texts *names, const char *name, size_t length,
                     struct kiln_arena *arena)
{
    const char *copy = kiln_arena_text(arena, name, length);
    const char **items = kiln_arena_grow(arena, names->items, names->count, sizeof *items);
    if (copy && items) {
        names->items = items;
        items[names->count++] = copy;
    }
}

static bool spells(const char *at, size_t length, const char *word)
{
    return length == strlen(word) && !memcmp(at, word, length);
}

/* A kernel's name is the last word outside brackets between its qualifier and its body. */
static void add_defined(struct kiln_texts *names, const char *code, struct kiln_arena *arena)
{
    const char *name = NULL;
    bool qualified = false;
    ptrdiff_t depth = 0;
    for (const char *at = code; *at;) {
        const size_t length = strspn(at, WORD_LETTERS);
        if (spells(at, length, "kernel") || spells(at, length, "__kernel")) {
            qualified = true;
            name = NULL;
            depth = 0;
        } else if (length && !depth && !spells(at, length, "__attribute__")) {
            name = at;
        } else if (*at == '{' || *at == ';') {
            if (qualified && name && *at == '{')
                add_name(names, name, strspn(name, WORD_LETTERS), arena);
            qualified = false;
        }
        depth += (*at == '(') - (*at == ')');
        at += length ? length : 1;
    }
}

static void add_from_unit(struct kiln_texts *names, const struct kiln_unit *unit,
                          struct kiln_arena *arena)
{
    KILN_EACH (const struct kiln_unit, input, unit->inputs)
        add_from_unit(names, input, arena);
    if (unit->form != KILN_FORM_SOURCE || !unit->contents.data)
        return;
    struct kiln_scanner scanner = {.at = (const char *)unit->contents.data};
    struct kiln_buffer code = {0};
    for (struct kiln_line line; kiln_scan_line(&scanner, &line);) {
        if (!line.directive)
            kiln_scan_tokens(&code, &line);
        kiln_buffer_add_text(&code, "\n");
    }
    add_defined(names, kiln_buffer_text(&code), arena);
    kiln_buffer_release(&code);
    kiln_buffer_release(&scanner.directive);
}

struct kiln_texts kiln_kernels_in_text(const struct kiln_unit *unit, struct kiln_arena *arena)
{
    struct kiln_texts names = {0};
    add_from_unit(&names, unit, arena);
    kiln_texts_sort(&names);
    return names;
}

static struct kiln_texts kernels_of_program(const cl_icd_dispatch *cl, cl_program program,
                                            struct kiln_arena *arena)
{
    struct kiln_texts names = {0};
    const char *list = NULL;
    if (program)
        kiln_info_text(&list, cl, (struct kiln_subject){.program = program},
                       CL_PROGRAM_KERNEL_NAMES, arena);
    while (list && *(list += strspn(list, ";"))) {
        const size_t length = strcspn(list, ";");
        add_name(&names, list, length, arena);
        list += length;
    }
    kiln_texts_sort(&names);
    return names;
}

void kiln_note_in_log(struct kiln_buffer *line, const cl_icd_dispatch *cl, cl_program program,
                      const struct kiln_wanted *wanted)
{
    struct kiln_arena arena = {0};
    struct kiln_texts kernels = kernels_of_program(cl, program, &arena);
    if (wanted && !kernels.count)
        kernels = kiln_kernels_in_text(&wanted->unit, &arena);
    if (wanted && !wanted->unkeyable && wanted->program.name &&
        kiln_program_has_name(wanted->program.name))
        kiln_buffer_format(line, "; build %.*s", KILN_ID_DIGITS,
                           kiln_key_to_text(wanted->key).text);
    kiln_buffer_format(line, "; application %s", kiln_application_name());
    for (size_t i = 0; i < kernels.count; i++)
        kiln_buffer_format(line, i ? ", %s" : "; kernels %s", kernels.items[i]);
    kiln_arena_release(&arena);
}

void kiln_note_in_entry(struct kiln_variant *variant, const cl_icd_dispatch *cl, cl_program program,
                        struct kiln_arena *arena)
{
    const char *application = kiln_application_name();
    variant->applications = (struct kiln_texts){0};
    add_name(&variant->applications, application, strlen(application), arena);
    variant->kernels = kernels_of_program(cl, program, arena);
}
