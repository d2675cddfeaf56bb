/*
 * Marks, which keep a driver's crash from coming back at every start. A mark is a file in the local
 * cache that is locked while the driver works on one thing, and removed when the driver returns.
 * So one that nobody has locked tells of work that never finished.
 *
 * A process that was killed leaves the same trace as one that crashed. So the work is put off, and
 * not given up: the file's length counts the processes that have asked for it, and the 8th after
 * the first is let through, then the 512th, and so on. A length needs no room on the disk, and
 * cannot be torn.
 *
 * Each load of a binary has a mark, a bundle's too, until the driver has created its kernels. A
 * crash at a launch is not covered. Where there are no locks, or the cache cannot be written, a
 * mark counts as left behind after ten seconds. Marks lie in the cache's folder .kiln-marks-UID.
 */
#ifndef KILN_RUNTIME_CORE_LOCAL_MARK_H
#define KILN_RUNTIME_CORE_LOCAL_MARK_H

#include "cache/arena.h"
#include "cache/unit/key.h"

/* What may be done to the cache. */
enum kiln_mark_access {
    KILN_MARK_PEEK, /* nothing, but the answer is the one that a writer would get */
    KILN_MARK_READ,
    KILN_MARK_WRITE,
    KILN_MARK_MAKE_FOLDER /* and write */
};

struct kiln_mark {
    struct kiln_arena arena;
    const char *path; /* NULL unless this is the mark's holder */
    int fd;
    uint64_t earlier; /* how many processes had been counted */
    bool postponed;   /* the work was put off, and that has brought its retry nearer */
};

/*
 * Begins the work that `key` stands for. Returns false if it is to be put off. With `eager`, work
 * that was cut short once is tried again at once. Where no mark can be made, the work goes ahead
 * with none, as it does if the folder `cache` is NULL. Either way, call one of the next two.
 */
bool kiln_mark_begin(struct kiln_mark *out, const char *cache, enum kiln_mark_access access,
                     struct kiln_key key, bool eager);

/* The driver has returned. */
void kiln_mark_end(struct kiln_mark *mark);

/* The same, but the work has failed, and later requests are put off as after a crash. */
void kiln_mark_keep(struct kiln_mark *mark);

/* Puts the retry of work that was just postponed far off again. */
void kiln_mark_rewind(const char *cache, struct kiln_key key);

/* Whether the work is under way, or was left unfinished. It counts as no request. */
bool kiln_mark_exists(const char *cache, struct kiln_key key);

/* Removes the marks that nobody has met for months, or with `all` every one. */
void kiln_marks_sweep(const char *cache, bool all);

#endif
