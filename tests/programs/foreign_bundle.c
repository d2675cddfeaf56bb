/*
 * foreign_bundle OUT SOURCE PLATFORM BINARY SPARE LOG KERNEL...: packs one source file with a
 * binary that no driver here made. SPARE and LOG are files too, and may be /dev/null.
 */
#undef NDEBUG
#include "compiler/library/library.h"

#include <assert.h>
#include <stdio.h>

static struct kiln_bytes read_all(const char *path, struct kiln_arena *arena)
{
    struct kiln_buffer bytes = {0};
    FILE *file = fopen(path, "rb");
    assert(file);
    char block[4096];
    for (size_t size; (size = fread(block, 1, sizeof block, file));)
        kiln_buffer_add(&bytes, block, size);
    fclose(file);
    return keep_buffer(&bytes, arena);
}

int main(int argc, char **argv)
{
    struct library library = {0};
    struct kiln_arena *arena = &library.arena;
    assert(argc > 7 && !library_load(&library, argv[2], NULL, NULL));
    struct program *program = library.programs.items[0];
    const struct kiln_target target = {.platform_name = argv[3], .device_name = argv[4]};
    struct kiln_entry entry = {.variant = program->variants.items[0].key,
                               .state = KILN_ENTRY_FINISHED,
                               .log = (const char *)read_all(argv[6], arena).data};
    assert(kiln_fields_key(&entry.target, &kiln_target_schema, &target));
    for (int i = 7; i < argc; i++) {
        PUSH(arena, entry.kernels, (struct kiln_kernel){.name = argv[i]});
        PUSH(arena, program->found, argv[i]);
    }
    struct kiln_writer *writer;
    assert(!kiln_writer_create(&writer, argv[1], 0, 0666, NULL) &&
           !kiln_writer_add_target(writer, &target, NULL) &&
           !kiln_writer_add_entry(writer, &entry, read_all(argv[4], arena),
                                  read_all(argv[5], arena), NULL) &&
           !library_pack(&library, writer, NULL) && !kiln_writer_commit(writer, false, NULL));
    kiln_writer_free(writer);
    library_release(&library);
    return 0;
}
