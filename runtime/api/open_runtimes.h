/* Follows the open runtimes, so that each works in the child of a fork() at any moment. */
#ifndef KILN_RUNTIME_API_OPEN_RUNTIMES_H
#define KILN_RUNTIME_API_OPEN_RUNTIMES_H

#include <kiln/kiln.h>

/* Both without the runtime's lock. */
void kiln_open_runtimes_add(kiln_runtime *runtime);
void kiln_open_runtimes_remove(kiln_runtime *runtime);

/* Without any runtime's lock: `program` is new, so what a runtime gave away there has been freed.
 */
void kiln_open_runtimes_note_new(cl_program program);

#endif
