#include "runtime/catalog.h"

#include "cache/fail.h"
#include "cache/file.h"
#include "cache/limits.h"
#include "cache/source/flatten.h"

enum {
    MOST_LISTED = 64 /* variants in one message */
};

/* Whether `other` surely holds under the key just what the damaged bundle did. */
static bool holds_the_same(const struct kiln_bundle *damaged, const struct kiln_bundle *other,
                           enum kiln_section section, struct kiln_key key)
{
    struct kiln_blob lost, copy;
    return damaged->id == other->id ||
           (kiln_bundle_find(&lost, damaged, section, key, NULL) == KILN_OK &&
            kiln_bundle_find(&copy, other, section, key, NULL) == KILN_OK &&
            lost.checksum == copy.checksum);
}

/*
 * Reads a record, or with no schema a blob, from the first bundle that has it sound. A blob's key
 * is that of its contents, but a record's is a name, which a later bundle may give another meaning:
 * so past damage only an equal record will do. With none, reports the first damage met; else
 * KILN_ERROR_NOT_FOUND, with no error.
 */
static kiln_status get_first(void *out, const struct kiln_schema *schema,
                             const struct kiln_catalog *catalog, enum kiln_section section,
                             struct kiln_key key, kiln_error **error)
{
    kiln_status result = KILN_ERROR_NOT_FOUND;
    kiln_error *first = NULL;
    const struct kiln_bundle *damaged = NULL;
    for (size_t i = 0; result != KILN_OK && i < catalog->resolver->bundle_count; i++) {
        const struct kiln_bundle *bundle = catalog->resolver->bundles[i];
        if (schema && damaged && !holds_the_same(damaged, bundle, section, key))
            continue;
        kiln_error **slot = damaged ? NULL : &first;
        const kiln_status status =
            schema ? kiln_bundle_record(out, schema, bundle, section, &key, 0, catalog->arena, slot)
                   : kiln_bundle_get(out, bundle, section, key, catalog->arena, slot);
        if (status == KILN_OK || !damaged)
            result = status;
        if (!damaged && status != KILN_ERROR_NOT_FOUND)
            damaged = bundle;
    }
    if (result != KILN_OK && error)
        *error = first;
    else
        kiln_error_free(first);
    return result;
}

static kiln_status fail_with_list(kiln_error **error, kiln_status status, struct kiln_buffer *text)
{
    status = text->failed ? KILN_FAIL_MEMORY(error)
                          : KILN_FAIL(error, status, "%s", kiln_buffer_text(text));
    kiln_buffer_release(text);
    return status;
}

kiln_status kiln_catalog_kernel(const char **program_name, const char **kernel_name,
                                const struct kiln_catalog *catalog, const char *name,
                                kiln_error **error)
{
    const char *colon = strrchr(name, ':');
    *kernel_name = colon ? colon + 1 : name;
    if (colon) {
        *program_name = kiln_arena_text(catalog->arena, name, (size_t)(colon - name));
        return *program_name ? KILN_OK : KILN_FAIL_MEMORY(error);
    }
    if (!catalog->resolver->bundle_count)
        return KILN_FAIL(error, KILN_ERROR_NOT_FOUND, "no bundle is open");
    struct kiln_kernel_name kernel;
    const kiln_status status = get_first(&kernel, &kiln_kernel_name_schema, catalog, KILN_KERNELS,
                                         kiln_key_of_text(name), error);
    if (status == KILN_ERROR_NOT_FOUND || (status == KILN_OK && !kernel.programs.count))
        return KILN_FAIL(error, KILN_ERROR_NOT_FOUND,
                         "no kernel \"%s\" is listed in a bundle: check the name with `kiln list`, "
                         "or write it as PROGRAM:%s",
                         name, name);
    if (status != KILN_OK)
        return status;
    *program_name = kernel.programs.items[0];
    if (kernel.programs.count == 1)
        return KILN_OK;

    struct kiln_buffer text = {0};
    kiln_buffer_format(&text, "several programs have a kernel \"%s\": write one of", name);
    KILN_EACH (const char *, program, kernel.programs)
        kiln_buffer_format(&text, "\n  %s:%s", *program, name);
    return fail_with_list(error, KILN_ERROR_AMBIGUOUS, &text);
}

