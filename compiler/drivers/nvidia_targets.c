/* NVIDIA's driver compiles OpenCL C only for the GPUs that it has. */
#include "compiler/drivers/target_kind.h"

const struct target_kind nvidia_targets = {
    .prefix = "nvidia",
    .driver = KILN_DRIVER_NVIDIA,
    .needs = "NVIDIA's driver, and a GPU of that architecture",
    .package = "nvidia-opencl-icd",
    .limit = "NVIDIA's driver builds only for the architectures of the GPUs here",
};
