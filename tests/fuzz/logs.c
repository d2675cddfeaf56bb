/* Any text as a driver's log, and as a flattened source whose lines are to be traced. */
#include "compiler/diagnostics/line_map.h"
#include "compiler/diagnostics/parse.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct kiln_arena arena = {0};
    const char *text = kiln_arena_text(&arena, (const char *)data, size);
    const struct diagnostics all = log_parse(text, &arena).diagnostics;
    KILN_EACH (const struct diagnostic, found, all) {
        assert(found->severity != SEVERITY_NOTE && strstr(text, found->message));
        assert(!found->at.file || (*found->at.file && strstr(text, found->at.file)));
    }
    const struct line_map map = line_map_make(text, "-DN=1", &arena);
    KILN_EACH (const struct line_run, run, map) {
        assert(run->text == text_line(text, run->flat_line));
        for (const struct inclusion *in = run->inclusion; in->outer; in = in->outer)
            assert(in->at.file);
    }
    kiln_arena_release(&arena);
    return 0;
}
