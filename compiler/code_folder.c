#include "compiler/code_folder.h"

#include "cache/text.h"
#include "compiler/folder.h"
#include "compiler/memory.h"
#include "runtime/core/drivers/traits.h"
#include "runtime/host/private_folder.h"

#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

static bool is_noexec(const char *folder)
{
    struct statvfs info;
    return !statvfs(folder, &info) && info.f_flag & ST_NOEXEC;
}

/* Code is loaded from there, so nobody else may be able to put their folder in the place of ours.
 */
static bool will_do(const char *folder)
{
    return folder && kiln_folder_can_hold_private(folder) && !access(folder, W_OK | X_OK) &&
           !is_noexec(folder);
}

const char *code_folder_choose_public(const char *wanted)
{
    const char *const places[] = {"/var/tmp", "/tmp", "/dev/shm", secure_getenv("TMPDIR")};
    for (size_t i = 0; is_noexec(wanted) && i < KILN_COUNT(places); i++)
        if (will_do(places[i]))
            return places[i];
    return wanted;
}

const char *code_folder_choose(const char *wanted, struct kiln_arena *arena)
{
    if (!wanted)
        wanted = folder_for_temporaries();
    if (!is_noexec(wanted))
        return wanted;
    struct kiln_texts places = {0};
    PUSH(arena, places, folder_for_temporaries());
    for (size_t i = 0; i < KILN_DRIVER_COUNT; i++)
        KILN_EACH_TEXT (name, kiln_traits[i].cache_variables)
            PUSH(arena, places, secure_getenv(name));
    const char *home = secure_getenv("HOME");
    PUSH(arena, places, home && *home ? FORMAT(arena, "%s/.cache", home) : NULL);
    PUSH(arena, places, home);
    PUSH(arena, places, secure_getenv("XDG_RUNTIME_DIR"));
    KILN_EACH (const char *, place, places)
        if (will_do(*place))
            return *place;
    return code_folder_choose_public(wanted);
}

const char *code_folder_hint(const char *folder, struct kiln_arena *arena)
{
    if (!is_noexec(folder))
        return "";
    return FORMAT(arena,
                  "; its cache was in %s, which is mounted noexec: set TMPDIR to a folder that "
                  "is not",
                  folder);
}
