#include "cache/markers.h"

#include <stdio.h>

#define OPENING "#line "
#define CLOSING "\" /* kiln */\n"

/* The length of `#line NUMBER`. */
static size_t number_end(const char *marker)
{
    return strlen(OPENING) + strspn(marker + strlen(OPENING), "0123456789");
}

bool kiln_is_marker(const char *line)
{
    if (strncmp(line, OPENING, strlen(OPENING)))
        return false;
    const char *name = line + number_end(line);
    if (name == line + strlen(OPENING) || strncmp(name, " \"", 2))
        return false;
    return !strncmp(name + 2 + strcspn(name + 2, "\"\n"), CLOSING, strlen(CLOSING));
}

void kiln_marked_add_marker(struct kiln_marked_text *out, unsigned long number, const char *name)
{
    kiln_buffer_add64(&out->markers, out->text.size);
    kiln_buffer_format(&out->text, OPENING "%lu \"%s" CLOSING, number, name);
}

void kiln_marked_add_line(struct kiln_marked_text *out, const struct kiln_line *line)
{
    if (line->directive && kiln_is_marker(line->start))
        kiln_buffer_add64(&out->markers, out->text.size);
    kiln_buffer_add(&out->text, line->start, (size_t)(line->end - line->start));
}

const char *kiln_escape_literal(const char *text, struct kiln_arena *arena)
{
    char *escaped = kiln_arena_array(arena, strlen(text) + 1, 4);
    for (char *out = escaped; out && *text; text++) {
        if ((unsigned char)*text < ' ' || strchr("\"\\?", *text))
            out += snprintf(out, 5, "\\%03o", (unsigned)*text);
        else
            *out++ = *text;
    }
    return escaped;
}

/* Keys the text with its markers dropped, or cut to their line numbers. */
static bool key_without_names(struct kiln_key *out, const struct kiln_marked_text *source,
                              bool numbers)
{
    const char *text = kiln_buffer_text(&source->text), *at = text;
    struct kiln_buffer kept = {0};
    for (size_t i = 0; i < source->markers.size; i += 8) {
        const char *marker = text + kiln_load64(source->markers.data + i);
        kiln_buffer_add(&kept, at, (size_t)(marker - at));
        /* An opening `#line 1` changes no number, and text with no file name lacks it. */
        if (numbers && (marker > text || strncmp(marker, OPENING "1 ", strlen(OPENING) + 2))) {
            kiln_buffer_add(&kept, marker, number_end(marker));
            kiln_buffer_add_text(&kept, "\n");
        }
        at = strchr(marker, '\n') + 1;
    }
    kiln_buffer_add_text(&kept, at);
    *out = kiln_key_of_bytes(kiln_buffer_bytes(&kept));
    const bool failed = kept.failed;
    kiln_buffer_release(&kept);
    return !failed;
}

bool kiln_marked_keys(struct kiln_source_keys *out, const struct kiln_marked_text *source,
                      enum kiln_positions needed)
{
    if (source->text.failed || source->markers.failed)
        return false;
    out->at[KILN_POSITIONS_FILES] = kiln_key_of_bytes(kiln_buffer_bytes(&source->text));
    for (int level = KILN_POSITIONS_LINES; level >= KILN_POSITIONS_NONE; level--) {
        if (level < (int)needed || !source->markers.size)
            out->at[level] = out->at[level + 1];
        else if (!key_without_names(&out->at[level], source, level == KILN_POSITIONS_LINES))
            return false;
    }
    return true;
}

void kiln_marked_release(struct kiln_marked_text *source)
{
    kiln_buffer_release(&source->text);
    kiln_buffer_release(&source->markers);
}
