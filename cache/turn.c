#include "cache/turn.h"

#include "cache/file.h"
#include "cache/system.h"

#include <errno.h>

enum {
    LONGEST_PAUSE = 16 /* milliseconds */
};

/* Returns 0 if the folder has no live turn but `own`, and else the value for errno. */
static int find_rival(const char *folder, const char *own)
{
    struct kiln_listing *listing = kiln_system_listing_open(folder);
    if (!listing)
        return errno;
    struct kiln_arena arena = {0};
    int result = 0;
    for (const char *name; !result && (name = kiln_system_listing_next(listing));) {
        if (kiln_temporary_kind_of(name) != KILN_TEMPORARY_TURN || !strcmp(name, own))
            continue;
        const char *path = kiln_arena_format(&arena, "%s/%s", folder, name);
        result = !path ? ENOMEM : kiln_temporary_reclaim(path) ? 0 : EWOULDBLOCK;
    }
    kiln_arena_release(&arena);
    kiln_system_listing_close(listing);
    return result;
}

bool kiln_turn_take(struct kiln_temporary *out, const char *folder, unsigned milliseconds)
{
    for (unsigned waited = 0; kiln_temporary_make(out, KILN_TEMPORARY_TURN, folder, 0666);) {
        const int cause = find_rival(folder, kiln_base_name(out->path));
        if (!cause)
            return true;
        kiln_temporary_remove(out);
        errno = cause;
        if (cause != EWOULDBLOCK || waited >= milliseconds)
            break;
        /* Uneven, so that two who gave way to each other do not meet again. */
        const unsigned pause = 1 + (unsigned)kiln_system_now().tv_nsec / 1000 % LONGEST_PAUSE;
        kiln_system_pause(pause);
        waited += pause;
    }
    return false;
}

bool kiln_turn_is_taken(const char *folder)
{
    return find_rival(folder, "") == EWOULDBLOCK;
}
