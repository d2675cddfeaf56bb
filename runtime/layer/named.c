/* A module that OPENCL_LAYERS or LD_PRELOAD names. */
#include "runtime/layer/entry.h"
#include "runtime/layer/presence.h"

#include <stdlib.h>
#include <string.h>

static char *whole_layer_list;

bool kiln_machine_wide(void)
{
    return false;
}

/*
 * ocl-icd 2.3.1 splits the list inside the environment, so that child processes get only its first
 * layer. That is Kiln's under `kiln run`, which must not cost them the user's own.
 */
__attribute__((constructor)) static void remember_layer_list(void)
{
    const char *list = secure_getenv(KILN_LAYERS_VARIABLE);
    if (list && strchr(list, ':'))
        whole_layer_list = strdup(list);
}

void kiln_presence_restore_list(void)
{
    const char *cut = secure_getenv(KILN_LAYERS_VARIABLE);
    if (cut && whole_layer_list && !strncmp(whole_layer_list, cut, strlen(cut)) &&
        whole_layer_list[strlen(cut)] == ':')
        setenv(KILN_LAYERS_VARIABLE, whole_layer_list, 1);
}

void kiln_presence_start(cl_icd_dispatch *hooks)
{
    kiln_module_start(hooks);
}
