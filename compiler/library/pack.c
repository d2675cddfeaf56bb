/* Writing a library into a bundle. */
#include "cache/bundle/remembered.h"
#include "cache/bundle/writer.h"
#include "cache/source/prepare.h"
#include "compiler/library/library.h"
#include "compiler/print.h"

struct kernel_index {
    struct kiln_arena arena;
    struct kiln_map by_name;
    struct kiln_map provided; /* the set of names that some program `provides` */
    struct {
        struct kiln_kernel_name **items;
        size_t count;
    } kernels;
};

/* The local cache names a program that was asked for by its text after that text's key. */
static bool is_nameless(const char *program)
{
    struct kiln_key key;
    return kiln_key_from_text(&key, program) && !strcmp(program + 2 * sizeof key.bytes, ".cl");
}

/* A nameless program gives way, so that merging a cache never makes a kernel's name ambiguous. */
static void index_kernel(struct kernel_index *index, const char *name, const char *program)
{
    struct kiln_kernel_name *kernel = kiln_map_get(&index->by_name, kiln_key_of_text(name));
    if (kernel && is_nameless(program) != is_nameless(kernel->programs.items[0])) {
        if (is_nameless(program))
            return;
        kernel->programs.count = 0;
    }
    if (!kernel) {
        kernel = NEW(&index->arena, struct kiln_kernel_name, 1);
        kernel->name = name;
        PUSH(&index->arena, index->kernels, kernel);
        must_succeed(kiln_map_put(&index->by_name, kiln_key_of_text(name), kernel));
    }
    PUSH(&index->arena, kernel->programs, program);
}

static kiln_status pack_modules(const struct program *program, struct kiln_writer *writer,
                                kiln_error **error)
{
    kiln_status status = KILN_OK;
    if (program->record.form == KILN_FORM_IL)
        status = kiln_writer_add(writer, KILN_SOURCES, kiln_key_of_bytes(program->module),
                                 program->module, error);
    for (size_t i = 0; status == KILN_OK && i < program->inputs.count; i++)
        status = pack_modules(program->inputs.items[i], writer, error);
    return status;
}

/* Its record, with what spares the runtime a look into its source. */
static struct kiln_program prepared_record(const struct program *program, bool no_source,
                                           struct kiln_arena *arena)
{
    struct kiln_program record = program->record;
    if (record.form == KILN_FORM_SOURCE)
        must_succeed(kiln_program_prepare(&record, no_source ? "" : program->text, arena));
    record.prepared &= !no_source;
    record.inputs.items = NEW(arena, struct kiln_program, record.inputs.count);
    for (size_t i = 0; i < record.inputs.count; i++)
        record.inputs.items[i] = prepared_record(program->inputs.items[i], no_source, arena);
    return record;
}

static kiln_status pack_program(const struct program *program, const struct library *library,
                                struct kernel_index *index, struct kiln_writer *writer,
                                kiln_error **error)
{
    struct kiln_arena arena = {0};
    const struct kiln_program record = prepared_record(program, library->no_source, &arena);
    kiln_status status = kiln_writer_add_program(writer, &record, error);
    if (status == KILN_OK)
        status = limits_pack(limits_combine(library->limits, program->limits, &arena), record.name,
                             writer, error);
    kiln_arena_release(&arena);
    for (size_t i = 0; status == KILN_OK && i < program->variants.count; i++)
        status = kiln_writer_add_variant(writer, &program->variants.items[i], error);

    KILN_EACH (const char *, name, program->record.kernels)
        index_kernel(index, *name, program->record.name);
    KILN_EACH (const char *, name, program->record.provides)
        index_kernel(index, *name, program->record.name);
    /* A new variant must not make a name ambiguous that the manifest gives to another program. */
    KILN_EACH (const char *, name, program->found)
        if (!kiln_map_get(&index->provided, kiln_key_of_text(*name)))
            index_kernel(index, *name, program->record.name);
    return status;
}

static kiln_status pack_sources(const struct library *library, struct kiln_writer *writer,
                                struct kiln_arena *arena, kiln_error **error)
{
    if (library->no_source)
        return kiln_writer_add(writer, KILN_REMEMBERED, kiln_key_of_text(KILN_NO_SOURCE),
                               kiln_text_bytes(KILN_NO_SOURCE), error);
    struct kiln_texts sources = {0};
    KILN_EACH (struct program *, program, library->programs) {
        const struct programs parts = program_parts(*program, arena);
        KILN_EACH (struct program *, part, parts) {
            if ((*part)->record.form == KILN_FORM_SOURCE)
                PUSH(arena, sources, (*part)->text);
            for (size_t i = 0; i < (*part)->record.files.count; i++)
                PUSH(arena, sources, (*part)->file_texts[i]);
        }
    }
    kiln_status status = KILN_OK;
    for (size_t i = 0; status == KILN_OK && i < sources.count; i++)
        status = kiln_writer_add_source(writer, sources.items[i], error);
    for (size_t i = 0; status == KILN_OK && i < library->programs.count; i++)
        status = pack_modules(library->programs.items[i], writer, error);
    return status;
}

/* The last under a key wins, but an unchecked size never displaces a checked one. */
static kiln_status pack_tunings(const struct library *library, struct kiln_writer *writer,
                                kiln_error **error)
{
    struct kiln_map packed = {0};
    size_t unchecked = 0;
    kiln_status status = KILN_OK;
    for (size_t last_pass = 0; last_pass < 2; last_pass++)
        for (size_t i = library->tunings.count; status == KILN_OK && i-- > 0;) {
            struct kiln_tuning *tuning = &library->tunings.items[i];
            struct kiln_key key;
            must_succeed(kiln_tuning_key(&key, tuning));
            if (kiln_tuning_is_unchecked(tuning) != last_pass || kiln_map_get(&packed, key))
                continue;
            must_succeed(kiln_map_put(&packed, key, tuning));
            unchecked += last_pass;
            status = kiln_writer_add_tuning(writer, tuning, error);
        }
    if (unchecked)
        print_warning("the bundle holds %zu tuned size%s that no run has checked, which Kiln will "
                      "not use: run `kiln tune`, and give its file to --tuning",
                      unchecked, plural(unchecked));
    kiln_map_release(&packed);
    return status;
}

kiln_status library_pack(const struct library *library, struct kiln_writer *writer,
                         kiln_error **error)
{
    struct kernel_index index = {.arena = {0}};
    KILN_EACH (struct program *, program, library->programs)
        KILN_EACH (const char *, name, (*program)->record.provides)
            set_add(&index.provided, kiln_key_of_text(*name));
    kiln_status status = pack_sources(library, writer, &index.arena, error);
    for (size_t i = 0; status == KILN_OK && i < library->programs.count; i++)
        status = pack_program(library->programs.items[i], library, &index, writer, error);
    for (size_t i = 0; status == KILN_OK && i < index.kernels.count; i++) {
        kiln_texts_sort(&index.kernels.items[i]->programs);
        status = kiln_writer_add_kernel_name(writer, index.kernels.items[i], error);
    }
    if (status == KILN_OK && library->tunings.count)
        status = pack_tunings(library, writer, error);
    kiln_map_release(&index.provided);
    kiln_map_release(&index.by_name);
    kiln_arena_release(&index.arena);
    return status;
}
