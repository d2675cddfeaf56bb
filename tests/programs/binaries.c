/*
 * binaries BUNDLE FOLDER
 *
 * Writes each binary of a bundle to a file, and prints "FILE TARGET KERNEL..." for it.
 */
#undef NDEBUG

#include "cache/bundle/bundle.h"
#include "cache/output.h"

#include <assert.h>
#include <stdio.h>

static void save(const struct kiln_bundle *bundle, const struct kiln_entry *entry,
                 const char *folder, struct kiln_arena *arena)
{
    const struct kiln_key key = kiln_entry_key(entry->variant, entry->target);
    struct kiln_target target;
    struct kiln_bytes binary;
    assert(!kiln_bundle_get_target(&target, bundle, entry->target, arena, NULL));
    assert(!kiln_bundle_get(&binary, bundle, KILN_BINARIES, key, arena, NULL));
    assert(!kiln_output_save(kiln_arena_format(arena, "%s/%s", folder, kiln_key_to_text(key).text),
                             binary, NULL));
    printf("%s %s", kiln_key_to_text(key).text, target.device_name);
    KILN_EACH (const struct kiln_kernel, kernel, entry->kernels)
        printf(" %s", kernel->name);
    putchar('\n');
}

int main(int argc, char **argv)
{
    struct kiln_bundle *bundle;
    assert(argc == 3 && !kiln_bundle_open(&bundle, argv[1], NULL));
    for (uint64_t i = 0; i < kiln_bundle_count(bundle, KILN_ENTRIES); i++) {
        struct kiln_arena arena = {0};
        struct kiln_entry entry;
        assert(!kiln_bundle_entry_at(&entry, bundle, i, &arena, NULL));
        if (kiln_entry_has_binary(&entry))
            save(bundle, &entry, argv[2], &arena);
        kiln_arena_release(&arena);
    }
    kiln_bundle_close(bundle);
    return 0;
}
