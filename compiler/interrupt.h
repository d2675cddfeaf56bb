/*
 * Holds back Ctrl-C and its like while there are workers or temporary files. The work notices,
 * unwinds as after any failure, and the last release lets the signal end the process.
 */
#ifndef KILN_COMPILER_INTERRUPT_H
#define KILN_COMPILER_INTERRUPT_H

#include <stdbool.h>

/* They nest. */
void interrupts_hold(void);
void interrupts_release(void);

bool interrupted(void);

/* While they are held: a descriptor that polls readable once interrupted() is true. */
int interrupt_descriptor(void);

#endif
