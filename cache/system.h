/*
 * Every system call that cache/ makes. The other files hold the policy; this one holds none.
 * A call that fails returns false, NULL or -1, with errno set. Descriptors close on exec.
 * A file that would pass the limit on its size gives EFBIG, and no signal.
 */
#ifndef KILN_CACHE_SYSTEM_H
#define KILN_CACHE_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

enum kiln_file_type {
    KILN_FILE_REGULAR,
    KILN_FILE_FOLDER,
    KILN_FILE_LINK,
    KILN_FILE_SPECIAL
};

/* Equal for two paths exactly when they lead to one file. It has no padding, so it can be hashed.
 */
struct kiln_file_id {
    uint64_t device;
    uint64_t inode;
};

struct kiln_file_info {
    enum kiln_file_type type;
    struct kiln_file_id id;
    uint64_t size;
    uid_t owner;
    mode_t permissions;
    bool sticky; /* of a folder: others cannot remove or rename what it holds */
    struct timespec modified;
};

/* Of what a path leads to, of the path's own last part, and of an open file. */
bool kiln_system_stat(struct kiln_file_info *out, const char *path);
bool kiln_system_lstat(struct kiln_file_info *out, const char *path);
bool kiln_system_fstat(struct kiln_file_info *out, int fd);

/* For reading. Neither waits, as open() would for a FIFO. The second refuses a link. */
int kiln_system_open(const char *path);
int kiln_system_open_no_link(const char *path);

/* For reading and writing, with `mode` less the umask. Fails with EEXIST if the name is taken. */
int kiln_system_create(const char *path, mode_t mode);

/* For adding to a file's end, making it if need be. Refuses a link, and does not wait. */
int kiln_system_open_to_append(const char *path, mode_t mode);

/* Each may transfer fewer than `size` bytes, and goes on after a signal. */
ssize_t kiln_system_read_at(int fd, uint8_t *bytes, size_t size, uint64_t offset);
ssize_t kiln_system_write(int fd, const uint8_t *bytes, size_t size);

/* The position of an open file, which kiln_system_read_at() does not use. */
bool kiln_system_position(uint64_t *out, int fd);
bool kiln_system_seek(int fd, uint64_t position);

bool kiln_system_sync(int fd);
bool kiln_system_close(int fd);
bool kiln_system_resize(int fd, uint64_t size);
bool kiln_system_set_permissions(int fd, mode_t permissions);

/* Reports what closing would: a network file system may fail a write only then. */
bool kiln_system_flush(int fd);

/* flock(), which ends with the process. It never waits: EWOULDBLOCK means that another has it. */
bool kiln_system_lock(int fd);
void kiln_system_unlock(int fd);

/* Of a file or a folder. A lock that another host holds may look free. */
enum kiln_lock_state {
    KILN_LOCK_FREE,
    KILN_LOCK_HELD,
    KILN_LOCK_UNKNOWN /* as where the file system has no locks */
};
enum kiln_lock_state kiln_system_lock_state(const char *path);

/* Sets the modification time to now. */
bool kiln_system_touch(int fd);

bool kiln_system_rename(const char *from, const char *to);
bool kiln_system_unlink(const char *path);
bool kiln_system_make_folder(const char *path, mode_t mode);

/* Removes as much as it can of a file, or of a folder and all that it holds. Follows no link. */
void kiln_system_remove_tree(const char *path);

/* Absolute paths, for the caller to free(). The first has no link, `.` or `..` in it. */
char *kiln_system_real_path(const char *path);
char *kiln_system_current_folder(void);

/* The names in a folder, in no order. A name lasts until the next call; NULL follows the last. */
struct kiln_listing;
struct kiln_listing *kiln_system_listing_open(const char *folder);
const char *kiln_system_listing_next(struct kiln_listing *listing);
void kiln_system_listing_close(struct kiln_listing *listing);

/* Of the file system that holds `path`, in bytes. */
struct kiln_disk_space {
    uint64_t total;
    uint64_t available; /* to an ordinary user */
};
bool kiln_system_disk_space(struct kiln_disk_space *out, const char *path);

/* The time of day, as files carry it. */
struct timespec kiln_system_now(void);
pid_t kiln_system_process(void);
bool kiln_system_process_exists(pid_t process);
uid_t kiln_system_user(void);
void kiln_system_pause(unsigned milliseconds);

/*
 * Bytes that are equal for two processes only if a process's number means the same to both: they
 * stand for the host, its boot and the container. Returns how many, or 0 if they cannot be had.
 */
enum {
    KILN_HOST_BYTES = 256
};
size_t kiln_system_host(uint8_t out[KILN_HOST_BYTES]);

#endif
