/* libkiln-machine.so is the serving layer, in every program. It decides here whether to act. */
#include "runtime/layer/presence.h"

#include "cache/file.h"
#include "runtime/core/settings.h"
#include "runtime/host/drivers/driver_code.h"
#include "runtime/host/processors.h"
#include "runtime/layer/entry.h"
#include "runtime/layer/learn/home.h"
#include "runtime/layer/machine/lent_variables.h"
#include "runtime/layer/machine/vendor.h"
#include "runtime/layer/serve/serve.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

static bool serving;

bool kiln_machine_wide(void)
{
    return serving;
}

/* `kiln run` names a module by way of a link if its path is awkward. */
static bool is_named_module(const char *path)
{
    char real[PATH_MAX];
    const char *name = kiln_base_name(strchr(path, '/') && realpath(path, real) ? real : path);
    return !strcmp(name, "libkiln-layer.so") || !strcmp(name, "libkiln-record.so");
}

static bool names_module(const char *variable, const char *separators)
{
    for (const char *list = getenv(variable); list && *(list += strspn(list, separators));) {
        const size_t length = strcspn(list, separators);
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s", (int)length, list);
        if (is_named_module(path))
            return true;
        list += length;
    }
    return false;
}

/* A module that the user named, of whatever installation, sees the program as if it were alone. */
static bool is_wanted(void)
{
    return !getauxval(AT_SECURE) && kiln_setting("KILN_MACHINE", true) &&
           !names_module(KILN_LAYERS_VARIABLE, ":") && !names_module("LD_PRELOAD", ": ");
}

static void find_learned(struct kiln_local *local)
{
    struct kiln_arena arena = {0};
    const char *folder =
        !local->folder && kiln_setting("KILN_LEARN", true) ? kiln_home_choose(NULL, &arena) : NULL;
    if (folder)
        kiln_local_configure(local, folder, local->limit);
    kiln_arena_release(&arena);
}

/*
 * This runs inside the program's first OpenCL call. A loader opens the module as a driver before it
 * starts the real ones, and as a layer only after, when Mesa has already compiled libclc.
 */
__attribute__((constructor)) static void prepare_drivers(void)
{
    const int saved = errno;
    if (is_wanted()) {
        struct kiln_resolver resolver;
        kiln_resolver_init(&resolver, NULL, 0);
        find_learned(&resolver.local);
        kiln_resolver_add_listed(&resolver, NULL);
        kiln_processors_usable();
        kiln_driver_code_before_start(&resolver, kiln_variable_lend);
        kiln_resolver_release(&resolver);
    }
    errno = saved;
}

void kiln_presence_restore_list(void)
{
    kiln_variables_take_back();
}

void kiln_presence_start(cl_icd_dispatch *hooks)
{
    serving = is_wanted();
    if (serving)
        kiln_module_start(hooks);
    kiln_vendor_hook(hooks);
}
