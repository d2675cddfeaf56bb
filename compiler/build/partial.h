/*
 * The work of a build that has failed or was interrupted, kept for the next one: a bundle with
 * entries and no library, hidden beside the output as .NAME.partial. It only saves time, so nothing
 * here fails, or says a word.
 */
#ifndef KILN_COMPILER_BUILD_PARTIAL_H
#define KILN_COMPILER_BUILD_PARTIAL_H

#include "cache/bundle/writer.h"

/* NULL if there is none, or if another user could have written it. */
struct kiln_bundle *partial_open(const char *output);

/* Replaces it with what the output's writer has. Then only free the writer. */
void partial_save(struct kiln_writer *writer, const char *output, bool no_source);

void partial_remove(const char *output);

#endif
