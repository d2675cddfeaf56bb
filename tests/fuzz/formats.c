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
        struct kiln_kernel kernels[] = {{.name = "tiled"}, {.name = "spills"}};
        struct packed_entry packed = {{.state = KILN_ENTRY_SPECIALISED,
                                       .log = log,
                                       .kernels = {kernels, KILN_COUNT(kernels)}},
                                      given,
                                      given};
        const struct kernel_codes codes = describe_kernels(formats[i], &packed, &arena);
        KILN_EACH (const struct kernel_code, code, codes)
            KILN_EACH (const struct listing, listing, code->listings)
                assert(listing->text || (listing->disassemblers[0].words && listing->needs));
        formats[i]->strip(&packed, &arena);
        assert(packed.binary.size <= size + sizeof "/.");
        describe_kernels(formats[i], &packed, &arena);
        kiln_arena_release(&arena);
    }
    return 0;
}
