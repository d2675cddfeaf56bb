/* The form of Kiln's own line in a flattened text: `#line NUMBER "NAME"`, and a comment. */
#ifndef KILN_CACHE_UNIT_MARKER_H
#define KILN_CACHE_UNIT_MARKER_H

#include <stdbool.h>
#include <stddef.h>

#define KILN_MARKER_COMMENT "/* kiln */"
#define KILN_MARKER_OPENING "#line "
#define KILN_MARKER_CLOSING "\" " KILN_MARKER_COMMENT "\n"

bool kiln_is_marker(const char *line);

/* The length of a marker's `#line NUMBER`. */
size_t kiln_marker_number_end(const char *marker);

#endif
