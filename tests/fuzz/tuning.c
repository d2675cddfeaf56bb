/* Any text as a tuning file: it is refused at a line, or prints as text that reads back the same.
 */
#include "runtime/tune/tunings.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct kiln_tunings first = {0}, second = {0};
    struct kiln_buffer printed = {0}, again = {0};
    kiln_error *error = NULL;
    if (kiln_tunings_parse(&first, data, size, "file", &error) == KILN_OK) {
        kiln_tunings_print(&printed, &first);
        assert(kiln_tunings_parse(&second, printed.data, printed.size, "file", NULL) == KILN_OK);
        kiln_tunings_print(&again, &second);
        assert(second.count == first.count &&
               !strcmp(kiln_buffer_text(&again), kiln_buffer_text(&printed)));
    } else {
        assert(!strncmp(kiln_error_message(error), "file", 4));
    }
    kiln_error_free(error);
    kiln_buffer_release(&printed);
    kiln_buffer_release(&again);
    kiln_tunings_release(&first);
    kiln_tunings_release(&second);
    return 0;
}
