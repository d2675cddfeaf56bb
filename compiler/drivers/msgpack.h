/* MessagePack, in which AMD's code objects describe their kernels. */
#ifndef KILN_COMPILER_DRIVERS_MSGPACK_H
#define KILN_COMPILER_DRIVERS_MSGPACK_H

#include "cache/buffer.h"

#include <jansson.h>

/*
 * Keeps maps, arrays, strings and unsigned numbers; any other value becomes null. Returns NULL if
 * the bytes do not start with a whole value.
 */
json_t *msgpack_read(struct kiln_bytes bytes);

#endif
