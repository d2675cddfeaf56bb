/* What the host does in a driver's own way. Every member may be NULL. */
#ifndef KILN_RUNTIME_CORE_DRIVERS_HANDLERS_H
#define KILN_RUNTIME_CORE_DRIVERS_HANDLERS_H

#include "runtime/core/drivers/known.h"
#include "runtime/core/host.h"

struct kiln_creation;
struct kiln_enqueued;

typedef void kiln_launch_watcher(const struct kiln_enqueued *launch);

struct kiln_driver_handlers {
    /* For its kiln_header_habits. */
    bool (*copy_folder)(char out[KILN_PATH_BYTES], const char *library);

    /* Whether a binary read back from its shared cache lacks what it aborts without. */
    bool (*is_torn)(struct kiln_bytes binary);

    /*
     * Finishes the binary that a warm-up has just read from `program`, in this process, so that no
     * launch compiles. Returns false, and leaves it, if it cannot.
     */
    bool (*finish_export)(struct kiln_bytes *binary, const cl_icd_dispatch *cl, cl_program program,
                          cl_device_id device, struct kiln_arena *arena);

    /* Why a binary that it would load cannot be launched, or NULL. `create_program` refuses one. */
    const char *(*why_unusable)(struct kiln_bytes binary, const cl_icd_dispatch *cl,
                                cl_device_id device);

    /*
     * Makes a program from binaries, in the stead of clCreateProgramWithBinary(), and sees to it
     * that the program can be asked for its binaries. Returns false to leave them to that call.
     */
    bool (*create_program)(struct kiln_creation *creation);

    /*
     * For a driver that compiles code for each shape of launch: reports the device's launches from
     * now on. A shape is the local size, whether there is an offset, and whether the grid is large.
     */
    void (*watch_launches)(const cl_icd_dispatch *cl, cl_device_id device,
                           kiln_launch_watcher *watcher);

    /* A layer calls it before the program is given the address of an extension's function. */
    void (*before_extension)(const cl_icd_dispatch *cl, cl_platform_id platform, const char *name);
};

static inline const struct kiln_driver_handlers *kiln_handlers_for(enum kiln_driver driver)
{
    static const struct kiln_driver_handlers none = {0};
    return kiln_host.drivers ? &kiln_host.drivers[driver] : &none;
}

#endif
