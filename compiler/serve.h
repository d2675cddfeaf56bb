/* A worker's main loop: it hands each request to the part of the command that answers it. */
#ifndef KILN_COMPILER_SERVE_H
#define KILN_COMPILER_SERVE_H

/* Call this first in any program that uses a pool. In a worker it never returns. */
void serve_if_worker(int argc, char **argv);

#endif
