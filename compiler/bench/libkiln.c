#include "compiler/bench/libkiln.h"

#include <dlfcn.h>
#include <stdbool.h>

const char *libkiln_load(struct libkiln *out, const char *path)
{
    *out = (struct libkiln){kiln_prepare_driver, kiln_open,  kiln_preload,
                            kiln_create_kernel,  kiln_close, kiln_error_message};
    if (!*path)
        return NULL;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
#define LOAD(name) (out->name = (__typeof__(out->name))dlsym(library, #name))
    if (library)
        LOAD(kiln_prepare_driver);
    const bool loaded = library && LOAD(kiln_open) && LOAD(kiln_preload) &&
                        LOAD(kiln_create_kernel) && LOAD(kiln_close) && LOAD(kiln_error_message);
#undef LOAD
    return loaded ? NULL : dlerror();
}