static kiln_status read_text(struct kiln_bytes *out, const struct kiln_catalog *catalog,
                             struct kiln_key key, const char *name, kiln_error **error)
{
    const kiln_status status = get_first(out, NULL, catalog, KILN_SOURCES, key, error);
    if (status == KILN_ERROR_NOT_FOUND)
        return KILN_FAIL(error, KILN_ERROR_FORMAT, "the bundle lacks the source of %s", name);
    return status;
}

/* The bundled files of one program, for those that the kernel path lacks. */
struct bundled_files {
    struct kiln_stand_in base;
    const struct kiln_catalog *catalog;
    const struct kiln_program *program;
};

static kiln_status read_bundled(struct kiln_bytes *out, const struct kiln_stand_in *self,
                                const char *name, kiln_error **error)
{
    const struct bundled_files *files = (const struct bundled_files *)self;
    const struct kiln_program *program = files->program;
    KILN_EACH (const struct kiln_source_file, file, program->files)
        if (!strcmp(file->name, name))
            return read_text(out, files->catalog, file->contents, name, error);
    if (strcmp(kiln_program_file(program), name))
        return KILN_ERROR_NOT_FOUND;
    return read_text(out, files->catalog, program->source.at[KILN_POSITIONS_FILES], name, error);
}

/* The program's own folders under the kernel path; then the caller's -I, there and as they stand.
 */
static bool list_folders(struct kiln_places *out, const struct kiln_catalog *catalog,
                         const struct kiln_wanted *wanted, bool bundled)
{
    const struct kiln_texts *own = &wanted->program.folders, *given = &wanted->options.folders;
    out->items =
        kiln_arena_array(catalog->arena, own->count + 2 * given->count + 1, sizeof *out->items);
    for (size_t i = 0; out->items && i < own->count + given->count; i++) {
        const char *name = i < own->count ? own->items[i] : given->items[i - own->count];
        const char *path = kiln_arena_format(catalog->arena, "%s/%s", catalog->kernel_path, name);
        if (!path)
            return false;
        out->items[out->count++] = (struct kiln_place){path, name};
        if (i >= own->count)
            out->items[out->count++] = (struct kiln_place){name, *name == '/' ? "" : name};
    }
    if (out->items && !bundled)
        out->items[out->count++] = (struct kiln_place){catalog->kernel_path, ""};
    return out->items != NULL;
}

/* The driver must find, by itself, what Kiln could not. */
static bool add_folder_options(struct kiln_wanted *wanted, struct kiln_places folders,
                               struct kiln_arena *arena)
{
    const char *options = wanted->options.normal;
    KILN_EACH (const struct kiln_place, folder, folders) {
        const char *quote = strchr(folder->path, ' ') ? "\"" : "";
        if (options)
            options = kiln_arena_format(arena, "%s -I%s%s%s", options, quote, folder->path, quote);
    }
    wanted->original = (const char *)wanted->unit.contents.data;
    wanted->original_options = options;
    return options != NULL;
}

static kiln_status flatten_from_path(struct kiln_wanted *wanted, const struct kiln_catalog *catalog,
                                     bool bundled, kiln_error **error)
{
    const char *name = kiln_program_file(&wanted->program);
    const struct bundled_files files = {{read_bundled}, catalog, &wanted->program};
    struct kiln_flatten_input input = {
        .file = {kiln_arena_format(catalog->arena, "%s/%s", catalog->kernel_path, name), name},
        .options = wanted->options.normal,
        .build = &wanted->options,
        .stand_in = bundled ? &files.base : NULL,
    };
    if (!input.file.path || !list_folders(&input.folders, catalog, wanted, bundled))
        return KILN_FAIL_MEMORY(error);
    struct kiln_flat_source flat;
    const kiln_status status = kiln_flatten(&flat, &input, catalog->arena, error);
    if (status != KILN_OK)
        return status;
    wanted->unit.source = wanted->program.source = flat.keys;
    wanted->program.files.count = 0;
    wanted->unit.contents = kiln_text_bytes(flat.text);
    if (flat.unkeyable)
        wanted->unkeyable = flat.unkeyable;
    if (flat.unkeyable && !add_folder_options(wanted, input.folders, catalog->arena))
        return KILN_FAIL_MEMORY(error);
    return KILN_OK;
}

