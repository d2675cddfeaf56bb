#include "runtime/layer/record/record.h"

#include "runtime/host/application.h"
#include "runtime/host/fork.h"
#include "runtime/layer/distinct.h"
#include "runtime/layer/il.h"

#include <stdio.h>
#include <unistd.h>

static struct kiln_journal journal;

/* Held while writing, so that no event comes before one that it refers to. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kiln_map journalled;
static struct kiln_distinct launches;

/* To forget these only repeats events. */
static void free_lock(void)
{
    if (!kiln_lock_reset(&lock))
        return;
    journalled = (struct kiln_map){0};
    launches = (struct kiln_distinct){0};
}

void kiln_module_start(cl_icd_dispatch *hooks)
{
    if (!kiln_journal_join(&journal, KILN_RECORD_JOURNAL)) {
        /* The command cannot say so, since it never hears of this process. */
        if (journal.path)
            fprintf(stderr, "kiln: warning: process %d is not recorded: it cannot write %s\n",
                    (int)getpid(), journal.path);
        return;
    }
    kiln_application_name(); /* while the program still allows the use of files */
    kiln_after_fork(free_lock);
    kiln_objects_hook(hooks);
    kiln_il_hook(hooks);
    kiln_record_builds(hooks);
    kiln_record_kernels(hooks);
    kiln_record_arguments(hooks);
}

/* The recorder has nothing to put off. */
void kiln_module_wake(void)
{
}

void kiln_record(const struct kiln_event *event)
{
    kiln_journal_add(&journal, event);
}

void kiln_record_once(struct kiln_key key, const struct kiln_event *event)
{
    pthread_mutex_lock(&lock);
    if (!kiln_map_get(&journalled, key) && kiln_journal_add(&journal, event))
        kiln_map_put(&journalled, key, &journalled);
    pthread_mutex_unlock(&lock);
}

void kiln_record_launch(struct kiln_key variant, const struct kiln_launch *launch)
{
    pthread_mutex_lock(&lock);
    const enum kiln_novelty novelty = kiln_distinct_add(&launches, variant, launch);
    pthread_mutex_unlock(&lock);
    if (novelty == KILN_LAUNCH_NEW)
        kiln_record(
            &(struct kiln_event){.kind = KILN_EVENT_LAUNCH, .variant = variant, .launch = *launch});
    if (novelty == KILN_LAUNCH_EXCESS)
        kiln_record_once((struct kiln_key){{0}}, &(struct kiln_event){.kind = KILN_EVENT_EXCESS});
}

KILN_EXPORT_CREATE(cl_mem, clCreateBuffer,
                   (cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                    cl_int *errcode_ret),
                   (context, flags, size, host_ptr, errcode_ret))
KILN_EXPORT_CREATE(cl_mem, clCreateBufferWithProperties,
                   (cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                    size_t size, void *host_ptr, cl_int *errcode_ret),
                   (context, properties, flags, size, host_ptr, errcode_ret))
KILN_EXPORT_CREATE(cl_mem, clCreateSubBuffer,
                   (cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type buffer_create_type,
                    const void *buffer_create_info, cl_int *errcode_ret),
                   (buffer, flags, buffer_create_type, buffer_create_info, errcode_ret))
KILN_EXPORT_CALL(clSetKernelArg,
                 (cl_kernel kernel, cl_uint arg_index, size_t arg_size, const void *arg_value),
                 (kernel, arg_index, arg_size, arg_value))
KILN_EXPORT_CALL(clSetKernelArgSVMPointer,
                 (cl_kernel kernel, cl_uint arg_index, const void *arg_value),
                 (kernel, arg_index, arg_value))
KILN_EXPORT_CALL(clEnqueueNDRangeKernel,
                 (cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                  const size_t *global_work_offset, const size_t *global_work_size,
                  const size_t *local_work_size, cl_uint num_events_in_wait_list,
                  const cl_event *event_wait_list, cl_event *event),
                 (command_queue, kernel, work_dim, global_work_offset, global_work_size,
                  local_work_size, num_events_in_wait_list, event_wait_list, event))
KILN_EXPORT_CALL(clEnqueueTask,
                 (cl_command_queue command_queue, cl_kernel kernel, cl_uint num_events_in_wait_list,
                  const cl_event *event_wait_list, cl_event *event),
                 (command_queue, kernel, num_events_in_wait_list, event_wait_list, event))
