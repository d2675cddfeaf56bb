#include "cache/source/markers.h"

#include <stdio.h>

static void add_piece(struct kiln_marked_text *out, struct kiln_piece piece)
{
    struct kiln_piece *last = out->pieces.count ? &out->pieces.items[out->pieces.count - 1] : NULL;
    out->size += piece.size;
    if (last && !last->marker && !piece.marker && last->text + last->size == piece.text) {
        last->size += piece.size;
        return;
    }
    struct kiln_piece *pieces =
        kiln_arena_grow(out->arena, out->pieces.items, out->pieces.count, sizeof piece);
    out->failed |= !pieces;
    if (pieces) {
        out->pieces.items = pieces;
        pieces[out->pieces.count++] = piece;
    }
}

void kiln_marked_add_text(struct kiln_marked_text *out, const char *text)
{
    out->failed |= !text;
    if (text)
        add_piece(out, (struct kiln_piece){text, strlen(text), kiln_is_marker(text)});
    if (text && kiln_is_marker(text))
        out->after_marker = true;
    else
        out->call_may_open = false;
}

void kiln_marked_add_marker(struct kiln_marked_text *out, unsigned long number, const char *name)
{
    kiln_marked_add_text(out, kiln_arena_format(out->arena,
                                                KILN_MARKER_OPENING "%lu \"%s" KILN_MARKER_CLOSING,
                                                number, name));
}

void kiln_marked_add_line(struct kiln_marked_text *out, const struct kiln_line *line)
{
    const bool marker = line->directive && kiln_is_marker(line->start);
    add_piece(out, (struct kiln_piece){line->start, (size_t)(line->end - line->start), marker});
    out->after_marker |= marker;
    if (marker || !line->first)
        return;
    out->splits_call |= out->call_may_open && out->after_marker && line->first == '(';
    out->call_may_open =
        !line->directive && (line->last == ')' || kiln_identifier_length((char[]){line->last, 0}));
    out->after_marker = false;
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

const char *kiln_marked_join(const struct kiln_marked_text *source, struct kiln_arena *arena)
{
    char *text = source->failed ? NULL : kiln_arena_array(arena, source->size + 1, 1), *end = text;
    for (size_t i = 0; text && i < source->pieces.count; i++)
        end = mempcpy(end, source->pieces.items[i].text, source->pieces.items[i].size);
    return text;
}

/* Keys the text with its markers dropped, cut to their line numbers, or whole. */
static bool key_at(struct kiln_key *out, const struct kiln_marked_text *source,
                   enum kiln_positions level)
{
    struct kiln_key_stream *stream = kiln_key_stream_open();
    if (!stream)
        return false;
    KILN_EACH (const struct kiln_piece, piece, source->pieces) {
        if (!piece->marker || level == KILN_POSITIONS_FILES) {
            kiln_key_stream_add(stream, piece->text, piece->size);
            continue;
        }
        /* An opening `#line 1` changes no number, and text with no file name lacks it. */
        const bool opening =
            piece == source->pieces.items &&
            !strncmp(piece->text, KILN_MARKER_OPENING "1 ", strlen(KILN_MARKER_OPENING) + 2);
        if (level == KILN_POSITIONS_LINES && !opening) {
            kiln_key_stream_add(stream, piece->text, kiln_marker_number_end(piece->text));
            kiln_key_stream_add(stream, "\n", 1);
        }
    }
    *out = kiln_key_stream_close(stream);
    return true;
}

bool kiln_marked_keys(struct kiln_source_keys *out, const struct kiln_marked_text *source,
                      enum kiln_positions needed)
{
    if (source->splits_call && needed == KILN_POSITIONS_NONE)
        needed = KILN_POSITIONS_LINES;
    bool has_markers = false;
    KILN_EACH (const struct kiln_piece, piece, source->pieces)
        has_markers |= piece->marker;
    for (int level = KILN_POSITIONS_FILES; level >= KILN_POSITIONS_NONE; level--) {
        if (level < KILN_POSITIONS_FILES && (level < (int)needed || !has_markers))
            out->at[level] = out->at[level + 1];
        else if (!key_at(&out->at[level], source, (enum kiln_positions)level))
            return false;
    }
    return true;
}
