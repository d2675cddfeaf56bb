/* Writing a library as a folder with a kiln.yaml. */
#include "cache/fail.h"
#include "cache/limits.h"
#include "cache/output.h"
#include "cache/unit/label.h"
#include "compiler/folder.h"
#include "compiler/launch/types.h"
#include "compiler/library/library.h"
#include "compiler/library/names.h"
#include "compiler/library/pieces.h"
#include "compiler/library/sources.h"
#include "compiler/print.h"

#include <ctype.h>
#include <inttypes.h>
#include <yaml.h>

enum {
    LAYOUT_BYTES = 8,     /* the most indent and punctuation that a scalar brings */
    ESCAPE_BYTES = 4,     /* the most that one byte becomes */
    PART_BYTES = 12 << 20 /* leaves room for the launch or the options that cross it */
};

/* The next launch to write. A part may end after any launch, variant or program. */
struct cursor {
    size_t program, variant, launch;
};

struct emitter {
    struct kiln_arena arena;
    yaml_document_t tree;
    size_t bytes; /* that the tree will take, at most */
    struct cursor next;
    struct source_files sources;
    bool in_pieces;
    const char *unwritable; /* the first text that YAML cannot hold, or NULL */
};

/* libyaml quotes what would not parse; the words for "nothing" are left to its caller. */
static int text(struct emitter *emitter, const char *value)
{
    const bool nullish = !*value || !strcmp(value, "~") || !strcmp(value, "null");
    const int node = yaml_document_add_scalar(
        &emitter->tree, NULL, (const yaml_char_t *)value, (int)strlen(value),
        nullish ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE);
    emitter->bytes += LAYOUT_BYTES;
    for (const char *at = value; *at; at++)
        emitter->bytes += isprint((unsigned char)*at) && !strchr("'\"\\ ", *at) ? 1 : ESCAPE_BYTES;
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
    emitter->bytes += LAYOUT_BYTES;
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

static bool is_full(const struct emitter *emitter)
{
    return emitter->bytes >= PART_BYTES;
}

/* YAML holds only UTF-8, and an application's file may be named in any way. */
static struct kiln_texts printable_texts(struct kiln_texts texts, struct kiln_arena *arena)
{
    struct kiln_texts printable = {0};
    KILN_EACH (const char *, item, texts) {
        json_t *string = json_text(*item);
        texts_add(&printable, json_string_value(string), arena);
        json_decref(string);
    }
    return printable;
}

static int variant_node(struct emitter *emitter, const struct kiln_variant *variant)
{
    if (!variant->required_extensions.count && !variant->optional && !variant->launches.count &&
        !variant->candidate && !variant->applications.count)
        return text(emitter, variant->options);
    const int node = map(emitter, false);
    put(emitter, node, "options", text(emitter, variant->options));
    if (variant->applications.count)
        put(emitter, node, "build",
            text(emitter, FORMAT(&emitter->arena, "%.*s", KILN_ID_DIGITS,
                                 kiln_key_to_text(variant->key).text)));
    put_texts(emitter, node, "applications",
              printable_texts(variant->applications, &emitter->arena));
    put_texts(emitter, node, "requires", variant->required_extensions);
    if (variant->optional)
        put(emitter, node, variant->may_fail ? "may_fail" : "optional", text(emitter, "true"));
    if (variant->candidate)
        put(emitter, node, "candidate", text(emitter, "true"));
    const int launches =
        variant->launches.count ? put(emitter, node, "launches", list(emitter, false)) : 0;
    while (emitter->next.launch < variant->launches.count) {
        append(emitter, launches,
               launch_node(emitter, &variant->launches.items[emitter->next.launch++]));
        if (is_full(emitter))
            break;
    }
    return node;
}

/* Whether a matrix that gives these options gives the variant. */
static bool comes_from(const struct kiln_variant *variant, const char *options,
                       const struct program *program)
{
    const size_t length = strlen(options);
    if (strncmp(variant->options, options, length))
        return false;
    const char *rest = variant->options + length;
    return !*rest || (variant->candidate && texts_contain(&program->record.candidates, rest + 1));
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
        if (!comes_from(&program->variants.items[i], texts_join(&defines, " ", &emitter->arena),
                        program))
            continue;
        const int matrix = put(emitter, node, "matrix", map(emitter, true));
        for (size_t j = 0; j < values.count; j++)
            put(emitter, matrix, names->items[j], text(emitter, values.items[j]));
        return;
    }
}

/* A program that stays where it is keeps its -I and -include. */
static const char *program_options(const struct program *program, struct kiln_arena *arena)
{
    struct kiln_texts words = {0};
    for (size_t i = 0; program->in_place && i < program->written_folders.count; i++) {
        const char *folder = program->written_folders.items[i];
        const bool rooted = *folder == '/' || !strncmp(folder, "./", 2);
        PUSH(arena, words, FORMAT(arena, "-I\"%s%s\"", rooted ? "" : "./", folder));
    }
    for (size_t i = 0; program->in_place && i < program->record.forced.count; i++)
        PUSH(arena, words, FORMAT(arena, "-include %s", program->record.forced.items[i]));
    if (*program->record.options)
        PUSH(arena, words, program->record.options);
    return texts_join(&words, " ", arena);
}

