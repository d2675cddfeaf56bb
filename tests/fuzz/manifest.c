/* Any text as kiln.yaml: it is refused with a reason, or survives saving with every key the same.
 */
#include "compiler/library/manifest.h"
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct library library = {0};
    kiln_error *error = NULL;
    if (manifest_read(&library, "kiln.yaml", (struct kiln_bytes){data, size}, &none, &error) !=
        KILN_OK)
        assert(error && *kiln_error_message(error));
    else if (library_variant_count(&library) < 100)
        check_saving(&library);
    kiln_error_free(error);
    library_release(&library);
    return 0;
}
