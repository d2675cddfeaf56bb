/* Any bytes as each driver's binary: describing and stripping them stays within them. */
#include "compiler/drivers/formats.h"
#include "compiler/drivers/msgpack.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct binary_format *const formats[] = {&format_amd, &format_intel,
                                                          &format_nvidia, &format_pocl};
    const struct kiln_bytes given = {data, size};
    json_decref(msgpack_read(given));
    for (size_t i = 0; i < KILN_COUNT(formats); i++) {
        struct kiln_arena arena = {0};
        const char *log = size ? kiln_arena_text(&arena, (const char *)data, size) : "";
        struct packed_entry packed = {{.state = KILN_ENTRY_SPECIALISED, .log = log}, given, given};
        struct kernel_code code = {0}, after = {0};
        formats[i]->describe(&code, &packed, "tiled", &arena);
        KILN_EACH (const struct listing, listing, code.listings)
            assert(listing->text || (listing->disassemblers[0].words && listing->needs));
        formats[i]->strip(&packed, &arena);
        assert(packed.binary.size <= size + sizeof "/.");
        formats[i]->describe(&after, &packed, "tiled", &arena);
        kiln_arena_release(&arena);
    }
    return 0;
}
