/* What libkiln plugs into the core. */
#include "runtime/host/counting.h"
#include "runtime/host/kernel_path.h"
#include "runtime/host/loader.h"
#include "runtime/host/lookups.h"
#include "runtime/host/preload.h"
#include "runtime/host/recorder.h"

const struct kiln_host kiln_host = {
    KILN_HOST_LOOKUPS,
    .read_kernel_path = kiln_kernel_path_read,
    .count = kiln_count_for_library,
    .opencl_library = kiln_loader_library,
    .tell_recorder = kiln_tell_recorder,
    .closing = kiln_preload_stop,
    .forked = kiln_preload_forget_threads,
};
