/* Showing whether Kiln is on for the machine, and the state of its builds. */
#ifndef KILN_COMPILER_MACHINE_REPORT_H
#define KILN_COMPILER_MACHINE_REPORT_H

#include "compiler/machine/enable.h"
#include "compiler/machine/status.h"
#include "compiler/print.h"

/* `learning` is the folder that this user's programs learn in, or NULL. */
void machine_print(const struct layer_state *layer, const struct machine_status *machine,
                   const char *learning, struct kiln_arena *arena);
json_t *machine_json(const struct layer_state *layer, const struct machine_status *machine,
                     const char *learning);

#endif
