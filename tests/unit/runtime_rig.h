/* What the tests of libkiln share: a scratch folder, a device, and a small library to pack. */
#ifndef KILN_TESTS_RUNTIME_RIG_H
#define KILN_TESTS_RUNTIME_RIG_H

#include "tests/support/probe.h"

#include <criterion/criterion.h>
#include <kiln/kiln.h>

/*
 * The library, in the folder "library", with "-DBASE=100" for every program:
 *   sum.cl    variants -DN=1 and -DN=2; `sum` gives BASE + STEP + N, and `twin` 1
 *   other.cl  one variant; `other` gives 7, and `twin` 2
 *   include/step.h, which defines STEP as 10
 */
enum rig_packing {
    RIG_SOURCES,      /* no target and no binary */
    RIG_BINARIES,     /* for this device, with a tuned size of 4 for `sum -DN=1` at 64 */
    RIG_OTHER_DRIVER, /* for a driver version "0.0" */
    RIG_JUNK,         /* for this device, but no driver takes them */
    RIG_JUNK_AND_SPARES
};

extern struct probe_device rig_device;
extern kiln_runtime *rig_runtime;
extern kiln_error *rig_error;

void rig_start(void);
void rig_stop(void);
#define RIG_SUITE(name) TestSuite(name, .init = rig_start, .fini = rig_stop)

void rig_write(const char *path, const char *text);
void rig_pack(const char *path, enum rig_packing packing);

/* Each replaces `rig_runtime`. */
void rig_open(const char *path, uint64_t flags);
void rig_open_with(const char *path, const kiln_options *options);

/* Runs the kernel, and releases it. */
int rig_run(cl_kernel kernel);
int rig_answer(const char *kernel, const char *options);
const kiln_report *rig_report(const char *program, const char *options);
kiln_stats rig_stats(void);

/* Checks a failure that was given `&rig_error`, and frees the error. */
#define rig_refused(call, status, text)                                             \
    do {                                                                            \
        cr_assert_eq(call, status, "%s", kiln_error_message(rig_error));            \
        cr_assert_eq(kiln_error_status(rig_error), status);                         \
        cr_assert(strstr(kiln_error_message(rig_error), text), "the message is %s", \
                  kiln_error_message(rig_error));                                   \
        kiln_error_free(rig_error);                                                 \
    } while (0)

#endif
