#include "compiler/library/amend.h"

#include "cache/fail.h"
#include "cache/file.h"
#include "cache/output.h"
#include "compiler/library/document.h"
#include "compiler/library/editor.h"
#include "compiler/library/manifest.h"
#include "compiler/library/places.h"

#include <inttypes.h>

struct amender {
    const struct library *library;
    struct amendments amendments;
    struct kiln_arena *arena;
    struct kiln_map amended; /* the set of the amendments' declared keys */
    struct kiln_map items;   /* the new ones, by the name of their program */
    size_t next_program;     /* the files declare the library's programs in its order */
};

static void add_range(struct kiln_buffer *text, const char *key, const struct kiln_range *range)
{
    if (!range->dimensions)
        return;
    kiln_buffer_format(text, ", %s: [", key);
    for (size_t d = 0; d < range->dimensions; d++)
        kiln_buffer_format(text, "%s%" PRIu64, d ? ", " : "", range->values[d]);
    kiln_buffer_add_text(text, "]");
}

static const char *launch_text(const struct kiln_launch *launch, struct kiln_arena *arena)
{
    struct kiln_buffer text = {0};
    kiln_buffer_format(&text, "{kernel: %s", editor_scalar(launch->kernel, arena));
    add_range(&text, "global", &launch->global);
    add_range(&text, "local", &launch->local);
    add_range(&text, "offset", &launch->offset);
    kiln_buffer_add_text(&text, "}");
    return (const char *)keep_buffer(&text, arena).data;
}

static struct new_item item_of(const struct kiln_variant *variant, struct kiln_arena *arena)
{
    const char *options = editor_scalar(variant->options, arena);
    struct kiln_texts launches = {0};
    KILN_EACH (const struct kiln_launch, launch, variant->launches)
        PUSH(arena, launches, launch_text(launch, arena));
    if (!launches.count)
        return (struct new_item){options, options};
    return (struct new_item){FORMAT(arena, "options: %s\nlaunches:\n  - %s", options,
                                    texts_join(&launches, "\n  - ", arena)),
                             FORMAT(arena, "{options: %s, launches: [%s]}", options,
                                    texts_join(&launches, ", ", arena))};
}

static void group_by_program(struct amender *amender)
{
    struct kiln_arena *arena = amender->arena;
    KILN_EACH (const struct kiln_variant, variant, amender->amendments) {
        const struct kiln_key key = kiln_key_of_text(variant->program);
        struct new_items *items = kiln_map_get(&amender->items, key);
        if (!items) {
            items = NEW(arena, struct new_items, 1);
            must_succeed(kiln_map_put(&amender->items, key, items));
        }
        PUSH(arena, *items, item_of(variant, arena));
        set_add(&amender->amended, kiln_declared_key(variant->program, variant->key));
    }
}

/* The one variant of a program that lists none would be lost, were another listed alone. */
static bool has_implied_variant(const struct program *program, struct element *element,
                                struct kiln_arena *arena)
{
    const struct element *matrix = element_resolve(element_find(element, "matrix").value);
    return program->variants.count && !(matrix && matrix->children.count) &&
           !element_items(element_find(element, "variants").value, arena).count;
}

static void amend_program(struct editor *editor, struct element *element,
                          const struct program *program, const struct amender *amender)
{
    const char *name = program->record.name;
    const struct new_items *added = kiln_map_get(&amender->items, kiln_key_of_text(name));
    if (!added)
        return;
    struct new_items items = {0};
    if (has_implied_variant(program, element, editor->arena) &&
        !kiln_map_get(&amender->amended, kiln_declared_key(name, program->variants.items[0].key)))
        PUSH(editor->arena, items, (struct new_item){"\"\"", "\"\""});
    KILN_EACH (const struct new_item, item, *added)
        PUSH(editor->arena, items, *item);
    const struct edited_map map = editor_open_map(editor, element, "source");
    editor_append(editor, &map, "variants", items);
    if (!program->variants.count)
        editor_set(editor, &map, "prebuild", "true");
    editor_close_map(editor, &map);
}

/* A program's origin is the place of its `link`, or else of its `source`. */
static bool declares(struct element *element, const struct program *program, const char *path,
                     struct kiln_arena *arena)
{
    struct element *mark = element;
    if (element->kind == ELEMENT_MAP && !(mark = element_find(element, "link").value))
        mark = element_find(element, "source").value;
    mark = element_resolve(mark);
    return mark && !strcmp(program->origin,
                           FORMAT(arena, "%s:%zu:%zu", path, mark->line + 1, mark->column + 1));
}

