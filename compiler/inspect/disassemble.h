/* Turns machine code into text, with the vendors' own disassemblers. */
#ifndef KILN_COMPILER_INSPECT_DISASSEMBLE_H
#define KILN_COMPILER_INSPECT_DISASSEMBLE_H

#include "compiler/drivers/formats.h"

/* Sets the listing's text, unless it has one. It stays NULL if no disassembler is there, or works.
 */
kiln_status disassemble(struct listing *listing, struct kiln_arena *arena, kiln_error **error);

#endif
