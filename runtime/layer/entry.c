#include "runtime/layer/entry.h"

#include "runtime/host/fork.h"
#include "runtime/layer/answer.h"
#include "runtime/layer/lookup.h"
#include "runtime/layer/presence.h"

#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* Headers from before 2026 lack these two. */
cl_int CL_API_CALL clInitLayerWithProperties(cl_uint num_entries,
                                             const cl_icd_dispatch *target_dispatch,
                                             cl_uint *num_entries_ret,
                                             const cl_icd_dispatch **layer_dispatch_ret,
                                             const cl_properties *properties);
cl_int CL_API_CALL clDeinitLayer(void);

enum {
    ENTRIES = sizeof(cl_icd_dispatch) / sizeof(void (*)(void))
};

union table {
    cl_icd_dispatch calls;
    void (*entries[ENTRIES])(void);
};

/* A loader's library, by the name and the place that it had when it started the layer. */
struct library {
    const void *base;
    char name[PATH_MAX];
};

cl_icd_dispatch kiln_next;

/* NULL where there is no hook, so that each loader keeps its own platforms. */
static union table hooks;

/* Never held across a call to the dynamic linker, under whose lock a constructor may come here. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool started;
static struct library source; /* the loader behind kiln_next; zero if it has said that it goes */
static bool settled;          /* that loader stays loaded, so kiln_next is final */

static pthread_once_t route_once = PTHREAD_ONCE_INIT;
static union table route;
static bool preloaded;

KILN_AFTER_FORK(free_lock)
{
    kiln_lock_reset(&lock);
}

static struct library library_at(const void *address)
{
    struct library library = {0};
    Dl_info info;
    if (address && dladdr(address, &info)) {
        library.base = info.dli_fbase;
        snprintf(library.name, sizeof library.name, "%s", info.dli_fname);
    }
    return library;
}

static bool is_loaded(const struct library *library)
{
    const struct library now = library_at(library->base);
    return now.base && now.base == library->base && !strcmp(now.name, library->name);
}

/* A loader that is part of the program itself is not found by its name, and needs no keeping. */
static void keep_loaded(const struct library *library)
{
    if (library->base && !dlopen(library->name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
        dlerror();
}

static struct library current_source(void)
{
    pthread_mutex_lock(&lock);
    const struct library library = source;
    pthread_mutex_unlock(&lock);
    return library;
}

static void settle(void)
{
    pthread_mutex_lock(&lock);
    settled = true;
    pthread_mutex_unlock(&lock);
    const struct library library = current_source();
    keep_loaded(&library);
}

static void start_module(void)
{
    const union table next = {kiln_next};
    hooks = next;
    kiln_presence_start(&hooks.calls);
    for (size_t i = 0; i < ENTRIES; i++)
        if (hooks.entries[i] == next.entries[i])
            hooks.entries[i] = NULL;
    started = true;
}

/*
 * Makes `next` the way on, in place of a loader that has been closed. Returns false if another is
 * still there. A loader starts a layer once, so one in the same place as the last is a new one.
 */
static bool attach(const cl_icd_dispatch *next, size_t size, const struct library *loader)
{
    const struct library before = current_source();
    const bool gone = before.base == loader->base || !is_loaded(&before);
    pthread_mutex_lock(&lock);
    const bool vacant = !settled && gone && source.base == before.base;
    if (vacant) {
        kiln_next = (cl_icd_dispatch){0};
        memcpy(&kiln_next, next, size < sizeof kiln_next ? size : sizeof kiln_next);
        source = *loader;
    }
    if (!started)
        start_module();
    pthread_mutex_unlock(&lock);
    return vacant;
}

static void wake(void)
{
    settle();
    kiln_module_wake();
}

void kiln_wake(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, wake);
}

static void choose_route(void)
{
    if (!kiln_lookup_loader(&route.calls))
        return;
    /* A loader that has layers starts them in its first call. Make sure that it has had one. */
    cl_uint platforms;
    route.calls.clGetPlatformIDs(0, NULL, &platforms);
    if (!attach(&route.calls, sizeof route, &(struct library){0}))
        return;
    preloaded = true;
    settle();
    for (size_t i = 0; i < ENTRIES; i++)
        if (hooks.entries[i] && route.entries[i])
            route.entries[i] = hooks.entries[i];
}

bool kiln_is_preloaded(void)
{
    return preloaded;
}

const cl_icd_dispatch *kiln_route(void)
{
    pthread_once(&route_once, choose_route);
    return &route.calls;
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

/* `caller` is an address in the loader: the table that it passes may be another layer's. */
static cl_int start_layer(cl_uint count, const cl_icd_dispatch *next, cl_uint *count_ret,
                          const cl_icd_dispatch **hooks_ret, const void *caller)
{
    const size_t size = count * sizeof *hooks.entries;
    if (!next || !count_ret || !hooks_ret || size <= offsetof(cl_icd_dispatch, clGetKernelArgInfo))
        return CL_INVALID_VALUE;
    kiln_presence_restore_list();
    const struct library loader = library_at(caller);
    if (!attach(next, size, &loader)) {
        /* Any loader takes any handle, so the hooks go on through the first. Both now stay. */
        settle();
        keep_loaded(&loader);
    }
    *hooks_ret = &hooks.calls;
    *count_ret = count < ENTRIES ? count : ENTRIES;
    return CL_SUCCESS;
}

cl_int CL_API_CALL clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                               cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    return start_layer(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret,
                       __builtin_return_address(0));
}

cl_int CL_API_CALL clInitLayerWithProperties(cl_uint num_entries,
                                             const cl_icd_dispatch *target_dispatch,
                                             cl_uint *num_entries_ret,
                                             const cl_icd_dispatch **layer_dispatch_ret,
                                             const cl_properties *properties)
{
    (void)properties; /* none is defined yet */
    return start_layer(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret,
                       __builtin_return_address(0));
}

/* Once settled, no loader is unloaded: this is then the end of the process, and of its drivers. */
cl_int CL_API_CALL clDeinitLayer(void)
{
    pthread_mutex_lock(&lock);
    if (!settled)
        source.base = NULL;
    pthread_mutex_unlock(&lock);
    return CL_SUCCESS;
}