static kiln_status amend_file(struct manifest_file *file, struct amender *amender,
                              kiln_error **error)
{
    struct kiln_arena *arena = amender->arena;
    const struct programs *programs = &amender->library->programs;
    const char *path = file->path;
    struct editor editor = {file->before, .arena = arena};
    struct document document = {path, arena, .to_edit = true};
    struct element *root = document_open(&document, editor.bytes);
    if (!root) { /* it has been read before, so only its encoding can be at fault */
        document_close(&document);
        return KILN_FAIL(error, KILN_ERROR_FORMAT, "cannot add to %s: save it as UTF-8 text", path);
    }
    const struct elements elements = element_items(element_find(root, "programs").value, arena);
    KILN_EACH (struct element *, element, elements) {
        if (amender->next_program == programs->count ||
            !declares(*element, programs->items[amender->next_program], path, arena))
            continue; /* a part lists the program again */
        amend_program(&editor, *element, programs->items[amender->next_program++], amender);
    }
    file->after = editor.edits.count ? editor_finish(&editor) : file->before;
    document_close(&document);
    return KILN_OK;
}

static bool has_variant(const struct library *library, const struct kiln_variant *variant)
{
    return kiln_map_get(&library->declared, kiln_declared_key(variant->program, variant->key));
}

/* No variant is lost, each new one is there, and no other program gains any. */
static bool is_as_meant(const struct library *after, const struct amender *amender)
{
    bool all = true;
    KILN_EACH (struct program *, item, amender->library->programs) {
        const struct program *old = *item, *now = library_find(after, old->record.name);
        all = all && now &&
              (now->variants.count == old->variants.count ||
               kiln_map_get(&amender->items, kiln_key_of_text(old->record.name)));
        KILN_EACH (const struct kiln_variant, variant, old->variants)
            all = all && has_variant(after, variant);
    }
    KILN_EACH (const struct kiln_variant, variant, amender->amendments)
        all = all && has_variant(after, variant);
    return all;
}

static kiln_status check(struct manifest_files files, const struct amender *amender,
                         kiln_error **error)
{
    static const struct library_additions none = {0};
    struct library after = {0};
    kiln_error *cause = NULL;
    kiln_status status = KILN_OK;
    KILN_EACH (const struct manifest_file, file, files)
        if (status == KILN_OK)
            status = manifest_read(&after, file->path, file->after, &none, &cause);
    const char *manifest = files.items[0].path;
    if (status != KILN_OK)
        kiln_error_set_message(error, status,
                               "%s is unchanged, because the new variants would cause an error: %s",
                               manifest, kiln_error_message(cause));
    else if (!is_as_meant(&after, amender))
        status = KILN_FAIL(error, KILN_ERROR_FORMAT,
                           "%s is unchanged, because Kiln cannot add the variants without changing "
                           "others: write each program as a map of its own",
                           manifest);
    kiln_error_free(cause);
    library_release(&after);
    return status;
}

kiln_status amend_texts(struct manifest_files files, const struct library *library,
                        struct amendments amendments, struct kiln_arena *arena, kiln_error **error)
{
    struct amender amender = {library, amendments, .arena = arena};
    group_by_program(&amender);
    kiln_status status = KILN_OK;
    for (size_t i = 0; status == KILN_OK && i < files.count; i++)
        status = amend_file(&files.items[i], &amender, error);
    if (status == KILN_OK)
        status = check(files, &amender, error);
    kiln_map_release(&amender.items);
    kiln_map_release(&amender.amended);
    return status;
}

kiln_status library_amend(const struct library *library, const char *manifest,
                          struct amendments amendments, kiln_error **error)
{
    struct kiln_arena arena = {0};
    const size_t count = 1 + library->parts.count;
    const struct manifest_files files = {NEW(&arena, struct manifest_file, count), count};
    kiln_status status = KILN_OK;
    for (size_t i = 0; status == KILN_OK && i < count; i++) {
        struct manifest_file *file = &files.items[i];
        file->path = i ? path_from(library->base, library->parts.items[i - 1], &arena) : manifest;
        status = kiln_file_read(&file->before, file->path, &arena, error);
    }
    if (status == KILN_OK)
        status = amend_texts(files, library, amendments, &arena, error);
    KILN_EACH (const struct manifest_file, file, files)
        if (status == KILN_OK && file->after.data != file->before.data)
            status = kiln_output_save(file->path, file->after, error);
    kiln_arena_release(&arena);
    return status;
}