static kiln_status read_module_from_path(struct kiln_wanted *wanted,
                                         const struct kiln_catalog *catalog, kiln_error **error)
{
    const char *path = kiln_arena_format(catalog->arena, "%s/%s", catalog->kernel_path,
                                         kiln_program_file(&wanted->program));
    if (!path)
        return KILN_FAIL_MEMORY(error);
    kiln_error *cause = NULL;
    const kiln_status status = kiln_file_read_up_to(
        &wanted->unit.contents, path, KILN_MAX_FLATTENED_BYTES, catalog->arena, &cause);
    if (status == KILN_OK) {
        const struct kiln_key key = kiln_key_of_bytes(wanted->unit.contents);
        wanted->unit.source = wanted->program.source = (struct kiln_source_keys){{key, key, key}};
    } else if (status != KILN_ERROR_NOT_FOUND) {
        kiln_error_set_message(error, status, "%s", kiln_error_message(cause));
    }
    kiln_error_free(cause);
    return status == KILN_ERROR_NOT_FOUND ? KILN_OK : status;
}

/* Lets the files under the kernel path win, in the program and in its unit. */
static kiln_status read_from_path(struct kiln_wanted *wanted, const struct kiln_catalog *catalog,
                                  bool bundled, kiln_error **error)
{
    if (wanted->program.form == KILN_FORM_SOURCE)
        return flatten_from_path(wanted, catalog, bundled, error);
    if (wanted->program.form == KILN_FORM_IL)
        return read_module_from_path(wanted, catalog, error);
    for (size_t i = 0; i < wanted->unit.inputs.count; i++) {
        struct kiln_wanted input = {.program = wanted->program.inputs.items[i],
                                    .unit = wanted->unit.inputs.items[i],
                                    .own_options = wanted->own_options};
        kiln_status status = kiln_options_join(&input.options, input.program.options,
                                               input.own_options, catalog->arena, error);
        if (status != KILN_OK || (status = read_from_path(&input, catalog, bundled, error)))
            return status;
        if (input.original)
            input.unit.options = input.original_options;
        if (input.unkeyable)
            wanted->unkeyable = input.unkeyable;
        wanted->program.inputs.items[i] = input.program;
        wanted->unit.inputs.items[i] = input.unit;
    }
    return KILN_OK;
}

kiln_status kiln_catalog_program(struct kiln_wanted *out, const struct kiln_catalog *catalog,
                                 const char *program_name, const char *variant_options,
                                 kiln_error **error)
{
    *out = (struct kiln_wanted){.own_options = variant_options ? variant_options : ""};
    kiln_status status = get_first(&out->program, &kiln_program_schema, catalog, KILN_PROGRAMS,
                                   kiln_key_of_text(program_name), error);
    const bool bundled = status == KILN_OK;
    if (status == KILN_ERROR_NOT_FOUND && !catalog->kernel_path)
        return KILN_FAIL(error, status, "no program \"%s\" is in a bundle: see `kiln list`",
                         program_name);
    if (status == KILN_ERROR_NOT_FOUND)
        out->program = (struct kiln_program){.name = program_name, .options = ""};
    else if (!bundled)
        return status;

    status = kiln_options_join(&out->options, out->program.options, variant_options, catalog->arena,
                               error);
    if (status == KILN_OK)
        status = kiln_unit_of_variant(&out->unit, &out->unkeyable, &out->program, variant_options,
                                      catalog->arena, error);
    if (status == KILN_OK && catalog->kernel_path)
        status = read_from_path(out, catalog, bundled, error);
    if (status == KILN_OK)
        out->key = kiln_unit_key(&out->unit);
    return status;
}

/* Lists the program's variants. Returns true, instead, if the wanted options are one of them. */
static bool list_variants(struct kiln_buffer *text, const struct kiln_catalog *catalog,
                          const struct kiln_wanted *wanted)
{
    bool declared = false;
    size_t count = 0;
    for (size_t i = 0; !count && i < catalog->resolver->bundle_count; i++) {
        const struct kiln_bundle *bundle = catalog->resolver->bundles[i];
        for (uint64_t at = 0; !declared && at < kiln_bundle_count(bundle, KILN_VARIANTS); at++) {
            struct kiln_arena arena = {0};
            struct kiln_variant variant;
            struct kiln_build_options options;
            if (kiln_bundle_variant_at(&variant, bundle, at, &arena, NULL) == KILN_OK &&
                !strcmp(variant.program, wanted->program.name)) {
                declared = kiln_options_join(&options, wanted->program.options, variant.options,
                                             &arena, NULL) == KILN_OK &&
                           !strcmp(options.normal, wanted->options.normal);
                if (++count <= MOST_LISTED)
                    kiln_buffer_format(text, "\n  %s", variant.options);
            }
            kiln_arena_release(&arena);
        }
    }
    if (count > MOST_LISTED)
        kiln_buffer_format(text, "\n  and %zu more", count - MOST_LISTED);
    return declared;
}

