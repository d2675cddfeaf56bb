/* The command's allocations. Unlike the libraries, it ends when memory runs out. */
#ifndef KILN_COMPILER_MEMORY_H
#define KILN_COMPILER_MEMORY_H

#include "cache/arena.h"
#include "cache/map.h"

_Noreturn void out_of_memory(void);

static inline void *must(void *allocation)
{
    if (!allocation)
        out_of_memory();
    return allocation;
}

static inline void must_succeed(bool allocated)
{
    if (!allocated)
        out_of_memory();
}

#define NEW(arena, type, count) ((type *)must(kiln_arena_array(arena, count, sizeof(type))))
#define FORMAT(arena, ...) ((char *)must(kiln_arena_format(arena, __VA_ARGS__)))

/* Appends to a list that only PUSH has grown. The value must not refer to the list. */
#define PUSH(arena, list, ...)                                                           \
    ((list).items =                                                                      \
         must(kiln_arena_grow(arena, (list).items, (list).count, sizeof *(list).items)), \
     (list).items[(list).count] = (__VA_ARGS__), (void)(list).count++)

/* Moves a buffer's contents into the arena, with a NUL after them. */
struct kiln_bytes keep_buffer(struct kiln_buffer *buffer, struct kiln_arena *arena);

/* Uses a map as a set. Returns whether the key is new to it. */
bool set_add(struct kiln_map *set, struct kiln_key key);

/* These two search the list, so they suit only short ones. */
bool texts_contain(const struct kiln_texts *texts, const char *text);

/* Pushes a copy, unless the list has that text. */
void texts_add(struct kiln_texts *texts, const char *text, struct kiln_arena *arena);

const char *texts_join(const struct kiln_texts *texts, const char *separator,
                       struct kiln_arena *arena);

#endif
