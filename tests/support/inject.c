#include "tests/support/inject.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdio.h>
#include <zlib.h>

static atomic_long countdown;
static atomic_bool armed, stays, fired;

void inject_start(long number, bool lasting)
{
    countdown = number;
    stays = lasting;
    fired = false;
    armed = true;
}

bool inject_stop(void)
{
    armed = false;
    return fired;
}

static bool fails(int cause)
{
    const long left = armed ? --countdown : 1;
    if (left > 0 || (left < 0 && !stays))
        return false;
    fired = true;
    errno = cause;
    return true;
}

// NOLINTBEGIN(bugprone-macro-parentheses): these are parameter and argument lists
#define WRAP(type, failure, cause, name, parameters, arguments)    \
    type __real_##name parameters;                                 \
    type __wrap_##name parameters;                                 \
    type __wrap_##name parameters                                  \
    {                                                              \
        return fails(cause) ? (failure) : __real_##name arguments; \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* clang-format off */
WRAP(void *, NULL, ENOMEM, malloc, (size_t size), (size))
WRAP(void *, NULL, ENOMEM, calloc, (size_t count, size_t size), (count, size))
WRAP(void *, NULL, ENOMEM, realloc, (void *old, size_t size), (old, size))
WRAP(char *, NULL, ENOMEM, strdup, (const char *text), (text))
WRAP(char *, NULL, ENOMEM, realpath, (const char *path, char *out), (path, out))
WRAP(void *, NULL, ENOMEM, tsearch, (const void *key, void **root, comparison_fn_t compare),
     (key, root, compare))
WRAP(int, Z_MEM_ERROR, ENOMEM, deflateInit2_,
     (z_streamp stream, int level, int method, int bits, int memory, int strategy,
      const char *version, int size),
     (stream, level, method, bits, memory, strategy, version, size))
WRAP(int, Z_MEM_ERROR, ENOMEM, inflateInit2_,
     (z_streamp stream, int bits, const char *version, int size), (stream, bits, version, size))
WRAP(int, Z_MEM_ERROR, ENOMEM, uncompress, (Bytef *out, uLongf *room, const Bytef *in, uLong size),
     (out, room, in, size))
WRAP(int, EAGAIN, EAGAIN, pthread_create,
     (pthread_t *id, const pthread_attr_t *how, void *(*run)(void *), void *argument),
     (id, how, run, argument))
WRAP(int, -1, EMFILE, open64, (const char *path, int flags, mode_t mode), (path, flags, mode))
WRAP(ssize_t, -1, EIO, pread64, (int fd, void *out, size_t size, off_t at), (fd, out, size, at))
WRAP(int, -1, EIO, fsync, (int fd), (fd))
WRAP(int, -1, ENOSPC, rename, (const char *from, const char *to), (from, to))

/* Every write is short, so that a failure can also come in the middle of one. */
WRAP(ssize_t, -1, ENOSPC, write, (int fd, const void *bytes, size_t size),
     (fd, bytes, size > 256 ? size / 2 : size))
/* clang-format on */
