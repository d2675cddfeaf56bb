/* The folder that a recording is added to. What it holds already is kept. */
#ifndef KILN_COMPILER_RECORD_DESTINATION_H
#define KILN_COMPILER_RECORD_DESTINATION_H

#include "compiler/library/amend.h"

struct destination {
    const char *folder;
    const char *manifest; /* its path, whether or not it exists */
    const char *turn;     /* at the folder, or NULL */
    struct library library;
    struct kiln_bytes edited; /* its manifest, unless that is just as Kiln would write it */
};

/*
 * Makes the folder if need be, waits for other recordings to finish with it, and loads it. Pair
 * with destination_close(), even after a failure.
 */
kiln_status destination_open(struct destination *out, const char *folder, kiln_error **error);

/* The same for the folder of a manifest of any name, which can be amended but not saved. */
kiln_status destination_open_manifest(struct destination *out, const char *manifest,
                                      kiln_error **error);

/* Adds to the manifest's text. A folder that has no manifest gets one first. */
kiln_status destination_amend(struct destination *destination, struct amendments amendments,
                              kiln_error **error);

/* Writes the programs that were added, and the manifest. */
kiln_status destination_save(struct destination *destination, kiln_error **error);

void destination_close(struct destination *destination);

#endif
