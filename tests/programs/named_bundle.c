/* named_bundle OUT NAME...: a source-only bundle whose programs have names that no manifest gives.
 */
#include "compiler/library/library.h"
#include "compiler/print.h"

static kiln_status add(struct library *library, const char *name, kiln_error **error)
{
    const struct kiln_flatten_input input = {.text = kiln_text_bytes("kernel void k(void) {}\n")};
    struct kiln_flat_source flat;
    const kiln_status status = kiln_flatten(&flat, &input, &library->arena, error);
    if (status != KILN_OK)
        return status;
    struct program *program = library_add_program(library, name);
    library_set_source(library, program, &flat);
    return library_add_variant(library, program, (struct kiln_variant){.options = ""}, error);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return EXIT_USAGE;
    struct library library = {0};
    struct kiln_writer *writer;
    kiln_error *error = NULL;
    kiln_status status = kiln_writer_create(&writer, argv[1], 0, 0666, &error);
    for (int i = 2; status == KILN_OK && i < argc; i++)
        status = add(&library, argv[i], &error);
    if (status == KILN_OK && (status = library_pack(&library, writer, &error)) == KILN_OK)
        status = kiln_writer_commit(writer, false, &error);
    kiln_writer_free(writer);
    library_release(&library);
    return status == KILN_OK ? EXIT_DONE : (int)print_error(error);
}
