/* A driver that ignores #line counts the lines of the flattened source in its logs. */
#include "cache/source/markers.h"
#include "compiler/drivers/driver.h"

#include <stdlib.h>

static void add_position(struct kiln_buffer *out, const char *name, const char *source,
                         unsigned long wanted)
{
    size_t length = strlen(name);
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

const char *driver_relocate_log(const struct kiln_traits *driver, const char *log,
                                const char *source, struct kiln_arena *arena)
{
    const char *prefix = driver->source_name ? FORMAT(arena, "%s:", driver->source_name) : NULL;
    struct kiln_buffer out = {0};
    for (const char *found; prefix && (found = strstr(log, prefix));) {
        char *rest;
        kiln_buffer_add(&out, log, (size_t)(found - log));
        add_position(&out, driver->source_name, source, strtoul(found + strlen(prefix), &rest, 10));
        log = rest;
    }
    kiln_buffer_add_text(&out, log);
    return (const char *)keep_buffer(&out, arena).data;
}
