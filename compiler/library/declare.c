#include "compiler/library/declare.h"

#include "cache/fail.h"
#include "cache/file.h"
#include "cache/limits.h"
#include "compiler/library/flattening.h"
#include "compiler/library/names.h"
#include "compiler/library/places.h"
#include "compiler/library/spirv.h"

static kiln_status read_options(struct kiln_places *folders, struct library *library,
                                struct program *program, const struct declaration *declaration,
                                const struct library_additions *additions, kiln_error **error)
{
    struct kiln_arena *arena = &library->arena;
    struct kiln_build_options own, added, both;
    const char *own_text = declaration->options, *added_text = additions->options;
    must_succeed(kiln_options_take_forced(&program->record.forced, &own_text, arena) &&
                 kiln_options_take_forced(&program->record.forced, &added_text, arena));
    kiln_status status = kiln_options_parse(&own, own_text, arena, error);
    if (status == KILN_OK)
        status = kiln_options_parse(&added, added_text, arena, error);
    if (status == KILN_OK)
        status = kiln_options_join(&both, own.normal, added.normal, arena, error);
    if (status != KILN_OK)
        return status;
    program->record.options = both.normal;

    KILN_EACH (const char *, folder, declaration->folders)
        PUSH(arena, *folders, place_of(declaration->base, *folder, arena));
    KILN_EACH (const char *, folder, own.folders)
        if (**folder) /* as to a compiler, -I"" names no folder */
            PUSH(arena, *folders, place_of(declaration->base, *folder, arena));
    KILN_EACH (const char *, folder, additions->folders)
        PUSH(arena, *folders, added_place(declaration->base, *folder, arena));
    KILN_EACH (const char *, folder, added.folders)
        PUSH(arena, *folders, added_place(declaration->base, *folder, arena));
    KILN_EACH (const char *, folder, declaration->folders)
        PUSH(arena, program->written_folders, *folder);
    KILN_EACH (const char *, folder, own.folders)
        if (**folder)
            PUSH(arena, program->written_folders, *folder);
    return KILN_OK;
}

static kiln_status read_module(struct library *library, struct program *program,
                               const struct declaration *declaration, const char *path,
                               kiln_error **error)
{
    struct kiln_arena *arena = &library->arena;
    struct kiln_bytes bytes;
    PUSH(arena, library->inputs, path);
    const kiln_status status =
        kiln_file_read_up_to(&bytes, path, KILN_MAX_FLATTENED_BYTES, arena, error);
    if (status != KILN_OK)
        return status;
    struct spirv_module module;
    const char *problem = spirv_read(&module, bytes, arena);
    if (problem)
        return KILN_FAIL(error, KILN_ERROR_FORMAT, "%s is not a SPIR-V module for OpenCL: %s", path,
                         problem);
    if ((problem = spirv_check_constants(declaration->constants, &module, arena)))
        return KILN_FAIL(error, KILN_ERROR_FORMAT, "%s: %s: %s", program->origin, path, problem);
    program_set_module(program, bytes);
    program->record.constants = declaration->constants;
    program->found = module.kernels;
    return KILN_OK;
}

static kiln_status read_program(struct library *library, struct program *program,
                                const struct declaration *declaration,
                                const struct library_additions *additions, kiln_error **error);

static kiln_status read_link(struct library *library, struct program *program,
                             const struct declaration *declaration,
                             const struct library_additions *additions, kiln_error **error)
{
    program->record.link_options = declaration->link_options;
    kiln_status status = KILN_OK;
    for (size_t i = 0; status == KILN_OK && i < declaration->inputs.count; i++) {
        struct declaration declared = declaration->inputs.items[i];
        declared.variants = declaration->variants;
        const char *name =
            declared.source ? place_of(declared.base, declared.source, &library->arena).name : "";
        struct program *input = program_new(name, &library->arena);
        status = read_program(library, input, &declared, additions, error);
        program_add_input(program, input, &library->arena);
    }
    return status;
}

static kiln_status read_program(struct library *library, struct program *program,
                                const struct declaration *declaration,
                                const struct library_additions *additions, kiln_error **error)
{
    if (declaration->origin)
        program->origin = declaration->origin;
    if (!declaration->source)
        return read_link(library, program, declaration, additions, error);
    struct kiln_flatten_input input = {
        .file = place_of(declaration->base, declaration->source, &library->arena)};
    if (!declaration->origin)
        program->origin = input.file.path;
    if (strcmp(input.file.name, program->record.name))
        program->record.file = input.file.name;
    program->path = input.file.path;
    program->flattened = declaration->flattened;
    program->record.object = declaration->object;

    const kiln_status status =
        read_options(&input.folders, library, program, declaration, additions, error);
    if (status != KILN_OK)
        return status;
    return name_is_module(declaration->source)
               ? read_module(library, program, declaration, input.file.path, error)
               : program_flatten(library, program, declaration, input, error);
}

static kiln_status add_variants(struct library *library, struct program *program,
                                const struct declaration *declaration, kiln_error **error)
{
    if (!declaration->variants.count && !declaration->source_only)
        return library_add_variant(library, program, (struct kiln_variant){.options = ""}, error);
    kiln_status status = KILN_OK;
    for (size_t i = 0; status == KILN_OK && i < declaration->variants.count; i++)
        status = library_add_variant(library, program, declaration->variants.items[i], error);
    return status;
}

/* Whether a declaration says nothing new of a program but its variants. */
static bool continues(struct library *library, const struct program *program,
                      const struct declaration *declaration,
                      const struct library_additions *additions)
{
    struct program again = {0};
    struct kiln_places folders = {0};
    if (declaration->in_part && declaration->inputs.count)
        return program->inputs.count == declaration->inputs.count;
    return declaration->in_part &&
           read_options(&folders, library, &again, declaration, additions, NULL) == KILN_OK &&
           !strcmp(again.record.options, program->record.options) &&
           !strcmp(texts_join(&again.written_folders, "\n", &library->arena),
                   texts_join(&program->written_folders, "\n", &library->arena));
}

kiln_status library_declare(struct library *library, const struct declaration *declaration,
                            const struct library_additions *additions, kiln_error **error)
{
    const char *name = declaration->name
                           ? declaration->name
                           : place_of(declaration->base, declaration->source, &library->arena).name;
    struct program *namesake = library_find(library, name);
    if (namesake && continues(library, namesake, declaration, additions) &&
        !limits_join(&namesake->limits, declaration->limits, &library->arena))
        return add_variants(library, namesake, declaration, error);
    if (namesake)
        return KILN_FAIL(error, KILN_ERROR_FORMAT,
                         "%s: %s is listed already, at %s: put all its variants there",
                         declaration->origin, name, namesake->origin);
    struct program *program = library_add_program(library, name);
    program->record.matrix = declaration->matrix;
    program->record.kernels = declaration->kernels;
    program->record.provides = declaration->provides;
    program->record.candidates = declaration->candidates;
    program->record.tolerance = declaration->tolerance;
    program->limits = declaration->limits;
    const kiln_status status = read_program(library, program, declaration, additions, error);
    return status == KILN_OK ? add_variants(library, program, declaration, error) : status;
}
