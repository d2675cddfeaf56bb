/*
 * A large recorded source is mostly headers that the next one repeats. On the disk its long pieces
 * are files in pieces/, named after their contents, and its own file only points to them.
 */
#ifndef KILN_COMPILER_LIBRARY_PIECES_H
#define KILN_COMPILER_LIBRARY_PIECES_H

#include "compiler/library/library.h"

/* Whether a flattened source is one to keep in pieces. */
bool pieces_suit(const char *text);

/* Writes the pieces that `folder` lacks, and replaces `*text` with what its own file should hold.
 */
kiln_status pieces_save(struct kiln_bytes *text, const char *folder, struct kiln_arena *arena,
                        kiln_error **error);

/* The reverse, which leaves any other text as it is. The pieces join the library's inputs. */
kiln_status pieces_join(struct kiln_bytes *text, struct library *library, const char *base,
                        struct kiln_arena *arena, kiln_error **error);

#endif
