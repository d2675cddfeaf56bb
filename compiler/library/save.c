/* Writing a library as a folder with a kiln.yaml. */
#include "cache/fail.h"
#include "cache/output.h"
#include "compiler/folder.h"
#include "compiler/launch/types.h"
#include "compiler/library/library.h"

#include <inttypes.h>
#include <yaml.h>

struct emitter {
    struct kiln_arena arena;
    yaml_document_t tree;
    const char *unwritable; /* the first text that YAML cannot hold, or NULL */
};

/* libyaml quotes what would not parse; the words for "nothing" are left to its caller. */
static int text(struct emitter *emitter, const char *value)
{
    const bool nullish = !*value || !strcmp(value, "~") || !strcmp(value, "null");
    const int node = yaml_document_add_scalar(
        &emitter->tree, NULL, (const yaml_char_t *)value, (int)strlen(value),
        nullish ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE);
    if (!node && !emitter->unwritable)
        emitter->unwritable = value;
    return node ? node : text(emitter, "?");
}

static int number(struct emitter *emitter, uint64_t value)
{
    return text(emitter, FORMAT(&emitter->arena, "%" PRIu64, value));
}

static int made(int node)
{
    must_succeed(node != 0);
    return node;
}

static int list(struct emitter *emitter, bool one_line)
{
    return made(yaml_document_add_sequence(
        &emitter->tree, NULL, one_line ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE));
}

static int map(struct emitter *emitter, bool one_line)
{
    return made(yaml_document_add_mapping(
        &emitter->tree, NULL, one_line ? YAML_FLOW_MAPPING_STYLE : YAML_BLOCK_MAPPING_STYLE));
}

static void append(struct emitter *emitter, int list, int item)
{
    made(yaml_document_append_sequence_item(&emitter->tree, list, item));
}

/* Returns `value`. */
static int put(struct emitter *emitter, int map, const char *key, int value)
{
    made(yaml_document_append_mapping_pair(&emitter->tree, map, text(emitter, key), value));
    return value;
}

static void put_texts(struct emitter *emitter, int map, const char *key, struct kiln_texts texts)
{
    const int items = texts.count ? put(emitter, map, key, list(emitter, true)) : 0;
    KILN_EACH (const char *, item, texts)
        append(emitter, items, text(emitter, *item));
}

static void put_range(struct emitter *emitter, int map, const char *key, struct kiln_range range)
{
    const int items = range.dimensions ? put(emitter, map, key, list(emitter, true)) : 0;
    for (uint32_t i = 0; i < range.dimensions; i++)
        append(emitter, items, number(emitter, range.values[i]));
}

static int argument_node(struct emitter *emitter, const struct kiln_argument *argument)
{
    if (argument->kind == KILN_ARGUMENT_NULL)
        return made(yaml_document_add_scalar(&emitter->tree, NULL, (const yaml_char_t *)"null", 4,
                                             YAML_PLAIN_SCALAR_STYLE));
    const int node = map(emitter, true);
    const struct scalar_type *type = scalar_type_named(argument->type ? argument->type : "");
    const struct short_text value =
        type ? scalar_format(type, argument->value) : (struct short_text){""};
    if (argument->kind == KILN_ARGUMENT_LOCAL) {
        put(emitter, node, "local", number(emitter, argument->size));
    } else if (argument->kind == KILN_ARGUMENT_BUFFER && type) {
        put(emitter, node, "buffer", text(emitter, type->name));
        put(emitter, node, "count",
            number(emitter, (argument->size + type->size - 1) / type->size));
    } else if (argument->kind == KILN_ARGUMENT_BUFFER) {
        put(emitter, node, "zeros", number(emitter, argument->size));
    } else if (type && *value.text) {
        put(emitter, node, type->name, text(emitter, value.text));
    } else {
        struct kiln_buffer hex = {0};
        for (size_t i = 0; i < argument->value.size; i++)
            kiln_buffer_format(&hex, "%02x", argument->value.data[i]);
        put(emitter, node, "bytes",
            text(emitter, (const char *)keep_buffer(&hex, &emitter->arena).data));
    }
    return node;
}

