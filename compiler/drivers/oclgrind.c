/* Oclgrind ignores #line, so its logs count the lines of the flattened source. */
#include "cache/markers.h"
#include "compiler/drivers/driver.h"

#include <stdlib.h>

#define ITS_FILE "input.cl:"

static void add_position(struct kiln_buffer *out, const char *source, unsigned long wanted)
{
    const char *name = ITS_FILE;
    size_t length = strlen(ITS_FILE) - 1;
    unsigned long line = 1;
    for (const char *end; wanted-- > 1 && (end = strchr(source, '\n')); source = end + 1) {
        line++;
        if (!kiln_is_marker(source))
            continue;
        line = strtoul(source + strlen("#line "), NULL, 10);
        name = source + strcspn(source, "\"") + 1;
        const char *closing = memrchr(name, '"', (size_t)(end - name));
        length = closing ? (size_t)(closing - name) : 0;
    }
    kiln_buffer_format(out, "%.*s:%lu", (int)length, name, line);
}

static const char *relocate_log(const char *log, const char *source, struct kiln_arena *arena)
{
    struct kiln_buffer out = {0};
    for (const char *found; (found = strstr(log, ITS_FILE));) {
        char *rest;
        kiln_buffer_add(&out, log, (size_t)(found - log));
        add_position(&out, source, strtoul(found + strlen(ITS_FILE), &rest, 10));
        log = rest;
    }
    kiln_buffer_add_text(&out, log);
    return (const char *)keep_buffer(&out, arena).data;
}

const struct driver driver_oclgrind = {.platform = "Oclgrind", .relocate_log = relocate_log};