kiln_status kiln_catalog_variant(struct kiln_wanted *out, const struct kiln_catalog *catalog,
                                 const char *program_name, const char *variant_options,
                                 kiln_error **error)
{
    const kiln_status status =
        kiln_catalog_program(out, catalog, program_name, variant_options, error);
    if (status != KILN_OK)
        return status;
    KILN_EACH (const char *, macro, out->program.matrix) {
        if (kiln_options_macro(&out->options, *macro))
            continue;
        /* A variant that is declared without the macro is as good as any. */
        struct kiln_bytes declared;
        if (get_first(&declared, NULL, catalog, KILN_VARIANTS,
                      kiln_declared_key(program_name, out->key), NULL) == KILN_OK)
            break;
        struct kiln_buffer text = {0};
        kiln_buffer_format(&text, "%s needs -D%s=VALUE, which \"%s\" lacks; its variants are",
                           program_name, *macro, out->own_options);
        if (!list_variants(&text, catalog, out))
            return fail_with_list(error, KILN_ERROR_VARIANT, &text);
        kiln_buffer_release(&text);
        break;
    }
    return KILN_OK;
}

kiln_status kiln_catalog_text(struct kiln_wanted *out, const char *source, const char *options,
                              struct kiln_dialect dialect, struct kiln_arena *arena,
                              kiln_error **error)
{
    *out = (struct kiln_wanted){.program = {.name = "", .options = ""},
                                .own_options = options ? options : "",
                                .original = source,
                                .original_options = options,
                                .dialect = dialect};
    struct kiln_flat_source flat = {0};
    kiln_error *cause = NULL;
    kiln_status status = kiln_dialect_parse(&out->options, options, dialect, arena, &cause);
    if (status == KILN_OK)
        status = kiln_flatten_text(&flat, kiln_text_bytes(source), &out->options, arena, &cause);
    out->unkeyable = status == KILN_OK ? flat.unkeyable
                                       : kiln_arena_format(arena, "%s", kiln_error_message(cause));
    kiln_error_free(cause);
    if (status == KILN_ERROR_MEMORY || (status != KILN_OK && !out->unkeyable))
        return KILN_FAIL_MEMORY(error);
    out->program.source = flat.keys;
    out->unverified = flat.unverified;
    if (flat.text)
        out->unit.contents = kiln_text_bytes(flat.text);
    /* A binary must not change what a header's __FILE__ says: the driver would give its path. */
    if (!out->unkeyable && flat.files.count &&
        (flat.positions == KILN_POSITIONS_FILES || out->options.positions == KILN_POSITIONS_FILES))
        out->unkeyable = "__FILE__ with headers from the disk cannot be keyed";
    if (!out->unkeyable)
        out->unkeyable = out->options.unkeyable;
    out->unit.options = out->options.normal;
    out->unit.positions = out->options.positions;
    out->unit.source = flat.keys;
    out->key = kiln_unit_key(&out->unit);
    return KILN_OK;
}

struct bundled_contents {
    struct kiln_contents base;
    const struct kiln_catalog *catalog;
    const char *program;
};

static kiln_status read_contents(struct kiln_bytes *out, const struct kiln_contents *self,
                                 struct kiln_key key, kiln_error **error)
{
    const struct bundled_contents *contents = (const struct bundled_contents *)self;
    return read_text(out, contents->catalog, key, contents->program, error);
}

kiln_status kiln_catalog_source(struct kiln_wanted *wanted, const struct kiln_catalog *catalog,
                                kiln_error **error)
{
    const struct bundled_contents contents = {{read_contents}, catalog, wanted->program.name};
    return kiln_unit_read(&wanted->unit, &contents.base, error);
}
