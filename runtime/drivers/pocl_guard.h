/*
 * Keeps a program that was made from binaries from aborting PoCL. PoCL aborts when it is asked for
 * a binary with no bitcode, when a binary is built twice, and when a launch finds no code.
 *
 * An OpenCL loader finds every function in the table that a handle's first word points to
 * (cl_khr_icd). The program gets a table of its own, which answers the first two. A launch goes by
 * its queue's table, which is the driver's one for all objects, so two entries of that are
 * replaced. They pass every launch on, after seeing to the code if the kernel is of such a program.
 */
#ifndef KILN_RUNTIME_DRIVERS_POCL_GUARD_H
#define KILN_RUNTIME_DRIVERS_POCL_GUARD_H

#include "runtime/drivers/enqueued.h"
#include "runtime/drivers/pocl_code.h"
#include "runtime/drivers/pocl_export.h"

/* What a guard has for one device. */
struct kiln_pocl_part {
    cl_device_id device;
    struct kiln_pocl_code code;
    struct kiln_pocl_export export;
};

/* Once used it is never freed: a program's last release may come from inside the driver. */
struct kiln_pocl_guard {
    cl_icd_dispatch table;
    const cl_icd_dispatch *driver;
    struct kiln_pocl_guard *next; /* for the same binaries */
    struct kiln_arena arena;
    struct {
        struct kiln_pocl_part *items;
        size_t count;
    } parts;
};

/* Gets in front of the launches on a device's driver. Returns its table, or NULL if it has none. */
const cl_icd_dispatch *kiln_pocl_guard_launches(const cl_icd_dispatch *cl, cl_device_id device);

/* Its `watch_launches` trait. There is one watcher for all devices. */
void kiln_pocl_guard_watch(const cl_icd_dispatch *cl, cl_device_id device,
                           kiln_launch_watcher *watcher);

/* An empty guard for programs of that driver, in its own arena. NULL when memory runs out. */
struct kiln_pocl_guard *kiln_pocl_guard_new(const cl_icd_dispatch *driver);

/* Several programs may share one. */
void kiln_pocl_guard_program(struct kiln_pocl_guard *guard, cl_program program);

#endif
