/* Kiln's switches in the environment. */
#ifndef KILN_RUNTIME_CORE_SETTINGS_H
#define KILN_RUNTIME_CORE_SETTINGS_H

#include <stdbool.h>

/* Set by `kiln run` and by `kiln record`: each names the journal of its module. */
#define KILN_RUN_JOURNAL "KILN_RUN_JOURNAL"
#define KILN_RECORD_JOURNAL "KILN_RECORD_JOURNAL"

/* Set by `kiln run` when it has no bundle: libkiln-layer.so then learns too. */
#define KILN_RUN_LEARN "KILN_RUN_LEARN"

/* "0", "no", "off" and "false" are off. One that is unset or empty is `usual`, as when set-uid. */
bool kiln_setting(const char *variable, bool usual);

/* Whether `kiln record` or `kiln run` started the program, and so sees each of its builds. */
bool kiln_is_watched(void);

#endif
