#include "compiler/tune/import.h"

#include "compiler/print.h"
#include "runtime/tensor/tunings.h"

static struct kiln_map map_variants(const struct library *library)
{
    struct kiln_map variants = {0};
    KILN_EACH (struct program *, program, library->programs)
        KILN_EACH (struct kiln_variant, variant, (*program)->variants)
            must_succeed(kiln_map_put(&variants, variant->key, variant));
    return variants;
}

kiln_status library_import_tunings(struct library *library, const char *path, kiln_error **error)
{
    struct kiln_arena *arena = &library->arena;
    struct kiln_tunings file = {0};
    struct kiln_map variants = map_variants(library);
    const kiln_status status = kiln_tunings_load(&file, path, error);
    size_t strangers = 0;
    for (size_t i = 0; status == KILN_OK && i < file.count; i++) {
        struct kiln_tuning tuning = file.items[i]->tuning;
        if (!kiln_map_get(&variants, tuning.variant)) {
            strangers++;
            continue;
        }
        tuning.platform_name = FORMAT(arena, "%s", tuning.platform_name);
        tuning.device_name = FORMAT(arena, "%s", tuning.device_name);
        tuning.kernel = FORMAT(arena, "%s", tuning.kernel);
        PUSH(arena, library->tunings, tuning);
    }
    if (strangers)
        print_warning("%s: left out %zu result%s of %zu, for sources or options that this library "
                      "does not have",
                      path, strangers, plural(strangers), file.count);
    texts_add(&library->inputs, path, arena);
    kiln_map_release(&variants);
    kiln_tunings_release(&file);
    return status;
}
