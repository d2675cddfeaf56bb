#include "cache/unit/marker.h"

#include <string.h>

size_t kiln_marker_number_end(const char *marker)
{
    return strlen(KILN_MARKER_OPENING) + strspn(marker + strlen(KILN_MARKER_OPENING), "0123456789");
}

bool kiln_is_marker(const char *line)
{
    if (strncmp(line, KILN_MARKER_OPENING, strlen(KILN_MARKER_OPENING)))
        return false;
    const char *name = line + kiln_marker_number_end(line);
    if (name == line + strlen(KILN_MARKER_OPENING) || strncmp(name, " \"", 2))
        return false;
    return !strncmp(name + 2 + strcspn(name + 2, "\"\n"), KILN_MARKER_CLOSING,
                    strlen(KILN_MARKER_CLOSING));
}
