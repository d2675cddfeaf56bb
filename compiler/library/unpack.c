/* Reading the library that a bundle holds. */
#include "cache/bundle/remembered.h"
#include "cache/fail.h"
#include "compiler/library/library.h"

#include <stdlib.h>

static kiln_status read_program(struct library *library, const struct kiln_bundle *bundle,
                                uint64_t position, kiln_error **error)
{
    struct kiln_program record;
    kiln_status status = kiln_bundle_program_at(&record, bundle, position, &library->arena, error);
    if (status != KILN_OK)
        return status;
    if (library_find(library, record.name))
        return KILN_FAIL(error, KILN_ERROR_FORMAT, "%s is damaged: it has two programs named %s",
                         bundle->path, record.name);
    struct program *program = library_add_program(library, record.name);
    program->origin = FORMAT(&library->arena, "%s", bundle->path);
    status = limits_unpack(&program->limits, record.name, bundle, &library->arena, error);
    return status == KILN_OK ? program_unpack(program, &record, bundle, &library->arena, error)
                             : status;
}

static int compare_programs(const void *left, const void *right)
{
    const struct program *const *a = left, *const *b = right;
    return strverscmp((*a)->record.name, (*b)->record.name);
}

static int compare_variants(const void *left, const void *right)
{
    const struct kiln_variant *a = left, *b = right;
    return strverscmp(a->options, b->options);
}

static kiln_status read_variants(struct library *library, const struct kiln_bundle *bundle,
                                 kiln_error **error)
{
    const size_t count = (size_t)kiln_bundle_count(bundle, KILN_VARIANTS);
    struct kiln_variant *variants = NEW(&library->arena, struct kiln_variant, count);
    kiln_status status = KILN_OK;
    for (size_t i = 0; status == KILN_OK && i < count; i++)
        status = kiln_bundle_variant_at(&variants[i], bundle, i, &library->arena, error);
    if (status == KILN_OK)
        qsort(variants, count, sizeof *variants, compare_variants);
    for (size_t i = 0; status == KILN_OK && i < count; i++) {
        struct program *program = library_find(library, variants[i].program);
        status = program
                     ? library_add_variant(library, program, variants[i], error)
                     : KILN_FAIL(error, KILN_ERROR_FORMAT, "%s is damaged: it lacks the program %s",
                                 bundle->path, variants[i].program);
    }
    return status;
}

static kiln_status read_kernel(struct library *library, const struct kiln_bundle *bundle,
                               uint64_t position, kiln_error **error)
{
    struct kiln_kernel_name kernel;
    const kiln_status status =
        kiln_bundle_kernel_name_at(&kernel, bundle, position, &library->arena, error);
    for (size_t i = 0; status == KILN_OK && i < kernel.programs.count; i++) {
        struct program *program = library_find(library, kernel.programs.items[i]);
        if (program)
            PUSH(&library->arena, program->found, kernel.name);
    }
    return status;
}

kiln_status library_unpack(struct library *library, const struct kiln_bundle *bundle,
                           kiln_error **error)
{
    library->no_source = kiln_bundle_remembers(bundle, KILN_NO_SOURCE);
    if (library->no_source && !library->needs_no_source)
        return KILN_FAIL(
            error, KILN_ERROR_NOT_FOUND,
            "%s was built with --no-source, and this needs the source: use the library "
            "that it was built from",
            bundle->path);
    kiln_status status = KILN_OK;
    for (uint64_t i = 0; status == KILN_OK && i < kiln_bundle_count(bundle, KILN_PROGRAMS); i++)
        status = read_program(library, bundle, i, error);
    if (library->programs.count)
        qsort(library->programs.items, library->programs.count, sizeof *library->programs.items,
              compare_programs);
    if (status == KILN_OK)
        status = read_variants(library, bundle, error);
    for (uint64_t i = 0; status == KILN_OK && i < kiln_bundle_count(bundle, KILN_KERNELS); i++)
        status = read_kernel(library, bundle, i, error);
    for (uint64_t i = 0; status == KILN_OK && i < kiln_bundle_count(bundle, KILN_TUNINGS); i++) {
        struct kiln_tuning tuning;
        status = kiln_bundle_tuning_at(&tuning, bundle, i, &library->arena, error);
        if (status == KILN_OK)
            PUSH(&library->arena, library->tunings, tuning);
    }
    return status;
}
