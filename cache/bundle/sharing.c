#include "cache/bundle/sharing.h"

#include "cache/fail.h"
#include "cache/map.h"
#include "cache/source/markers.h"

struct census {
    struct kiln_arena arena;
    struct kiln_map sources; /* each distinct one */
    struct kiln_map uses;    /* how often each piece occurs in them */
    size_t saving;
};

static const char *line_end(const char *line)
{
    const char *newline = strchrnul(line, '\n');
    return newline + (*newline != 0);
}

/*
 * The lines in which a file and its flattened copies differ. A wrong guess, as inside a comment,
 * only moves a cut.
 */
static bool is_seam(const char *line)
{
    const char *hash = line + strspn(line, " \t");
    if (*hash != '#')
        return false;
    const char *directive = hash + 1 + strspn(hash + 1, " \t");
    return kiln_is_marker(line) || !strncmp(directive, "include", strlen("include")) ||
           !strncmp(directive, "pragma once", strlen("pragma once"));
}

struct kiln_bytes kiln_shared_piece_at(const char *start)
{
    const char *end = line_end(start);
    if (!is_seam(start))
        while (*end && !is_seam(end))
            end = line_end(end);
    return (struct kiln_bytes){(const uint8_t *)start, (size_t)(end - start)};
}

static bool count_piece(struct census *census, struct kiln_bytes piece)
{
    const struct kiln_key key = kiln_key_of_bytes(piece);
    size_t *uses = kiln_map_get(&census->uses, key);
    if (uses)
        census->saving += piece.size;
    else if (!(uses = kiln_arena_array(&census->arena, 1, sizeof *uses)))
        return false;
    ++*uses;
    return kiln_map_put(&census->uses, key, uses);
}

static bool count_source(struct census *census, const char *source)
{
    const struct kiln_key key = kiln_key_of_text(source);
    if (kiln_map_get(&census->sources, key))
        return true;
    for (struct kiln_bytes piece; (piece = kiln_shared_piece_at(source)).size; source += piece.size)
        if (piece.size >= KILN_SMALLEST_PIECE && !count_piece(census, piece))
            return false;
    return kiln_map_put(&census->sources, key, census);
}

static bool is_shared(const struct census *census, struct kiln_key piece)
{
    const size_t *uses = kiln_map_get(&census->uses, piece);
    return uses && *uses > 1;
}

static kiln_status add_outline(struct kiln_writer *writer, const struct census *census,
                               const char *source, kiln_error **error)
{
    struct kiln_buffer outline = {0};
    kiln_status status = KILN_OK;
    bool shares = false;
    struct kiln_bytes piece;
    for (const char *at = source; !status && (piece = kiln_shared_piece_at(at)).size;
         at += piece.size) {
        const struct kiln_key key = kiln_key_of_bytes(piece);
        if (!is_shared(census, key) || (at == source && !at[piece.size])) {
            kiln_buffer_add(&outline, piece.data, piece.size);
            continue;
        }
        shares = true;
        kiln_buffer_add(&outline, "", 1);
        kiln_buffer_add(&outline, key.bytes, sizeof key.bytes);
        status = kiln_writer_add(writer, KILN_SOURCES, key, piece, error);
    }
    if (status == KILN_OK && outline.failed)
        status = KILN_FAIL_MEMORY(error);
    if (status == KILN_OK)
        status = kiln_writer_add(writer, shares ? KILN_OUTLINES : KILN_SOURCES,
                                 kiln_key_of_text(source), kiln_buffer_bytes(&outline), error);
    kiln_buffer_release(&outline);
    return status;
}

kiln_status kiln_writer_add_sources(struct kiln_writer *writer, struct kiln_texts sources,
                                    size_t least_saving, kiln_error **error)
{
    struct census census = {.saving = 0};
    kiln_status status = KILN_OK;
    for (size_t i = 0; status == KILN_OK && i < sources.count; i++)
        if (!count_source(&census, sources.items[i]))
            status = KILN_FAIL_MEMORY(error);
    for (size_t i = 0; status == KILN_OK && i < sources.count; i++)
        status = census.saving < least_saving || !*sources.items[i]
                     ? kiln_writer_add_source(writer, sources.items[i], error)
                     : add_outline(writer, &census, sources.items[i], error);
    kiln_map_release(&census.sources);
    kiln_map_release(&census.uses);
    kiln_arena_release(&census.arena);
    return status;
}
