#include "runtime/layer/entry.h"

#include "runtime/layer/answer.h"
#include "runtime/layer/lookup.h"

#include <CL/cl_layer.h>
#include <pthread.h>
#include <stdlib.h>

#define LAYERS "OPENCL_LAYERS"

cl_icd_dispatch kiln_next;

static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;
static bool started;
static cl_icd_dispatch hooks;

static pthread_once_t route_once = PTHREAD_ONCE_INIT;
static cl_icd_dispatch loader;
static const cl_icd_dispatch *route = &loader;

static char *whole_layer_list;

/* Returns false if the other route came first. */
static bool start(const cl_icd_dispatch *next, size_t size)
{
    pthread_mutex_lock(&start_lock);
    const bool first = !started;
    if (first) {
        memcpy(&kiln_next, next, size < sizeof kiln_next ? size : sizeof kiln_next);
        hooks = kiln_next;
        kiln_module_start(&hooks);
        started = true;
    }
    pthread_mutex_unlock(&start_lock);
    return first;
}

static void choose_route(void)
{
    if (!kiln_lookup_loader(&loader))
        return;
    /* A loader that has layers starts them in its first call. Make sure that it has had one. */
    cl_uint platforms;
    loader.clGetPlatformIDs(0, NULL, &platforms);
    if (start(&loader, sizeof loader))
        route = &hooks;
}

const cl_icd_dispatch *kiln_route(void)
{
    pthread_once(&route_once, choose_route);
    return route;
}

/*
 * ocl-icd 2.3.1 splits the list inside the environment, so that child processes get only its first
 * layer. That is Kiln's under `kiln run`, which must not cost them the user's own.
 */
__attribute__((constructor)) static void remember_layer_list(void)
{
    const char *list = secure_getenv(LAYERS);
    if (list && strchr(list, ':'))
        whole_layer_list = strdup(list);
}

static void restore_layer_list(void)
{
    const char *cut = secure_getenv(LAYERS);
    if (cut && whole_layer_list && !strncmp(whole_layer_list, cut, strlen(cut)) &&
        whole_layer_list[strlen(cut)] == ':')
        setenv(LAYERS, whole_layer_list, 1);
}

cl_int CL_API_CALL clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                  void *param_value, size_t *param_value_size_ret)
{
    static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    const struct kiln_query query =
        kiln_query_of(param_value_size, param_value, param_value_size_ret);
    if (param_name == CL_LAYER_API_VERSION)
        return kiln_answer(query, &version, sizeof version);
    return param_name == CL_LAYER_NAME ? kiln_answer_text(query, "Kiln") : CL_INVALID_VALUE;
}

cl_int CL_API_CALL clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                               cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    const size_t entry = sizeof hooks.clBuildProgram, size = num_entries * entry;
    if (!target_dispatch || !num_entries_ret || !layer_dispatch_ret ||
        size <= offsetof(cl_icd_dispatch, clGetKernelArgInfo))
        return CL_INVALID_VALUE;
    restore_layer_list();
    /* A second loader in the process shares the first one's table: any loader takes any handle. */
    start(target_dispatch, size);
    *layer_dispatch_ret = &hooks;
    *num_entries_ret = size < sizeof hooks ? num_entries : (cl_uint)(sizeof hooks / entry);
    return CL_SUCCESS;
}
