#include "compiler/library/pieces.h"

#include "cache/bundle/sharing.h"
#include "cache/fail.h"
#include "cache/file.h"
#include "cache/limits.h"
#include "cache/output.h"
#include "compiler/folder.h"

/* A piece may end inside an #if, so no compiler must take the file as it stands. */
#define HEADING "#error \"this source is in pieces, which only Kiln's commands put together\""
#define REFERENCE "#kiln_piece "
#define FOLDER "pieces/"

enum {
    SMALLEST_SOURCE = 512 << 10,
    SMALLEST_PIECE = 4 << 10 /* a file takes a block anyway */
};

bool pieces_suit(const char *text)
{
    return strlen(text) >= SMALLEST_SOURCE && !strstr(text, REFERENCE);
}

/* Sets `*usable` unless the file is there and has been edited. */
static kiln_status save_piece(bool *usable, const char *path, struct kiln_bytes piece,
                              kiln_error **error)
{
    struct kiln_arena arena = {0};
    struct kiln_bytes saved;
    const kiln_status found =
        kiln_file_read_up_to(&saved, path, KILN_MAX_FLATTENED_BYTES, &arena, NULL);
    *usable = found == KILN_ERROR_NOT_FOUND || (found == KILN_OK && saved.size == piece.size &&
                                                !memcmp(saved.data, piece.data, piece.size));
    kiln_arena_release(&arena);
    if (found != KILN_ERROR_NOT_FOUND)
        return KILN_OK;
    const kiln_status status = folder_make_parents(path, error);
    return status == KILN_OK ? kiln_output_save(path, piece, error) : status;
}

kiln_status pieces_save(struct kiln_bytes *text, const char *folder, struct kiln_arena *arena,
                        kiln_error **error)
{
    struct kiln_buffer own = {0};
    kiln_buffer_add_text(&own, HEADING "\n");
    kiln_status status = KILN_OK;
    struct kiln_bytes piece;
    for (const char *at = (const char *)text->data;
         !status && (piece = kiln_shared_piece_at(at)).size; at += piece.size) {
        const char *name =
            FORMAT(arena, FOLDER "%s.h", kiln_key_to_text(kiln_key_of_bytes(piece)).text);
        bool apart = false;
        if (piece.size >= SMALLEST_PIECE)
            status = save_piece(&apart, FORMAT(arena, "%s/%s", folder, name), piece, error);
        if (apart)
            kiln_buffer_format(&own, REFERENCE "%s\n", name);
        else
            kiln_buffer_add(&own, piece.data, piece.size);
    }
    *text = keep_buffer(&own, arena);
    return status;
}

static kiln_status add_piece(struct kiln_buffer *whole, const char *path, kiln_error **error)
{
    struct kiln_arena arena = {0};
    struct kiln_bytes piece;
    const kiln_status status =
        kiln_file_read_up_to(&piece, path, KILN_MAX_FLATTENED_BYTES, &arena, error);
    if (status == KILN_OK) {
        kiln_buffer_add(whole, piece.data, piece.size);
        if (piece.size && piece.data[piece.size - 1] != '\n')
            kiln_buffer_add_text(whole, "\n");
    }
    kiln_arena_release(&arena);
    return status;
}

static const char *next_line(const char *line, const char *end)
{
    const char *newline = memchr(line, '\n', (size_t)(end - line));
    return newline ? newline + 1 : end;
}

kiln_status pieces_join(struct kiln_bytes *text, struct library *library, const char *base,
                        struct kiln_arena *arena, kiln_error **error)
{
    const char *start = (const char *)text->data, *end = start + text->size;
    const char *line = next_line(start, end);
    if (!memmem(start, (size_t)(line - start), HEADING, strlen(HEADING)))
        return KILN_OK;
    struct kiln_buffer whole = {0};
    kiln_status status = KILN_OK;
    /* The flattener refuses a text that has passed its limit. */
    while (status == KILN_OK && line < end && whole.size <= KILN_MAX_FLATTENED_BYTES) {
        const char *next = next_line(line, end);
        if (strncmp(line, REFERENCE, strlen(REFERENCE))) {
            kiln_buffer_add(&whole, line, (size_t)(next - line));
        } else {
            const char *name = line + strlen(REFERENCE);
            const char *path =
                FORMAT(&library->arena, "%s%.*s", base, (int)strcspn(name, " \r\n"), name);
            PUSH(&library->arena, library->inputs, path);
            status = add_piece(&whole, path, error);
        }
        line = next;
    }
    *text = keep_buffer(&whole, arena);
    return status;
}
