/* Any text as a source or as options: it is read safely, and hides no barrier that comes first. */
#include "runtime/tune/group_use.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct kiln_arena arena = {0};
    const char *text = kiln_arena_text(&arena, (const char *)data, size);
    const char *source = kiln_arena_format(&arena, "kernel void k(void) { barrier(1); }\n%s", text);
    const char *why;
    assert(kiln_find_group_use(&why, text, text, "k", &arena));
    assert(kiln_find_group_use(&why, text, "", "k", &arena));
    assert(kiln_find_group_use(&why, source, "", "k", &arena) && why);
    kiln_arena_release(&arena);
    return 0;
}
