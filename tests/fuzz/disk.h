/* Files in memory, linked in with --wrap, so that no input reads or writes this machine's. */
#ifndef KILN_TESTS_FUZZ_DISK_H
#define KILN_TESTS_FUZZ_DISK_H

#include "compiler/library/library.h"

/*
 * Saves a library in the folder "out", which no name may lead out of. Returns the manifest, or NULL
 * if saving is refused. Until disk_clear() programs are read from these files; before, any name
 * has the same text.
 */
const char *disk_save(const struct library *library);
void disk_clear(void);

#endif
