/* What the fake driver makes of a source, and its binaries. */
#ifndef KILN_TESTS_FAKE_IMAGE_H
#define KILN_TESTS_FAKE_IMAGE_H

#include "cache/bundle/records.h"

struct fake_image {
    const char *device;
    const char *version;
    const char *options;
    struct kiln_key source;
    struct kiln_kernels kernels;
    struct kiln_texts answers; /* for each kernel a number, or "" */
    bool incomplete;
    bool cubin;                /* it was loaded from one */
    struct kiln_bytes padding; /* in a binary only */
};

/* Fills in the source, kernels and answers, given the options. Returns NULL, or an error log. */
const char *fake_compile(struct fake_image *image, const char *source, struct kiln_arena *arena);

void fake_image_encode(struct kiln_buffer *out, const struct fake_image *image, size_t padding);

/* Returns false if the binary is damaged. */
bool fake_image_decode(struct fake_image *out, struct kiln_bytes binary, struct kiln_arena *arena);

#endif
