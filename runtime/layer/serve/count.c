#include "runtime/layer/serve/count.h"

#include "runtime/core/local/sandbox.h"
#include "runtime/core/settings.h"
#include "runtime/host/drivers/cache_switches.h"
#include "runtime/layer/learn/home.h"

#include <unistd.h>

/* Set once, before any build. */
static struct kiln_arena kept;
static const char *users_folder;
static uid_t user;

void kiln_serve_start_counting(const struct kiln_resolver *resolver)
{
    if (resolver->local.folder || resolver->flags & KILN_FLAG_DISABLE || !kiln_is_watched() ||
        !kiln_counting_is_on() || !kiln_setting("KILN_LEARN", true) || kiln_is_sandboxed())
        return;
    users_folder = kiln_home_choose(NULL, &kept);
    user = geteuid();
}

/* As for learning: a program may enter its sandbox, or become another user, at any time. */
static bool may_use_users_folder(const struct kiln_device *device)
{
    return !kiln_driver_cache_is_off(kiln_driver_of(&device->target)) && !kiln_is_sandboxed() &&
           getuid() == user && geteuid() == user;
}

void kiln_serve_count(const struct kiln_resolver *resolver, const struct kiln_counted *build)
{
    if (resolver->local.folder)
        kiln_count_in_cache(resolver, build);
    else if (users_folder && may_use_users_folder(kiln_counted_device(build)))
        kiln_count_in_folder(users_folder, build);
}