static void put_candidates(struct emitter *emitter, int node, const struct kiln_program *program)
{
    if (!program->candidates.count)
        return;
    const int items = put(emitter, node, "tune", list(emitter, false));
    KILN_EACH (const char *, candidate, program->candidates) {
        const int values = map(emitter, true);
        append(emitter, items, values);
        for (char *rest = FORMAT(&emitter->arena, "%s", *candidate); rest;) {
            char *value = strsep(&rest, " ");
            const char *name = strsep(&value, "=");
            put(emitter, values, name + strnlen(name, 2), text(emitter, value ? value : ""));
        }
    }
    if (*program->tolerance)
        put(emitter, node, "tolerance", text(emitter, program->tolerance));
}

/* Neighbours for one kernel and one target share a line. */
static void put_limits(struct emitter *emitter, int node, struct limits limits)
{
    const int items = limits.count ? put(emitter, node, "limits", list(emitter, false)) : 0;
    int line = 0;
    for (size_t i = 0; i < limits.count; i++) {
        const struct limit *limit = &limits.items[i];
        if (!i || strcmp(limit->kernel, limit[-1].kernel) ||
            strcmp(limit->target, limit[-1].target)) {
            append(emitter, items, line = map(emitter, true));
            if (*limit->kernel)
                put(emitter, line, "kernel", text(emitter, limit->kernel));
            if (*limit->target)
                put(emitter, line, "target", text(emitter, limit->target));
        }
        put(emitter, line, limit->figure,
            limit->any ? text(emitter, LIMIT_ANY) : number(emitter, limit->most));
    }
}

static void put_constants(struct emitter *emitter, int node, struct kiln_constants constants)
{
    const int values = constants.count ? put(emitter, node, "constants", map(emitter, true)) : 0;
    KILN_EACH (const struct kiln_constant, constant, constants)
        put(emitter, values, FORMAT(&emitter->arena, "%" PRIu32, constant->id),
            argument_node(emitter, &(struct kiln_argument){.kind = KILN_ARGUMENT_VALUE,
                                                           .value = constant->value}));
}

/* Whether its file is to be read as text, and not as an ordinary source file. */
static bool is_flattened(const struct emitter *emitter, const struct program *program)
{
    if (program->in_place)
        return program->flattened;
    return strlen(program->text) > KILN_MAX_FILE_BYTES ||
           (emitter->in_pieces && pieces_suit(program->text));
}

/* What a program, or an input of a link, is made from. */
static void put_input(struct emitter *emitter, int node, const struct program *program)
{
    if (program->record.form == KILN_FORM_LINK) {
        const int inputs = put(emitter, node, "link", list(emitter, false));
        KILN_EACH (struct program *, input, program->inputs) {
            const int item = map(emitter, false);
            append(emitter, inputs, item);
            put_input(emitter, item, *input);
        }
        if (*program->record.link_options)
            put(emitter, node, "link_options", text(emitter, program->record.link_options));
        return;
    }
    put(emitter, node, "source", text(emitter, source_file_of(&emitter->sources, program)));
    if (is_flattened(emitter, program))
        put(emitter, node, "flattened", text(emitter, "true"));
    const char *options = program_options(program, &emitter->arena);
    if (*options)
        put(emitter, node, "options", text(emitter, options));
    put_constants(emitter, node, program->record.constants);
}

