#include "runtime/api/open_runtimes.h"

#include "runtime/api/preload.h"
#include "runtime/api/slots.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static kiln_runtime *runtimes;

void kiln_open_runtimes_add(kiln_runtime *runtime)
{
    pthread_mutex_lock(&lock);
    runtime->next_open = runtimes;
    runtimes = runtime;
    pthread_mutex_unlock(&lock);
}

void kiln_open_runtimes_remove(kiln_runtime *runtime)
{
    pthread_mutex_lock(&lock);
    kiln_runtime **link = &runtimes;
    while (*link != runtime)
        link = &(*link)->next_open;
    *link = runtime->next_open;
    pthread_mutex_unlock(&lock);
}

void kiln_open_runtimes_note_new(cl_program program)
{
    pthread_mutex_lock(&lock);
    for (kiln_runtime *at = runtimes; at; at = at->next_open)
        kiln_slots_forget_given(at, program);
    pthread_mutex_unlock(&lock);
}

/* No runtime's lock is held across a call to the driver, so this never waits for a build. */
static void lock_all(void)
{
    pthread_mutex_lock(&lock);
    for (kiln_runtime *at = runtimes; at; at = at->next_open)
        pthread_mutex_lock(&at->lock);
}

static void unlock_all(void)
{
    for (kiln_runtime *at = runtimes; at; at = at->next_open)
        pthread_mutex_unlock(&at->lock);
    pthread_mutex_unlock(&lock);
}

static void forget_other_threads(void)
{
    for (kiln_runtime *at = runtimes; at; at = at->next_open) {
        pthread_cond_init(&at->settled, NULL);
        kiln_slots_abandon_busy(at);
        kiln_preload_forget_threads(at);
    }
    unlock_all();
}

/*
 * The earliest handler is the last to lock. So a program's own, which may wait for its threads to
 * leave libkiln, has finished by then.
 */
__attribute__((constructor(101))) static void register_handlers(void)
{
    pthread_atfork(lock_all, unlock_all, forget_other_threads);
}
