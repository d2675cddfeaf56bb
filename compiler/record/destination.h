/* The folder that a recording is added to. What it holds already is kept. */
#ifndef KILN_COMPILER_RECORD_DESTINATION_H
#define KILN_COMPILER_RECORD_DESTINATION_H

#include "compiler/library/library.h"

struct destination {
    const char *folder;
    int lock; /* or -1 */
    struct library library;
    struct kiln_bytes edited; /* its manifest, unless that is just as Kiln would write it */
};

/*
 * Makes the folder if need be, waits for other recordings to finish with it, and loads it. Pair
 * with destination_close(), even after a failure.
 */
kiln_status destination_open(struct destination *out, const char *folder, kiln_error **error);

/* Writes the programs that were added, and the manifest. */
kiln_status destination_save(struct destination *destination, kiln_error **error);

void destination_close(struct destination *destination);

#endif