static int program_node(struct emitter *emitter, const struct program *program)
{
    const int node = map(emitter, false);
    if (program_is_renamed(program))
        put(emitter, node, "name", text(emitter, program->record.name));
    put_input(emitter, node, program);
    if (program->record.object)
        put(emitter, node, "compile_only", text(emitter, "true"));
    put_texts(emitter, node, "kernels", program->record.kernels);
    put_texts(emitter, node, "provides", program->record.provides);
    put_candidates(emitter, node, &program->record);
    put_limits(emitter, node, program->limits);
    if (!program->variants.count) {
        put(emitter, node, "prebuild", text(emitter, "false"));
        return node;
    }
    put_matrix(emitter, node, program);
    const int variants = put(emitter, node, "variants", list(emitter, false));
    struct cursor *next = &emitter->next;
    while (next->variant < program->variants.count) {
        const struct kiln_variant *variant = &program->variants.items[next->variant];
        append(emitter, variants, variant_node(emitter, variant));
        if (next->launch == variant->launches.count)
            *next = (struct cursor){next->program, next->variant + 1, 0};
        if (is_full(emitter))
            break;
    }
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

static kiln_status save_file(const char *folder, const char *name, struct kiln_bytes contents,
                             struct kiln_arena *arena, kiln_error **error)
{
    const char *path = FORMAT(arena, "%s/%s", folder, name);
    const kiln_status status = folder_make_parents(path, error);
    return status == KILN_OK ? kiln_output_save(path, contents, error) : status;
}

static kiln_status save_source(struct emitter *emitter, const char *folder, struct source_file file,
                               kiln_error **error)
{
    const bool split = emitter->in_pieces && !name_is_module(file.name) &&
                       pieces_suit((const char *)file.contents.data);
    const kiln_status status =
        split ? pieces_save(&file.contents, folder, &emitter->arena, error) : KILN_OK;
    return status == KILN_OK ? save_file(folder, file.name, file.contents, &emitter->arena, error)
                             : status;
}

/* The files of a library's folder, but for the sources' text. */
struct layout {
    struct kiln_texts part_names;
    struct {
        struct kiln_bytes *items;
        size_t count;
    } parts;
    struct kiln_bytes manifest;
};

/* Returns the root. */
static int start_tree(struct emitter *emitter)
{
    must_succeed(yaml_document_initialize(&emitter->tree, NULL, NULL, NULL, 1, 1));
    emitter->bytes = 0;
    return map(emitter, false);
}

/* Puts in as much as one file holds. Returns whether that was all the rest. */
static bool put_programs(struct emitter *emitter, int root, const struct library *library)
{
    const int programs = put(emitter, root, "programs", list(emitter, false));
    struct cursor *next = &emitter->next;
    while (next->program < library->programs.count && !is_full(emitter)) {
        const struct program *program = library->programs.items[next->program];
        append(emitter, programs, program_node(emitter, program));
        if (next->variant == program->variants.count)
            *next = (struct cursor){next->program + 1, 0, 0};
    }
    return next->program == library->programs.count;
}

const char *library_part_name(struct kiln_bytes contents, struct kiln_arena *arena)
{
    return FORMAT(arena, "kiln-%.16s.yaml", kiln_key_to_text(kiln_key_of_bytes(contents)).text);
}

static struct layout lay_out(struct emitter *emitter, const struct library *library)
{
    struct kiln_arena *arena = &emitter->arena;
    struct layout layout = {0};
    emitter->sources = source_files_plan(library);
    emitter->in_pieces = library->in_pieces;
    int root = start_tree(emitter);
    bool done = put_programs(emitter, root, library);
    for (bool pending = !done; pending;) {
        const struct kiln_bytes part = emit(emitter);
        PUSH(arena, layout.parts, part);
        PUSH(arena, layout.part_names, library_part_name(part, arena));
        root = start_tree(emitter);
        pending = !done;
        if (pending)
            done = put_programs(emitter, root, library);
    }
    put_texts(emitter, root, "parts", layout.part_names);
    put_texts(emitter, root, "tuning", library->tuning_files);
    put_limits(emitter, root, library->limits);
    layout.manifest = emit(emitter);
    return layout;
}

bool library_saves_as(const struct library *library, struct kiln_bytes manifest)
{
    struct emitter emitter = {.unwritable = NULL};
    const struct kiln_bytes own = lay_out(&emitter, library).manifest;
    const bool same = own.size == manifest.size && !memcmp(own.data, manifest.data, own.size);
    source_files_release(&emitter.sources);
    kiln_arena_release(&emitter.arena);
    return same;
}

static kiln_status check_readable(const struct emitter *emitter, const struct layout *layout,
                                  const char *folder, kiln_error **error)
{
    if (emitter->unwritable)
        return KILN_FAIL(error, KILN_ERROR_FORMAT,
                         "cannot write %s/kiln.yaml: \"%s\" is not UTF-8 text", folder,
                         emitter->unwritable);
    bool fits = layout->manifest.size <= KILN_MAX_FILE_BYTES;
    KILN_EACH (const struct kiln_bytes, part, layout->parts)
        fits &= part->size <= KILN_MAX_FILE_BYTES;
    return fits ? KILN_OK
                : KILN_FAIL(error, KILN_ERROR_LIMIT,
                            "cannot write %s/kiln.yaml: one of its items takes it past the limit "
                            "of %d MiB",
                            folder, KILN_MAX_FILE_BYTES >> 20);
}

kiln_status library_save(const struct library *library, const char *folder, kiln_error **error)
{
    struct emitter emitter = {.unwritable = NULL};
    const struct layout layout = lay_out(&emitter, library);
    kiln_status status = check_readable(&emitter, &layout, folder, error);
    KILN_EACH (const struct source_file, file, emitter.sources.unwritten)
        if (status == KILN_OK)
            status = save_source(&emitter, folder, *file, error);
    for (size_t i = 0; status == KILN_OK && i < layout.parts.count; i++)
        status = save_file(folder, layout.part_names.items[i], layout.parts.items[i],
                           &emitter.arena, error);
    if (status == KILN_OK)
        status = save_file(folder, "kiln.yaml", layout.manifest, &emitter.arena, error);
    source_files_release(&emitter.sources);
    kiln_arena_release(&emitter.arena);
    return status;
}
