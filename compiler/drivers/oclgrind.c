/* Oclgrind's binaries need no finishing. */
#include "compiler/drivers/driver.h"

const struct driver driver_oclgrind = {.platform = "Oclgrind", .source_name = "input.cl"};