static int launch_node(struct emitter *emitter, const struct kiln_launch *launch)
{
    struct kiln_buffer name = {0};
    for (const char *at = launch->kernel; *at; at++)
        kiln_buffer_format(&name, "%c%s", *at, *at == '$' ? "$" : "");
    const int node = map(emitter, !launch->arguments.count);
    put(emitter, node, "kernel",
        text(emitter, (const char *)keep_buffer(&name, &emitter->arena).data));
    put_range(emitter, node, "global", launch->global);
    put_range(emitter, node, "local", launch->local);
    put_range(emitter, node, "offset", launch->offset);
    const int arguments =
        launch->arguments.count ? put(emitter, node, "args", list(emitter, true)) : 0;
    KILN_EACH (const struct kiln_argument, argument, launch->arguments)
        append(emitter, arguments, argument_node(emitter, argument));
    return node;
}

static int variant_node(struct emitter *emitter, const struct kiln_variant *variant)
{
    if (!variant->required_extensions.count && !variant->optional && !variant->launches.count)
        return text(emitter, variant->options);
    const int node = map(emitter, false);
    put(emitter, node, "options", text(emitter, variant->options));
    put_texts(emitter, node, "requires", variant->required_extensions);
    if (variant->optional)
        put(emitter, node, "optional", text(emitter, "true"));
    const int launches =
        variant->launches.count ? put(emitter, node, "launches", list(emitter, false)) : 0;
    KILN_EACH (const struct kiln_launch, launch, variant->launches)
        append(emitter, launches, launch_node(emitter, launch));
    return node;
}

/*
 * Every variant is written out, so the matrix has one job left: to name the macros that a request
 * must define. The combination of any one variant that came from it does that, and adds nothing.
 */
static void put_matrix(struct emitter *emitter, int node, const struct program *program)
{
    const struct kiln_texts *names = &program->record.matrix;
    for (size_t i = 0; names->count && i < program->variants.count; i++) {
        struct kiln_build_options own;
        must_succeed(kiln_options_parse(&own, program->variants.items[i].options, &emitter->arena,
                                        NULL) == KILN_OK);
        struct kiln_texts values = {0}, defines = {0};
        KILN_EACH (const char *, name, *names) {
            const char *value = kiln_options_macro(&own, *name);
            PUSH(&emitter->arena, values, value ? value : "");
            PUSH(&emitter->arena, defines,
                 FORMAT(&emitter->arena, "-D%s=%s", *name, value ? value : ""));
        }
        if (strcmp(texts_join(&defines, " ", &emitter->arena), program->variants.items[i].options))
            continue;
        const int matrix = put(emitter, node, "matrix", map(emitter, true));
        for (size_t j = 0; j < values.count; j++)
            put(emitter, matrix, names->items[j], text(emitter, values.items[j]));
        return;
    }
}

static int program_node(struct emitter *emitter, const struct program *program, const char *name)
{
    const int node = map(emitter, false);
    put(emitter, node, "source", text(emitter, name));
    const char *options = program->record.options;
    for (size_t i = program->record.folders.count; program->in_place && i-- > 0;)
        options = FORMAT(&emitter->arena, "-I\"./%s\"%s%s", program->record.folders.items[i],
                         *options ? " " : "", options);
    if (*options)
        put(emitter, node, "options", text(emitter, options));
    put_texts(emitter, node, "kernels", program->record.kernels);
    put_matrix(emitter, node, program);
    const int variants = put(emitter, node, "variants", list(emitter, false));
    KILN_EACH (const struct kiln_variant, variant, program->variants)
        append(emitter, variants, variant_node(emitter, variant));
    return node;
}

static int write_to_buffer(void *buffer, unsigned char *bytes, size_t size)
{
    kiln_buffer_add(buffer, bytes, size);
    return 1;
}

