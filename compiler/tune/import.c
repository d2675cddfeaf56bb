#include "compiler/tune/import.h"

#include "compiler/print.h"
#include "runtime/tune/group_use.h"
#include "runtime/tune/tuner.h"

struct origin {
    const struct program *program;
    const struct kiln_variant *variant;
};

static struct kiln_map map_variants(struct library *library)
{
    struct kiln_map variants = {0};
    KILN_EACH (struct program *, program, library->programs)
        KILN_EACH (struct kiln_variant, variant, (*program)->variants) {
            struct origin *origin = NEW(&library->arena, struct origin, 1);
            *origin = (struct origin){*program, variant};
            must_succeed(kiln_map_put(&variants, variant->key, origin));
        }
    return variants;
}

/* Equal times mean that the default size was kept. */
static void warn_if_unsafe(const struct kiln_result *result, const struct origin *origin,
                           const char *path, struct kiln_arena *arena)
{
    if (kiln_result_evidence(result) != KILN_EVIDENCE_UNKNOWN || !origin->program->text ||
        result->tuned_nanoseconds == result->default_nanoseconds)
        return;
    const char *use;
    must_succeed(kiln_find_group_use(&use, origin->program->text,
                                     variant_options(origin->program, origin->variant, arena),
                                     result->tuning.kernel, arena));
    if (use)
        print_warning("%s: the size %s could change the result of %s in %s, as %s: run `kiln tune` "
                      "on the file again, or vouch for the size with the level `none`",
                      path, kiln_range_to_text(&result->tuning.local).text, result->tuning.kernel,
                      variant_label(origin->variant, arena), use);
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
        const struct origin *origin = kiln_map_get(&variants, tuning.variant);
        if (!origin) {
            strangers++;
            continue;
        }
        warn_if_unsafe(file.items[i], origin, path, arena);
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
