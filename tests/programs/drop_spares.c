/* drop_spares IN OUT: copies a bundle without its spares, as Kiln 0.1 built them for PoCL. */
#undef NDEBUG

#include "cache/bundle/writer.h"

#include <assert.h>

int main(int argc, char **argv)
{
    struct kiln_bundle *bundle;
    struct kiln_writer *writer;
    assert(argc == 3 && !kiln_bundle_open(&bundle, argv[1], NULL));
    assert(kiln_bundle_count(bundle, KILN_SPARES));
    assert(!kiln_writer_create(&writer, argv[2], bundle->level, 0666, NULL));
    for (uint32_t i = 0; i < bundle->index_count; i++) {
        const struct kiln_index *index = &bundle->indexes[i];
        for (uint64_t row = 0; index->section != KILN_SPARES && row < index->count; row++) {
            struct kiln_blob blob;
            assert(!kiln_bundle_row(&blob, bundle, index->section, row, NULL));
            assert(!kiln_writer_copy(writer, index->section, bundle, &blob, NULL));
        }
    }
    assert(!kiln_writer_commit(writer, false, NULL));
    kiln_writer_free(writer);
    kiln_bundle_close(bundle);
    return 0;
}
