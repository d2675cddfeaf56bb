#include "compiler/library/manifest.h"

#include "cache/fail.h"
#include "cache/limits.h"
#include "compiler/library/candidate_sets.h"
#include "compiler/library/declare.h"
#include "compiler/library/inputs.h"
#include "compiler/library/launches.h"
#include "compiler/library/matrix.h"
#include "compiler/library/names.h"
#include "compiler/library/places.h"
#include "runtime/core/catalog/winner.h"

#include <sys/stat.h>

struct reader {
    struct document document;
    struct library *library;
    const struct library_additions *additions;
    struct declaration program;     /* the one being read */
    const struct element *launches; /* its launches for every variant */
};

/*
 * `launches` are the variant's own; `node` is where a mistake is reported. A variant that leaves
 * the tuned macros open stands for one with each candidate.
 */
static void add_variant(struct reader *reader, struct kiln_variant variant,
                        const struct element *node, const struct element *launches)
{
    struct document *document = &reader->document;
    struct kiln_arena arena = {0};
    struct kiln_build_options own, all;
    const char *added = reader->additions->options ? reader->additions->options : "";
    if (kiln_options_parse(&own, variant.options, &arena, NULL) != KILN_OK ||
        kiln_options_join(&all, FORMAT(&arena, "%s %s", reader->program.options, added),
                          variant.options, &arena, NULL) != KILN_OK)
        document_fail(document, node, "the options are past the limit of %d MiB",
                      KILN_MAX_OPTIONS_BYTES >> 20);
    else if (own.folders.count)
        document_fail(document, node,
                      "a variant cannot have -I: a program's includes are the same for all its "
                      "variants, so put the folder under `include`");
    const struct kiln_texts candidates = reader->program.candidates;
    if (document->status == KILN_OK &&
        kiln_leaves_macros_open(&(struct kiln_program){.candidates = candidates}, &all)) {
        if (reader->program.variants.count + candidates.count > KILN_MAX_VARIANTS)
            document_fail(document, node, "`tune` takes the library past the limit of %d variants",
                          KILN_MAX_VARIANTS);
        for (size_t i = 0; i < candidates.count && document->status == KILN_OK; i++) {
            struct kiln_variant member = variant;
            member.options = options_with(variant.options, candidates.items[i], document->arena);
            member.candidate = true;
            document->visits += strlen(member.options) / 64;
            add_variant(reader, member, node, launches);
        }
    } else if (document->status == KILN_OK) {
        launches_read(&variant.launches, document, reader->launches, &all);
        launches_read(&variant.launches, document, launches, &all);
        PUSH(document->arena, reader->program.variants, variant);
    }
    kiln_arena_release(&arena);
}

static void read_matrix(struct reader *reader, const struct element *node)
{
    struct document *document = &reader->document;
    const struct matrix matrix = matrix_read(document, node, "`matrix`");
    reader->program.matrix = matrix.names;
    if (library_variant_count(reader->library) + matrix.count > KILN_MAX_VARIANTS)
        document_fail(document, node, "this matrix takes the library past the limit of %d variants",
                      KILN_MAX_VARIANTS);
    for (uint64_t number = 0; number < matrix.count && document->status == KILN_OK; number++) {
        const char *options = matrix_combination(&matrix, number, document->arena);
        document->visits += strlen(options) / 64;
        add_variant(reader, (struct kiln_variant){.options = options}, node, NULL);
    }
}

static void read_variant(struct reader *reader, const struct element *node)
{
    struct document *document = &reader->document;
    enum {
        OPTIONS,
        REQUIRES,
        OPTIONAL,
        LAUNCHES,
        MAY_FAIL,
        CANDIDATE,
        BUILD, /* its id, which is written for people to search for, and never read */
        APPLICATIONS,
        COUNT
    };
    static const char *const keys[] = {"options",  "requires",  "optional", "launches",
                                       "may_fail", "candidate", "build",    "applications"};
    const struct element *values[COUNT] = {node};
    if (node->kind == ELEMENT_MAP)
        node_fields(values, document, node, "a variant", keys, COUNT);
    struct kiln_variant variant = {.options = options_read(document, values[OPTIONS])};
    variant.required_extensions = node_texts(document, values[REQUIRES], "an extension");
    variant.applications = node_texts(document, values[APPLICATIONS], "an application");
    variant.optional = node_bool(document, values[OPTIONAL], "`optional`");
    variant.may_fail = node_bool(document, values[MAY_FAIL], "`may_fail`");
    variant.candidate = node_bool(document, values[CANDIDATE], "`candidate`");
    if (variant.candidate && !reader->program.candidates.count)
        document_fail(document, values[CANDIDATE], "`candidate` needs a program that has `tune`");
    KILN_EACH (const char *, name, variant.required_extensions)
        if (strpbrk(*name, " ,"))
            document_fail(document, values[REQUIRES],
                          "\"%s\" is not one extension: a list is written [a, b]", *name);
    add_variant(reader, variant, node, values[LAUNCHES]);
}