/* Consumes the tree. */
static struct kiln_bytes emit(struct emitter *emitter)
{
    struct kiln_buffer out = {0};
    yaml_emitter_t yaml;
    must_succeed(yaml_emitter_initialize(&yaml));
    yaml_emitter_set_output(&yaml, write_to_buffer, &out);
    yaml_emitter_set_unicode(&yaml, 1);
    yaml_emitter_set_width(&yaml, 100);
    must_succeed(yaml_emitter_dump(&yaml, &emitter->tree) && yaml_emitter_flush(&yaml));
    yaml_emitter_delete(&yaml);
    return keep_buffer(&out, &emitter->arena);
}

/* A relative name with no `..` in it, which no other file of the folder has. */
static const char *file_name(const char *program, struct kiln_map *taken, struct kiln_arena *arena)
{
    char *name = FORMAT(arena, "%s", program);
    kiln_name_tidy(name);
    for (char *part = name; !strncmp(part, "..", 2) && strchr("/", part[2]);
         part += 2 + (part[2] != 0))
        memset(part, '_', 2);
    if (!*name || !strcmp(basename(name), "__") || !strcmp(name, "kiln.yaml") ||
        !strcmp(name, "kiln.yml"))
        name = FORMAT(arena, "%s_.cl", name);
    char *free_name = name;
    for (unsigned copy = 2; kiln_map_get(taken, kiln_key_of_text(free_name)); copy++)
        free_name = FORMAT(arena, "%s-%u.cl", name, copy);
    must_succeed(kiln_map_put(taken, kiln_key_of_text(free_name), free_name));
    return free_name;
}

static kiln_status save_file(const char *folder, const char *name, struct kiln_bytes contents,
                             struct kiln_arena *arena, kiln_error **error)
{
    const char *path = FORMAT(arena, "%s/%s", folder, name);
    const kiln_status status = folder_make_parents(path, error);
    return status == KILN_OK ? kiln_output_save(path, contents, error) : status;
}

/* Sets `names` to each program's file. */
static struct kiln_bytes make_manifest(const char **names, struct emitter *emitter,
                                       const struct library *library)
{
    must_succeed(yaml_document_initialize(&emitter->tree, NULL, NULL, NULL, 1, 1));
    const int root = map(emitter, false);
    const int programs = put(emitter, root, "programs", list(emitter, false));
    struct kiln_map taken = {0};
    for (size_t i = 0; i < library->programs.count; i++) {
        const struct program *program = library->programs.items[i];
        names[i] = program->in_place ? program->record.name
                                     : file_name(program->record.name, &taken, &emitter->arena);
        append(emitter, programs, program_node(emitter, program, names[i]));
    }
    kiln_map_release(&taken);
    return emit(emitter);
}

bool library_saves_as(const struct library *library, struct kiln_bytes manifest)
{
    struct emitter emitter = {.unwritable = NULL};
    const struct kiln_bytes own = make_manifest(
        NEW(&emitter.arena, const char *, library->programs.count), &emitter, library);
    const bool same = own.size == manifest.size && !memcmp(own.data, manifest.data, own.size);
    kiln_arena_release(&emitter.arena);
    return same;
}

kiln_status library_save(const struct library *library, const char *folder, kiln_error **error)
{
    struct emitter emitter = {.unwritable = NULL};
    const char **names = NEW(&emitter.arena, const char *, library->programs.count);
    const struct kiln_bytes manifest = make_manifest(names, &emitter, library);

    kiln_status status = KILN_OK;
    if (emitter.unwritable)
        status = KILN_FAIL(error, KILN_ERROR_FORMAT,
                           "cannot write %s/kiln.yaml: \"%s\" is not UTF-8 text", folder,
                           emitter.unwritable);
    for (size_t i = 0; status == KILN_OK && i < library->programs.count; i++)
        if (!library->programs.items[i]->in_place)
            status = save_file(folder, names[i], kiln_text_bytes(library->programs.items[i]->text),
                               &emitter.arena, error);
    if (status == KILN_OK)
        status = save_file(folder, "kiln.yaml", manifest, &emitter.arena, error);
    kiln_arena_release(&emitter.arena);
    return status;
}
