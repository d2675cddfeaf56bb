#include "compiler/record/naming.h"

#include <ctype.h>
#include <sys/stat.h>

enum {
    MOST_NAMED = 3,   /* kernels in one name */
    LONGEST_STEM = 64 /* characters that they may take */
};

static struct kiln_key name_key(const char *name, struct kiln_arena *arena)
{
    char *lower = FORMAT(arena, "%s", name);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return kiln_key_of_text(lower);
}

void naming_take(struct naming *naming, const char *name)
{
    set_add(&naming->taken, name_key(name, &naming->arena));
}

static bool is_taken(struct naming *naming, const char *name)
{
    struct stat info;
    return kiln_map_get(&naming->taken, name_key(name, &naming->arena)) ||
           !lstat(FORMAT(&naming->arena, "%s/%s", naming->folder, name), &info);
}

static const char *stem_of(struct kiln_texts kernels, struct kiln_arena *arena)
{
    if (kernels.count > MOST_NAMED)
        kernels.count = MOST_NAMED;
    while (kernels.count > 1 && strlen(texts_join(&kernels, "-", arena)) > LONGEST_STEM)
        kernels.count--;
    char *stem = FORMAT(arena, "%.*s", LONGEST_STEM,
                        kernels.count ? texts_join(&kernels, "-", arena) : "program");
    for (char *at = stem; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '-')
            *at = '_';
    return stem;
}

/* STEM.cl, STEM.2.cl and so on. Each search goes on where the last one ended. */
const char *naming_new(struct naming *naming, struct kiln_texts *kernels, const char *suffix)
{
    struct kiln_arena *arena = &naming->arena;
    kiln_texts_sort(kernels);
    const char *stem = stem_of(*kernels, arena), *name = FORMAT(arena, "%s%s", stem, suffix);
    const struct kiln_key key = name_key(name, arena);
    unsigned *copy = kiln_map_get(&naming->copies, key);
    if (!copy) {
        copy = NEW(arena, unsigned, 1);
        must_succeed(kiln_map_put(&naming->copies, key, copy));
    }
    do {
        if (++*copy > 1)
            name = FORMAT(arena, "%s.%u%s", stem, *copy, suffix);
    } while (is_taken(naming, name));
    naming_take(naming, name);
    return name;
}

void naming_release(struct naming *naming)
{
    kiln_map_release(&naming->taken);
    kiln_map_release(&naming->copies);
    kiln_arena_release(&naming->arena);
}
