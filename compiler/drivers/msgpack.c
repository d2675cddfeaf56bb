#include "compiler/drivers/msgpack.h"

#include "compiler/memory.h"

enum {
    MOST_DEPTH = 32
};

enum kind {
    KIND_INVALID, /* also extensions, which no code object has */
    KIND_NUMBER,
    KIND_STRING,
    KIND_ARRAY,
    KIND_MAP,
    KIND_BYTES,
    KIND_OTHER
};

/* A first byte from 0xc0 to 0xdf, and the width of the number that follows it. */
static const struct {
    enum kind kind;
    uint8_t width;
} forms[32] = {
    [0x00] = {KIND_OTHER, 0},  [0x02] = {KIND_OTHER, 0},  [0x03] = {KIND_OTHER, 0},
    [0x04] = {KIND_BYTES, 1},  [0x05] = {KIND_BYTES, 2},  [0x06] = {KIND_BYTES, 4},
    [0x0a] = {KIND_OTHER, 4},  [0x0b] = {KIND_OTHER, 8},  [0x0c] = {KIND_NUMBER, 1},
    [0x0d] = {KIND_NUMBER, 2}, [0x0e] = {KIND_NUMBER, 4}, [0x0f] = {KIND_NUMBER, 8},
    [0x10] = {KIND_OTHER, 1},  [0x11] = {KIND_OTHER, 2},  [0x12] = {KIND_OTHER, 4},
    [0x13] = {KIND_OTHER, 8},  [0x19] = {KIND_STRING, 1}, [0x1a] = {KIND_STRING, 2},
    [0x1b] = {KIND_STRING, 4}, [0x1c] = {KIND_ARRAY, 2},  [0x1d] = {KIND_ARRAY, 4},
    [0x1e] = {KIND_MAP, 2},    [0x1f] = {KIND_MAP, 4},
};

struct head {
    enum kind kind;
    uint64_t number; /* the value, or a count of bytes, items or pairs */
};

/* NULL if there are not that many. */
static const uint8_t *take(struct kiln_bytes *rest, uint64_t size)
{
    if (size > rest->size)
        return NULL;
    const uint8_t *taken = rest->data;
    *rest = (struct kiln_bytes){taken + size, rest->size - (size_t)size};
    return taken;
}

static struct head take_head(struct kiln_bytes *rest)
{
    const uint8_t *first = take(rest, 1);
    if (!first)
        return (struct head){KIND_INVALID, 0};
    if (*first < 0x80)
        return (struct head){KIND_NUMBER, *first};
    if (*first < 0xa0)
        return (struct head){*first < 0x90 ? KIND_MAP : KIND_ARRAY, *first & 0x0fU};
    if (*first < 0xc0)
        return (struct head){KIND_STRING, *first & 0x1fU};
    if (*first >= 0xe0)
        return (struct head){KIND_OTHER, 0};
    const uint8_t width = forms[*first & 0x1f].width, *bytes = take(rest, width);
    struct head head = {bytes ? forms[*first & 0x1f].kind : KIND_INVALID, 0};
    for (size_t i = 0; bytes && i < width; i++)
        head.number = head.number << 8 | bytes[i];
    return head;
}

static json_t *take_value(struct kiln_bytes *rest, unsigned depth);

static json_t *take_container(struct kiln_bytes *rest, struct head head, unsigned depth)
{
    const bool map = head.kind == KIND_MAP;
    json_t *container = must(map ? json_object() : json_array());
    bool whole = depth < MOST_DEPTH;
    for (uint64_t i = 0; whole && i < head.number; i++) {
        json_t *key = map ? take_value(rest, depth + 1) : NULL;
        json_t *value = !map || json_is_string(key) ? take_value(rest, depth + 1) : NULL;
        whole =
            value && !(map ? json_object_set_new_nocheck(container, json_string_value(key), value)
                           : json_array_append_new(container, value));
        json_decref(key);
    }
    if (whole)
        return container;
    json_decref(container);
    return NULL;
}

static json_t *take_value(struct kiln_bytes *rest, unsigned depth)
{
    const struct head head = take_head(rest);
    const uint8_t *bytes;
    switch (head.kind) {
    case KIND_NUMBER:
        return head.number > INT64_MAX ? json_null() : must(json_integer((json_int_t)head.number));
    case KIND_STRING:
        bytes = take(rest, head.number);
        return bytes ? must(json_stringn_nocheck((const char *)bytes, (size_t)head.number)) : NULL;
    case KIND_ARRAY:
    case KIND_MAP:
        return take_container(rest, head, depth);
    case KIND_BYTES:
        return take(rest, head.number) ? json_null() : NULL;
    case KIND_OTHER:
        return json_null();
    case KIND_INVALID:
        break;
    }
    return NULL;
}

json_t *msgpack_read(struct kiln_bytes bytes)
{
    return take_value(&bytes, 0);
}
