/*
 * Any text as kiln.yaml: it is refused with a reason, or survives saving with every key the same,
 * and then takes a new variant or says why not.
 */
#include "compiler/library/manifest.h"
#include "compiler/library/amend.h"
#include "tests/fuzz/disk.h"
#include "tests/fuzz/fuzz.h"

static const struct library_additions none;

static struct kiln_key launches_key(const struct kiln_variant *variant)
{
    struct kiln_key key;
    assert(kiln_fields_key(&key, &kiln_variant_schema,
                           &(struct kiln_variant){.launches = variant->launches}));
    return key;
}

static void check_same(const struct program *a, const struct program *b)
{
    assert(a->variants.count == b->variants.count);
    for (size_t i = 0; i < a->variants.count; i++) {
        const struct kiln_variant *wanted = &a->variants.items[i];
        bool found = false;
        KILN_EACH (const struct kiln_variant, variant, b->variants)
            found |= kiln_key_equal(variant->key, wanted->key) &&
                     kiln_key_equal(launches_key(variant), launches_key(wanted));
        assert(found);
    }
}

static void check_saving(const struct library *library)
{
    struct library again = {0};
    const char *text = disk_save(library);
    assert(text &&
           manifest_read(&again, "kiln.yaml", kiln_text_bytes(text), &none, NULL) == KILN_OK);
    assert(again.programs.count == library->programs.count);
    for (size_t i = 0; i < again.programs.count; i++)
        check_same(library->programs.items[i], again.programs.items[i]);
    library_release(&again);
    disk_clear();
}

static void check_amending(const struct library *library, struct kiln_bytes text)
{
    struct kiln_arena arena = {0};
    const struct program *program = library->programs.items[text.size % library->programs.count];
    struct kiln_variant variant = {.program = program->record.name, .options = "-DNEW={1,2}"};
    const struct kiln_unit unit = variant_unit(program, &variant, &arena);
    variant.key = kiln_unit_key(&unit);
    text.data = (const uint8_t *)kiln_arena_text(&arena, (const char *)text.data, text.size);
    struct manifest_file file = {"kiln.yaml", .before = text};
    kiln_error *error = NULL;
    if (amend_texts((struct manifest_files){&file, 1}, library, (struct amendments){&variant, 1},
                    &arena, &error) == KILN_OK)
        assert(strstr((const char *)file.after.data, variant.options));
    else
        assert(strstr(kiln_error_message(error), "kiln.yaml"));
    kiln_error_free(error);
    kiln_arena_release(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct library library = {0};
    kiln_error *error = NULL;
    if (manifest_read(&library, "kiln.yaml", (struct kiln_bytes){data, size}, &none, &error) !=
        KILN_OK)
        assert(error && *kiln_error_message(error));
    else if (library_variant_count(&library) < 100)
        check_saving(&library);
    if (!error && library.programs.count && library_variant_count(&library) < 100)
        check_amending(&library, (struct kiln_bytes){data, size});
    kiln_error_free(error);
    library_release(&library);
    return 0;
}
