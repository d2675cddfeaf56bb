/*
 * Gets a module in front of a program's OpenCL calls, by two routes: as a loader layer, and as
 * exported functions under LD_PRELOAD. Where both are set up, only the layer acts.
 */
#ifndef KILN_RUNTIME_LAYER_ENTRY_H
#define KILN_RUNTIME_LAYER_ENTRY_H

#include <CL/cl_icd.h>
#include <stdbool.h>

/* What a hook calls to pass a call on. Until kiln_wake(), a new loader may replace a closed one. */
extern cl_icd_dispatch kiln_next;

/*
 * Call it when the application makes a program. From then on Kiln holds the driver's objects, so
 * the loader stays loaded even if it is closed.
 */
void kiln_wake(void);

/* Each module defines these two. */
void kiln_module_start(cl_icd_dispatch *hooks); /* once: puts its hooks in a copy of kiln_next */
void kiln_module_wake(void); /* once: all the work that a program with no builds is spared */

/* Whether the loader has no layers, so that only calls to the exported functions are seen. */
bool kiln_is_preloaded(void);

/* Where an exported function sends its call. A function that the loader lacks is NULL. */
const cl_icd_dispatch *kiln_route(void);

/* Defines the exported form of a call. `absent` is its result if the loader lacks it. */
// NOLINTBEGIN(bugprone-macro-parentheses): these are parameter and argument lists
#define KILN_EXPORT(type, absent, name, parameters, arguments) \
    type CL_API_CALL name parameters                           \
    {                                                          \
        const cl_icd_dispatch *route = kiln_route();           \
        return route->name ? route->name arguments : (absent); \
    }
// NOLINTEND(bugprone-macro-parentheses)
#define KILN_EXPORT_CALL(name, parameters, arguments) \
    KILN_EXPORT(cl_int, CL_INVALID_OPERATION, name, parameters, arguments)
#define KILN_EXPORT_CREATE(type, name, parameters, arguments)                              \
    KILN_EXPORT(type, kiln_no_object(errcode_ret, CL_INVALID_OPERATION), name, parameters, \
                arguments)

typedef void(CL_CALLBACK *kiln_build_callback)(cl_program program, void *user_data);

/* The result of a clCreate...() that fails. */
static inline void *kiln_no_object(cl_int *errcode_ret, cl_int code)
{
    if (errcode_ret)
        *errcode_ret = code;
    return NULL;
}

#endif
