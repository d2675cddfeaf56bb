/* Any bytes as a recording's journal, with its checksums repaired, made into a library and saved.
 */
#include "compiler/record/recording.h"
#include "tests/fuzz/disk.h"
#include "tests/fuzz/fuzz.h"

/* An event starts with a mark, the size of its fields and their checksum. */
static void repair(uint8_t *bytes, size_t size)
{
    enum {
        SIZE = 4,
        CHECKSUM = 8,
        FIELDS = 16
    };
    for (size_t at = size; at-- > 0;) {
        if (size - at < FIELDS || memcmp(bytes + at, "\x89KJ", 3))
            continue;
        const struct kiln_bytes fields = {bytes + at + FIELDS, kiln_load32(bytes + at + SIZE)};
        if (fields.size <= size - at - FIELDS)
            kiln_store64(bytes + at + CHECKSUM, kiln_checksum(fields, 0));
    }
}

/* The recorder checks a variant's key against its source, so that is repaired as well. */
static void repair_key(struct kiln_event *variant, const char *source, struct kiln_arena *arena)
{
    struct kiln_build_options options;
    struct kiln_flat_source flat;
    if (kiln_options_parse(&options, variant->text, arena, NULL) == KILN_OK &&
        kiln_flatten_text(&flat, kiln_text_bytes(source), &options, arena, NULL) == KILN_OK)
        variant->variant = kiln_variant_key(&flat.keys, &options);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct kiln_arena arena = {0};
    uint8_t *bytes = memcpy(NEW(&arena, uint8_t, size), data, size);
    repair(bytes, size);

    struct kiln_bytes rest = {bytes, size};
    struct events events = {0};
    const char *source = "";
    bool damaged = false;
    for (struct kiln_event event; kiln_journal_next(&event, &rest, &damaged, &arena);) {
        if (event.kind == KILN_EVENT_SOURCE)
            source = event.text;
        if (event.kind == KILN_EVENT_VARIANT)
            repair_key(&event, source, &arena);
        PUSH(&arena, events, event);
    }
    struct library library = {0};
    struct gains gains;
    if (recording_add(&gains, &library, "out", &events, NULL) == KILN_OK) {
        assert(gains.variants == library_variant_count(&library));
        assert(disk_save(&library));
    }
    disk_clear();
    library_release(&library);
    kiln_arena_release(&arena);
    return 0;
}
