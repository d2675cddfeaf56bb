/* Making this process, and all that it starts, give way to any other. */
#ifndef KILN_COMPILER_IDLE_H
#define KILN_COMPILER_IDLE_H

/* For the processor, the disk and memory. The process must lead a session of its own. */
void become_idle(void);

/* Call it after setsid(), or the new session gets a full share whatever this process's priority. */
void keep_priority_in_session(void);

#endif