static void read_variants(struct reader *reader, const struct element *node,
                          const struct element *matrix, const struct element *list)
{
    struct document *document = &reader->document;
    const struct declaration *program = &reader->program;
    read_matrix(reader, matrix);
    const struct nodes variants = node_items(document, list);
    KILN_EACH (const struct element *, variant, variants)
        read_variant(reader, *variant);
    if (program->source_only && (program->variants.count || !node_is_null(reader->launches)))
        document_fail(document, node,
                      "a program with `prebuild: false` has no variants and no launches");
    if (!program->source_only && !program->variants.count)
        add_variant(reader, (struct kiln_variant){.options = ""}, node, NULL);
}

static void read_tuned_macros(struct reader *reader, const struct element *tune,
                              const struct element *tolerance)
{
    struct document *document = &reader->document;
    struct declaration *program = &reader->program;
    program->candidates = candidates_read(document, tune);
    program->tolerance = tolerance_read(document, tolerance);
    if (!program->candidates.count && !node_is_null(tolerance))
        document_fail(document, tolerance, "`tolerance` needs `tune`");
    if (program->candidates.count &&
        (!program->source || program->object || name_is_module(program->source)))
        document_fail(document, tune, "only source that is built in one step can have `tune`");
}

static void read_program(struct reader *reader, const struct declaration *common,
                         const struct element *node)
{
    struct document *document = &reader->document;
    enum {
        NAME = INPUT_KEY_COUNT,
        KERNELS,
        PROVIDES,
        PREBUILD,
        COMPILE_ONLY,
        TUNE,
        TOLERANCE,
        MATRIX,
        VARIANTS,
        LAUNCHES,
        LIMITS,
        COUNT
    };
    static const char *const keys[] = {INPUT_KEYS, "name",         "kernels",  "provides",
                                       "prebuild", "compile_only", "tune",     "tolerance",
                                       "matrix",   "variants",     "launches", "limits"};
    const struct element *values[COUNT] = {node};
    if (node->kind == ELEMENT_MAP)
        node_fields(values, document, node, "a program", keys, COUNT);
    struct declaration *program = &reader->program;
    *program = input_read(document, common, node, values);
    if (document->status != KILN_OK)
        return;

    program->name = values[NAME] ? node_text(document, values[NAME], "`name`") : NULL;
    program->kernels = node_texts(document, values[KERNELS], "a kernel's name");
    program->provides = node_texts(document, values[PROVIDES], "a kernel's name");
    program->source_only =
        !node_is_null(values[PREBUILD]) && !node_bool(document, values[PREBUILD], "`prebuild`");
    program->object = node_bool(document, values[COMPILE_ONLY], "`compile_only`");
    if (program->name ? !*program->name : !program->source)
        document_fail(document, node, "this program needs a `name`");
    if (program->object && !program->source)
        document_fail(document, values[COMPILE_ONLY], "a `link` cannot be `compile_only`");
    read_tuned_macros(reader, values[TUNE], values[TOLERANCE]);
    program->limits = limits_read(document, values[LIMITS], true);
    reader->launches = values[LAUNCHES];
    read_variants(reader, node, values[MATRIX], values[VARIANTS]);
    if (document->status == KILN_OK)
        document->status =
            library_declare(reader->library, program, reader->additions, document->error);
}

static struct kiln_texts read_folders(struct document *document, const struct element *node,
                                      const char *base)
{
    const struct kiln_texts folders = node_texts(document, node, "an include folder");
    KILN_EACH (const char *, folder, folders) {
        const char *path = path_from(base, *folder, document->arena);
        struct stat info;
        if (!**folder)
            document_fail(document, node,
                          "an include folder is empty: write . for the manifest's own");
        else if (stat(path, &info) || !S_ISDIR(info.st_mode))
            document_fail(document, node, "the include folder %s does not exist", path);
    }
    return folders;
}

kiln_status manifest_read(struct library *library, const char *path, struct kiln_bytes bytes,
                          const struct library_additions *additions, kiln_error **error)
{
    struct reader reader = {
        .document = {.path = path, .arena = &library->arena, .error = error},
        .library = library,
        .additions = additions,
    };
    struct document *document = &reader.document;
    enum {
        INCLUDE,
        OPTIONS,
        PROGRAMS,
        TUNING,
        PARTS,
        TARGETS,
        LIMITS,
        COUNT
    };
    static const char *const keys[] = {"include", "options", "programs", "tuning",
                                       "parts",   "targets", "limits"};
    const struct element *values[COUNT] = {NULL};
    const bool in_part = library->parts.count > 0;
    const struct element *root = document_open(document, bytes);
    node_fields(values, document, root, in_part ? "a part" : "a manifest", keys,
                in_part ? TUNING : COUNT);
    if (!values[PROGRAMS] && !values[PARTS])
        document_fail(document, root, "the manifest has no `programs`");

    struct declaration common = {.base = base_of(path, &library->arena), .in_part = in_part};
    if (!in_part) {
        library->base = common.base;
        library->tuning_files = node_texts(document, values[TUNING], "a tuning file");
        library->parts = node_texts(document, values[PARTS], "a part");
        library->targets = node_texts(document, values[TARGETS], "a target");
        library->limits = limits_read(document, values[LIMITS], false);
    }
    common.folders = read_folders(document, values[INCLUDE], common.base);
    common.options = options_read(document, values[OPTIONS]);
    const struct nodes programs = node_items(document, values[PROGRAMS]);
    KILN_EACH (const struct element *, program, programs)
        read_program(&reader, &common, *program);
    document_close(document);
    return document->status;
}
