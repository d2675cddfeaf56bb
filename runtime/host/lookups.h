/* The part of the host's table that finding, loading and building a program use. */
#ifndef KILN_RUNTIME_HOST_LOOKUPS_H
#define KILN_RUNTIME_HOST_LOOKUPS_H

#include "cache/source/prepare.h"
#include "runtime/core/host.h"
#include "runtime/host/build_notes.h"
#include "runtime/host/drivers/handlers.h"
#include "runtime/host/explain.h"
#include "runtime/host/machine.h"
#include "runtime/host/old_stamps.h"
#include "runtime/host/text.h"

/* libkiln and the layers share these, so that they find the same binaries. */
#define KILN_HOST_LOOKUPS                                                                 \
    .key_text = kiln_catalog_text, .driver_text = kiln_source_for_driver,                 \
    .read_machine = kiln_machine_read, .learned_changed_file = kiln_learned_changed_file, \
    .explain_more = kiln_explain_more, .note_in_log = kiln_note_in_log,                   \
    .note_in_entry = kiln_note_in_entry, .drivers = kiln_all_handlers

#endif
