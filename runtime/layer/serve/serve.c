#include "runtime/layer/serve/serve.h"

#include "cache/system.h"
#include "runtime/core/resolve/log.h"
#include "runtime/host/application.h"
#include "runtime/layer/il.h"
#include "runtime/layer/journal.h"
#include "runtime/layer/keying.h"
#include "runtime/layer/learn/launches.h"
#include "runtime/layer/learn/learn.h"
#include "runtime/layer/learn/work_queue.h"
#include "runtime/layer/presence.h"
#include "runtime/layer/serve/count.h"

#include <stdio.h>
#include <stdlib.h>

struct kiln_resolver kiln_serving;
static struct kiln_journal journal;
static bool learning;
static long first_filters; /* a program may shut itself in before it makes its first cl_program */

void kiln_module_start(cl_icd_dispatch *hooks)
{
    kiln_journal_join(&journal, KILN_RUN_JOURNAL);
    if (secure_getenv("KILN_CACHE_DIR"))
        first_filters = kiln_system_filter_count();
    if (kiln_setting("KILN_LOG", false))
        kiln_application_name(); /* while the program still allows the use of files */

    kiln_objects_hook(hooks);
    kiln_il_hook(hooks);
    kiln_serve_contexts(hooks);
    kiln_calls_hook(hooks, (struct kiln_build_hooks){kiln_serve_build, kiln_serve_link});
    kiln_serve_programs(hooks);
    kiln_serve_binaries(hooks);
    kiln_serve_kernels(hooks);
    kiln_serve_extensions(hooks);

    learning = kiln_machine_wide() || kiln_setting(KILN_RUN_LEARN, false);
    if (learning) {
        kiln_learn_hook(hooks);
        kiln_learn_note_switches();
    }
}

void kiln_module_wake(void)
{
    kiln_resolver_init(&kiln_serving, &kiln_next, 0);
    kiln_serving.filters = first_filters;
    /* A bundle that does not open is the reason given for each miss, and no more than that. */
    kiln_resolver_add_listed(&kiln_serving, NULL);
    if (learning)
        kiln_learn_start(&kiln_serving);
    kiln_serve_start_counting(&kiln_serving);
}

void kiln_serve_report(const struct kiln_counted *build, cl_program program)
{
    const kiln_report *report = build->report;
    const kiln_status status = build->status;
    struct kiln_event event = {.kind = !report->reason             ? KILN_EVENT_HIT
                                       : status == KILN_ERROR_MISS ? KILN_EVENT_REFUSED
                                                                   : KILN_EVENT_MISS,
                               .reason = report->reason,
                               .text = report->detail,
                               .nanoseconds = report->nanoseconds};
    kiln_key_from_text(&event.variant, report->key);
    kiln_journal_add(&journal, &event);
    kiln_resolver_log(&kiln_serving, report, status, build->wanted, program, build->hits.items);
    kiln_serve_count(&kiln_serving, build);
}

void kiln_serve_report_own_binary(void)
{
    kiln_journal_add(&journal, &(struct kiln_event){.kind = KILN_EVENT_OWN_BINARY});
    kiln_resolver_say(&kiln_serving, "nothing to serve: ", KILN_OWN_BINARY);
}

#define QUERY size_t param_value_size, void *param_value, size_t *param_value_size_ret
#define ANSWER param_name, param_value_size, param_value, param_value_size_ret

KILN_EXPORT_CALL(clGetContextInfo, (cl_context context, cl_context_info param_name, QUERY),
                 (context, ANSWER))
KILN_EXPORT_CALL(clGetProgramInfo, (cl_program program, cl_program_info param_name, QUERY),
                 (program, ANSWER))
KILN_EXPORT_CALL(clGetProgramBuildInfo,
                 (cl_program program, cl_device_id device, cl_program_build_info param_name, QUERY),
                 (program, device, ANSWER))
KILN_EXPORT_CALL(clGetKernelInfo, (cl_kernel kernel, cl_kernel_info param_name, QUERY),
                 (kernel, ANSWER))
KILN_EXPORT_CALL(clGetKernelArgInfo,
                 (cl_kernel kernel, cl_uint arg_indx, cl_kernel_arg_info param_name, QUERY),
                 (kernel, arg_indx, ANSWER))
