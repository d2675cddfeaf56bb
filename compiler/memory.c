#include "compiler/memory.h"

#include <stdio.h>
#include <stdlib.h>

void out_of_memory(void)
{
    fputs("kiln: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

struct kiln_bytes keep_buffer(struct kiln_buffer *buffer, struct kiln_arena *arena)
{
    must_succeed(!buffer->failed);
    const struct kiln_bytes kept = {
        must(kiln_arena_text(arena, kiln_buffer_text(buffer), buffer->size)), buffer->size};
    kiln_buffer_release(buffer);
    return kept;
}

bool set_add(struct kiln_map *set, struct kiln_key key)
{
    static char member;
    if (kiln_map_get(set, key))
        return false;
    must_succeed(kiln_map_put(set, key, &member));
    return true;
}

bool texts_contain(const struct kiln_texts *texts, const char *text)
{
    KILN_EACH (const char *, item, *texts)
        if (!strcmp(*item, text))
            return true;
    return false;
}

void texts_add(struct kiln_texts *texts, const char *text, struct kiln_arena *arena)
{
    if (!texts_contain(texts, text))
        PUSH(arena, *texts, FORMAT(arena, "%s", text));
}

const char *texts_join(const struct kiln_texts *texts, const char *separator,
                       struct kiln_arena *arena)
{
    struct kiln_buffer joined = {0};
    for (size_t i = 0; i < texts->count; i++)
        kiln_buffer_format(&joined, "%s%s", i ? separator : "", texts->items[i]);
    return (const char *)keep_buffer(&joined, arena).data;
}
