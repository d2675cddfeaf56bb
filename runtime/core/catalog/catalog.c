#include "runtime/core/catalog/catalog.h"

#include "cache/fail.h"
#include "runtime/core/catalog/winner.h"
#include "runtime/core/host.h"

enum {
    MOST_LISTED = 64 /* variants in one message */
};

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
    const kiln_status status = kiln_catalog_first(&kernel, &kiln_kernel_name_schema, catalog,
                                                  KILN_KERNELS, kiln_key_of_text(name), error);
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

static kiln_status key_program(struct kiln_wanted *out, const struct kiln_catalog *catalog,
                               const char *program_name, const char *variant_options,
                               kiln_error **error)
{
    *out = (struct kiln_wanted){.own_options = variant_options ? variant_options : ""};
    kiln_status status = kiln_catalog_first(&out->program, &kiln_program_schema, catalog,
                                            KILN_PROGRAMS, kiln_key_of_text(program_name), error);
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
    if (status == KILN_OK && out->program.form != KILN_FORM_LINK)
        out->unit = kiln_unit_of_options(&out->unkeyable, &out->program, &out->options);
    else if (status == KILN_OK)
        status = kiln_unit_of_variant(&out->unit, &out->unkeyable, &out->program, variant_options,
                                      catalog->arena, error);
    if (status == KILN_OK && catalog->kernel_path)
        status = kiln_host.read_kernel_path(out, catalog, bundled, error);
    if (status == KILN_OK)
        out->key = kiln_unit_key(&out->unit);
    return status;
}

kiln_status kiln_catalog_program(struct kiln_wanted *out, const struct kiln_catalog *catalog,
                                 const char *program_name, const char *variant_options,
                                 kiln_error **error)
{
    const kiln_status status = key_program(out, catalog, program_name, variant_options, error);
    if (status != KILN_OK || !kiln_leaves_macros_open(&out->program, &out->options))
        return status;
    const char *winner = kiln_find_winner(&out->program, out->key, catalog->resolver,
                                          catalog->target, catalog->arena);
    const bool tuned = winner != out->program.candidates.items[0];
    const char *options = kiln_arena_format(catalog->arena, "%s%s%s", out->own_options,
                                            *out->own_options ? " " : "", winner);
    const kiln_status keyed =
        options ? key_program(out, catalog, program_name, options, error) : KILN_FAIL_MEMORY(error);
    out->tuned = tuned;
    return keyed;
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
        if (kiln_catalog_first(&declared, NULL, catalog, KILN_VARIANTS,
                               kiln_declared_key(program_name, out->key), NULL) == KILN_OK)
            break;
        struct kiln_buffer text = {0};
        kiln_buffer_format(&text, "%s needs the option -D%s=VALUE; its variants are", program_name,
                           *macro);
        if (!list_variants(&text, catalog, out))
            return fail_with_list(error, KILN_ERROR_VARIANT, &text);
        kiln_buffer_release(&text);
        break;
    }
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
    return kiln_catalog_contents(out, contents->catalog, key, contents->program, error);
}

kiln_status kiln_catalog_source(struct kiln_wanted *wanted, const struct kiln_catalog *catalog,
                                kiln_error **error)
{
    const struct bundled_contents contents = {{read_contents}, catalog, wanted->program.name};
    return kiln_unit_read(&wanted->unit, &contents.base, error);
}
