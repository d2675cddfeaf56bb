/*
 * How programs ask for background work, and how jobs share it out. It all lies in one hidden folder
 * of the local cache. Each target has a work queue: a journal of the variants that missed, and of
 * their launches. Losing one costs a run, since every miss asks again.
 */
#ifndef KILN_RUNTIME_LAYER_LEARN_WORK_QUEUE_H
#define KILN_RUNTIME_LAYER_LEARN_WORK_QUEUE_H

#include "runtime/core/local/folder.h"
#include "runtime/layer/journal.h"

#define KILN_WORK_QUEUE_FOLDER ".kiln-learn"
#define KILN_WORK_QUEUE_SUFFIX ".agenda"

/*
 * A job is `kiln --learn CACHE TARGET DRIVER-LIBRARY PROCESSORS PURPOSE`, with its claim as the
 * descriptor below. One for the machine ends when Kiln is turned off there. One for `kiln run` is
 * waited for, so it is not idle. The purpose is "" if someone loaded the machine's module by hand.
 */
#define KILN_JOB_ARGUMENT "--learn"
#define KILN_JOB_FOR_MACHINE "for-machine"
#define KILN_JOB_FOR_RUN "for-run"
enum {
    KILN_JOB_CLAIM = 3
};

/* Each is NULL when memory runs out. */
char *kiln_work_queue_folder(const struct kiln_local *local, struct kiln_arena *arena);
char *kiln_work_queue_path(const struct kiln_local *local, struct kiln_key target,
                           struct kiln_arena *arena);

/* Asks for a variant, and for code for `launch` unless that is NULL. Work queues are few and small.
 */
void kiln_work_queue_add(const struct kiln_local *local, struct kiln_key target,
                         struct kiln_key variant, const struct kiln_launch *launch);

/* The file of locks, which end with their process. -1 on failure. */
int kiln_work_queue_open_locks(const struct kiln_local *local);

/* Whether its file system has locks. If not, a job takes a turn at the work queues' folder instead.
 */
bool kiln_work_queue_has_locks(int locks);

/* Takes the right to be a target's job. False if it has one, or too many jobs are waiting. */
bool kiln_work_queue_claim(const struct kiln_local *local, int locks, struct kiln_key target);

/* Waits until no other job is at work. */
bool kiln_work_queue_take_turn(int locks);

/* Lets another job work, and keeps the claim. */
void kiln_work_queue_end_turn(int locks);

/* Gives up both, even if a forked child shares the descriptor. */
void kiln_work_queue_unlock(int locks);

/* Whether any job is waiting or at work. */
bool kiln_work_queue_is_busy(const struct kiln_local *local);

#endif
