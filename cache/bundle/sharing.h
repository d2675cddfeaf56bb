/*
 * Stores the text that sources have in common, which is mostly their headers, once. A source is
 * then an outline: its text, with a NUL and a key in place of each shared piece. kiln_bundle_get()
 * puts it together again.
 */
#ifndef KILN_CACHE_BUNDLE_SHARING_H
#define KILN_CACHE_BUNDLE_SHARING_H

#include "cache/bundle/writer.h"

enum {
    /* Text, before compression. Less is not worth a bundle that older runtimes refuse. */
    KILN_SAVING_WORTH_SHARING = 1 << 20
};

/* One #include or marker, or all the lines up to the next. Empty at the end of the text. */
struct kiln_bytes kiln_shared_piece_at(const char *start);

/* Adds all of a bundle's sources. They stay whole if sharing saves less than `least_saving`. */
kiln_status kiln_writer_add_sources(struct kiln_writer *writer, struct kiln_texts sources,
                                    size_t least_saving, kiln_error **error);

#endif
