# shellcheck shell=bash disable=SC2016 # inner shells expand what is in single quotes
# Playing a file system that has no locks, and a host whose locks reach no other.

# make_lock_shim FILE: a library to preload. Every lock then gives the errno in LOCK_ERROR, or with 0 is granted.
make_lock_shim() {
    cc -shared -fPIC -x c - -o "$1" <<'END'
#include <errno.h>
#include <stdlib.h>
long syscall(long, ...);
#include <sys/syscall.h>
static int answer(void) { errno = atoi(getenv("LOCK_ERROR")); return errno ? -1 : 0; }
int flock(int fd, int operation) { return answer(); }
int fcntl64(int fd, int command, long argument) {
    return command >= 36 && command <= 38 ? answer() : syscall(SYS_fcntl, fd, command, argument);
}
END
    LOCK_SHIM=("LD_PRELOAD=$1" "ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0")
}

without_locks() {
    env "${LOCK_SHIM[@]}" LOCK_ERROR=37 "$@"
}

need_namespaces() {
    unshare -rmupf --mount-proc true || skip 'this needs user namespaces'
}

# It has another name, sees no process of this one, and is granted every lock.
on_another_host() {
    unshare -rupf --mount-proc sh -c 'hostname elsewhere && "$@"' sh env "${LOCK_SHIM[@]}" LOCK_ERROR=0 "$@"
}

# with_noexec FOLDER... -- COMMAND...
with_noexec() {
    unshare -rm sh -ec 'until [ "$1" = -- ]; do
        mount --rbind "$1" "$1" && mount -o remount,bind,noexec "$1"; shift
    done; shift; exec "$@"' sh "$@"
}
