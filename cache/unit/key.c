#include "cache/unit/key.h"

#include <xxhash.h>

static const char hex_digits[] = "0123456789abcdef";

static struct kiln_key key_of_hash(XXH128_hash_t hash)
{
    XXH128_canonical_t canonical;
    XXH128_canonicalFromHash(&canonical, hash);
    struct kiln_key key;
    memcpy(key.bytes, canonical.digest, sizeof key.bytes);
    return key;
}

struct kiln_key kiln_key_of_bytes(struct kiln_bytes bytes)
{
    return key_of_hash(XXH3_128bits(bytes.data, bytes.size));
}

struct kiln_key_stream *kiln_key_stream_open(void)
{
    XXH3_state_t *state = XXH3_createState();
    if (state)
        XXH3_128bits_reset(state);
    return (struct kiln_key_stream *)state;
}

void kiln_key_stream_add(struct kiln_key_stream *stream, const char *bytes, size_t size)
{
    XXH3_128bits_update((XXH3_state_t *)stream, bytes, size);
}

struct kiln_key kiln_key_stream_close(struct kiln_key_stream *stream)
{
    const struct kiln_key key = key_of_hash(XXH3_128bits_digest((XXH3_state_t *)stream));
    XXH3_freeState((XXH3_state_t *)stream);
    return key;
}

struct kiln_key kiln_key_of_text(const char *text)
{
    return kiln_key_of_bytes(kiln_text_bytes(text));
}

/* The key of two fields as a record stores them, under the tags `kind` and 2: 42 bytes in all. */
struct kiln_key kiln_key_of_pair(enum kiln_key_kind kind, struct kiln_key first,
                                 struct kiln_key second)
{
    enum {
        FIELD = 1 + 4 + sizeof first.bytes
    };
    uint8_t fields[2 * FIELD] = {[0] = (uint8_t)kind, [1] = 16, [FIELD] = 2, [FIELD + 1] = 16};
    memcpy(fields + 5, first.bytes, sizeof first.bytes);
    memcpy(fields + FIELD + 5, second.bytes, sizeof second.bytes);
    return kiln_key_of_bytes((struct kiln_bytes){fields, sizeof fields});
}

struct kiln_key_text kiln_key_to_text(struct kiln_key key)
{
    struct kiln_key_text out = {{0}};
    for (size_t i = 0; i < sizeof key.bytes; i++) {
        out.text[2 * i] = hex_digits[key.bytes[i] >> 4];
        out.text[2 * i + 1] = hex_digits[key.bytes[i] & 15];
    }
    return out;
}

bool kiln_key_from_text(struct kiln_key *out, const char *text)
{
    if (strspn(text, hex_digits) != 2 * sizeof out->bytes)
        return false;
    for (size_t i = 0; i < sizeof out->bytes; i++)
        out->bytes[i] = (uint8_t)((strchr(hex_digits, text[2 * i]) - hex_digits) << 4 |
                                  (strchr(hex_digits, text[2 * i + 1]) - hex_digits));
    return true;
}
