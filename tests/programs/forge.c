/*
 * forge BUNDLE NAME [SIZE]
 *
 * Writes a bundle that `kiln build` never would, with sound checksums: its one program has any
 * name, and its source may claim to decompress to SIZE bytes.
 */
#undef NDEBUG

#include "cache/bundle/writer.h"
#include "cache/file.h"
#include "cache/output.h"
#include "cache/unit/options.h"

#include <assert.h>
#include <stdlib.h>

static void claim_size(const char *path, uint32_t size)
{
    struct kiln_arena arena = {0};
    struct kiln_bytes bytes;
    struct kiln_bundle *bundle;
    struct kiln_blob blob;
    assert(!kiln_file_read(&bytes, path, &arena, NULL) && !kiln_bundle_open(&bundle, path, NULL));
    assert(!kiln_bundle_row(&blob, bundle, KILN_SOURCES, 0, NULL));
    uint8_t *row = (uint8_t *)bytes.data + blob.row;
    kiln_store32(row + KILN_ROW_SIZE, size);
    kiln_store32(row + KILN_ROW_BYTES - KILN_ROW_CHECK_BYTES,
                 kiln_row_check(row, KILN_ROW_BYTES, KILN_SOURCES));
    assert(!kiln_output_save(path, bytes, NULL));
    kiln_bundle_close(bundle);
    kiln_arena_release(&arena);
}

int main(int argc, char **argv)
{
    assert(argc >= 3);
    const char *source = "kernel void k() {}\n";
    const struct kiln_key text = kiln_key_of_text(source);
    const struct kiln_program program = {.name = argv[2], .source = {{text, text, text}}};
    const struct kiln_variant variant = {
        argv[2],
        .key = kiln_variant_key(&program.source, &(struct kiln_build_options){.normal = ""})};
    struct kiln_writer *writer;
    assert(!kiln_writer_create(&writer, argv[1], 0, 0666, NULL));
    assert(!kiln_writer_add_source(writer, source, NULL) &&
           !kiln_writer_add_program(writer, &program, NULL) &&
           !kiln_writer_add_variant(writer, &variant, NULL) &&
           !kiln_writer_commit(writer, false, NULL));
    kiln_writer_free(writer);
    if (argc > 3)
        claim_size(argv[1], (uint32_t)strtoul(argv[3], NULL, 10));
    return 0;
}
