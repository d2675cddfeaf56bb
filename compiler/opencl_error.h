/* OpenCL's error codes in messages. */
#ifndef KILN_COMPILER_OPENCL_ERROR_H
#define KILN_COMPILER_OPENCL_ERROR_H

#include "compiler/print.h"

/* "CL_OUT_OF_RESOURCES (-5)", or "OpenCL error -9999" for a code that has no name here. */
struct short_text format_opencl_error(int code);

#endif
