/* Keys: XXH3-128 over tagged, length-prefixed fields. key.c says how a pair is hashed. */
#ifndef KILN_CACHE_UNIT_KEY_H
#define KILN_CACHE_UNIT_KEY_H

#include "cache/buffer.h"

/* The hash in its canonical, big-endian form, so that memcmp() orders keys as numbers. */
struct kiln_key {
    uint8_t bytes[16];
};

struct kiln_key_text {
    char text[33];
};

/* The key of plain bytes, such as a name or a file's contents. */
struct kiln_key kiln_key_of_bytes(struct kiln_bytes bytes);
struct kiln_key kiln_key_of_text(const char *text);

/* The same for bytes that come in parts. Opening gives NULL when memory runs out. */
struct kiln_key_stream *kiln_key_stream_open(void);
void kiln_key_stream_add(struct kiln_key_stream *stream, const char *bytes, size_t size);
struct kiln_key kiln_key_stream_close(struct kiln_key_stream *stream);

/* What a key of two keys stands for. The value is the tag of its first field. */
enum kiln_key_kind {
    KILN_KEY_VARIANT = 'V',  /* source key, key of the options' normal form */
    KILN_KEY_OBJECT = 'O',   /* the same, for what is compiled and not linked */
    KILN_KEY_MODULE = 'M',   /* a module's key so far, one of its constants */
    KILN_KEY_LINK = 'K',     /* the key of a link's inputs so far, one more variant key */
    KILN_KEY_ENTRY = 'E',    /* variant key, target key */
    KILN_KEY_DECLARED = 'D', /* key of the program's name, variant key */
    KILN_KEY_CHOICE = 'C',   /* the key so far, key of one macro's definition */
    KILN_KEY_DRIVER = 'R',   /* the key of a driver's files so far, one more file's */
    KILN_KEY_MARK = 'T',     /* what a driver is tried on, target key */
    KILN_KEY_LOCAL = 'L'     /* for keys that are never stored */
};

struct kiln_key kiln_key_of_pair(enum kiln_key_kind kind, struct kiln_key first,
                                 struct kiln_key second);

struct kiln_key_text kiln_key_to_text(struct kiln_key key);

/* Accepts exactly 32 lower-case hex digits at the start of `text`. */
bool kiln_key_from_text(struct kiln_key *out, const char *text);

static inline int kiln_key_compare(const struct kiln_key *a, const struct kiln_key *b)
{
    return memcmp(a->bytes, b->bytes, sizeof a->bytes);
}

static inline bool kiln_key_equal(struct kiln_key a, struct kiln_key b)
{
    return kiln_key_compare(&a, &b) == 0;
}

#endif
