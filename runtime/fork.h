/* Putting a file's static state right in the child of fork(), which has only the forking thread. */
#ifndef KILN_RUNTIME_FORK_H
#define KILN_RUNTIME_FORK_H

#include <pthread.h>
#include <stdbool.h>

/*
 * Begins the definition of a function that runs in each child. Nothing is locked before the fork:
 * a loader opens the layer late, so its handler would run before the program's own, and deadlock
 * with one that waits for a thread to leave OpenCL. So what a static lock guards must be whole
 * after every single store, or be given up in the child.
 */
#define KILN_AFTER_FORK(name)                                      \
    static void name(void);                                        \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        pthread_atfork(NULL, NULL, name);                          \
    }                                                              \
    static void name(void)

/* Frees a lock in the child. Returns whether a thread that is gone held it. */
static inline bool kiln_lock_reset(pthread_mutex_t *lock)
{
    const bool held = pthread_mutex_trylock(lock) != 0;
    if (held)
        pthread_mutex_init(lock, NULL);
    else
        pthread_mutex_unlock(lock);
    return held;
}

#endif
