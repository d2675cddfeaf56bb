/* Failing the Nth allocation, read or write. Link with the Makefile's $(INJECTED). */
#ifndef KILN_TESTS_SUPPORT_INJECT_H
#define KILN_TESTS_SUPPORT_INJECT_H

#include <stdbool.h>

/* Fails the call of that number, from 1, on any thread; with `lasting`, all later ones too. */
void inject_start(long number, bool lasting);

/* Fails no more calls. Returns whether one has failed since the start. */
bool inject_stop(void);

#endif
