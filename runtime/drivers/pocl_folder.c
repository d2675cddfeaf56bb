#include "runtime/drivers/pocl_folder.h"

#include "runtime/fork.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MEMORY "/dev/shm"
/* Short, since a route has 40 bytes. */
#define PREFIX ".kiln"
#define TEMPLATE PREFIX "XXXXXX"
#define LOCK "/kiln.lock"

enum {
    OPEN_FOLDERS = 4,           /* while walking a tree */
    LINK_GRACE_SECONDS = 86400, /* a link may lead to the memory of another container */
    EXIT_PAUSE_MICROSECONDS = 100,
    EXIT_PAUSES = 20
};

struct kiln_pocl_folder {
    struct kiln_pocl_folder *next;
    enum kiln_pocl_medium medium;
    pid_t maker;     /* a forked child makes its own, or the two would hand out the same numbers */
    unsigned places; /* handed out so far */
    void *mapping;   /* of the lock file, or NULL */
    _Atomic ino_t inode; /* of that file */
    size_t depth;        /* of PoCL's cache below the root, or 0 if that may change */
    char *cache;
    char path[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kiln_pocl_folder *folders;

KILN_AFTER_FORK(reset_lock)
{
    kiln_lock_reset(&lock);
}

__attribute__((format(printf, 2, 3))) static bool format_path(char out[PATH_MAX],
                                                              const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(out, PATH_MAX, format, arguments);
    va_end(arguments);
    return length > 0 && length < PATH_MAX;
}

bool kiln_pocl_keeps_folders(void)
{
    const char *value = getenv("POCL_KERNEL_CACHE");
    return !value || *value == '1';
}

/* Not secure_getenv(): what counts is what the driver sees. */
bool kiln_pocl_cache_path(char out[PATH_MAX])
{
    const char *given = getenv("POCL_CACHE_DIR"), *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME"), *name = kiln_pocl_keeps_folders() ? "kcache" : "uncached";
    if (given)
        return format_path(out, "%s", given);
    if (caches && *caches)
        return format_path(out, "%s/pocl/%s", caches, name);
    return format_path(out, "%s%s/pocl/%s", home ? home : "/tmp", home ? "/.cache" : "", name);
}

static const char *name_of(const struct kiln_pocl_folder *folder)
{
    return strrchr(folder->path, '/') + 1;
}

static bool is_private_folder(const struct stat *info)
{
    return S_ISDIR(info->st_mode) && info->st_uid == geteuid() && !(info->st_mode & 077);
}

/* Returns the locked file, or -1. Nobody else can replace a folder of ours, once it is checked. */
static int lock_folder(const char *folder, int operation, int flags)
{
    char path[PATH_MAX];
    struct stat info;
    if (lstat(folder, &info) || !is_private_folder(&info) || !format_path(path, "%s" LOCK, folder))
        return -1;
    const int fd = open(path, O_RDWR | O_CLOEXEC | flags, 0600);
    if (fd < 0 || !flock(fd, operation | LOCK_NB))
        return fd;
    close(fd);
    return -1;
}

/*
 * A mapping keeps a file open, and so locked, in a program that closes every descriptor. It is
 * executable, so that it fails where code cannot run.
 */
static bool hold(struct kiln_pocl_folder *folder)
{
    const int fd = lock_folder(folder->path, LOCK_SH, O_CREAT);
    if (fd < 0)
        return false;
    struct stat info;
    const bool swept = fstat(fd, &info) || !info.st_nlink;
    void *mapping = swept ? MAP_FAILED : mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
    close(fd);
    if (mapping == MAP_FAILED)
        return false;
    void *old = folder->mapping;
    folder->mapping = mapping;
    folder->inode = info.st_ino;
    if (old)
        munmap(old, 1);
    return true;
}

static bool is_held(const struct kiln_pocl_folder *folder)
{
    char path[PATH_MAX];
    struct stat info;
    return format_path(path, "%s" LOCK, folder->path) && !lstat(path, &info) &&
           info.st_ino == folder->inode && info.st_uid == geteuid();
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *position)
{
    (void)info;
    /* The lock goes last: it marks the folder as Kiln's, should this process be killed now. */
    if (type == FTW_DP || type == FTW_DNR)
        rmdir(path);
    else if (strcmp(path + position->base - 1, LOCK))
        unlink(path);
    return 0;
}

static void remove_tree(const char *path)
{
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* With its link in `cache`, if it has one. A folder that has no lock yet goes only if empty. */
static void remove_unless_held(const char *folder, const char *cache)
{
    char path[PATH_MAX];
    const int fd = lock_folder(folder, LOCK_EX, 0);
    if (fd >= 0) {
        remove_tree(folder);
        if (format_path(path, "%s%s", cache, strrchr(folder, '/')))
            unlink(path);
        if (format_path(path, "%s" LOCK, folder))
            unlink(path);
        close(fd);
    }
    rmdir(folder);
}

/* Removes what processes that were killed have left in `parent`. */
static void sweep(const char *parent, const char *cache)
{
    DIR *listing = opendir(parent);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char path[PATH_MAX];
        struct stat info;
        if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) ||
            strlen(entry->d_name) != strlen(TEMPLATE) ||
            !format_path(path, "%s/%s", parent, entry->d_name) || lstat(path, &info))
            continue;
        if (is_private_folder(&info))
            remove_unless_held(path, cache);
        else if (S_ISLNK(info.st_mode) && access(path, F_OK) &&
                 time(NULL) - info.st_mtime > LINK_GRACE_SECONDS)
            unlink(path);
    }
    closedir(listing);
}

static void make_cache(const char *cache)
{
    char path[PATH_MAX];
    if (!access(cache, F_OK) || !format_path(path, "%s/", cache))
        return;
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(path, 0700);
        *slash = '/';
    }
}

static size_t depth_of(const char *cache)
{
    char real[PATH_MAX];
    size_t depth = 0;
    if (*cache == '/' && realpath(cache, real))
        for (const char *at = real; *at; at++)
            depth += *at == '/';
    return depth;
}

/* Another process may sweep a folder away before it is locked, so there are a few tries. */
static bool make_and_hold(struct kiln_pocl_folder *folder, const char *parent)
{
    for (int tries = 0; tries < 3; tries++) {
        sprintf(folder->path, "%s/" TEMPLATE, parent);
        if (!mkdtemp(folder->path))
            return false;
        if (hold(folder))
            return true;
        remove_unless_held(folder->path, folder->cache);
    }
    return false;
}

/* A folder that could not be made in memory is listed too, unheld, so that it is tried once. */
static struct kiln_pocl_folder *find_folder(enum kiln_pocl_medium medium, const char *cache)
{
    const pid_t self = getpid();
    for (struct kiln_pocl_folder *folder = folders; folder; folder = folder->next)
        if (folder->medium == medium && folder->maker == self && !strcmp(folder->cache, cache))
            return folder;

    const char *parent = medium == KILN_POCL_IN_MEMORY ? MEMORY : cache;
    const size_t path_size = strlen(parent) + sizeof "/" TEMPLATE;
    struct kiln_pocl_folder *folder = calloc(1, sizeof *folder + path_size + strlen(cache) + 1);
    if (!folder)
        return NULL;
    make_cache(cache);
    sweep(parent, cache);
    folder->medium = medium;
    folder->maker = self;
    folder->depth = depth_of(cache);
    folder->cache = memcpy(folder->path + path_size, cache, strlen(cache) + 1);
    if (!make_and_hold(folder, parent) && medium == KILN_POCL_IN_CACHE) {
        free(folder);
        return NULL;
    }
    folder->next = folders;
    return folders = folder;
}

/* To memory by way of the root where that fits, since emptying the cache leaves that way open. */
static void choose_route(struct kiln_pocl_place *place)
{
    static const char climb[] = "../../../../../../..";
    const struct kiln_pocl_folder *folder = place->folder;
    const size_t size = sizeof place->route, climb_length = 3 * folder->depth - 1;
    const bool in_memory = folder->medium == KILN_POCL_IN_MEMORY;
    if (in_memory && folder->depth && climb_length < sizeof climb &&
        snprintf(place->route, size, "%.*s%s/%x", (int)climb_length, climb, folder->path,
                 place->number) < (int)size)
        return;
    memset(place->route, 0, size);
    snprintf(place->route, size, "%.*s/%x", (int)strlen(TEMPLATE), name_of(folder), place->number);
    place->linked = in_memory;
}

bool kiln_pocl_place_choose(struct kiln_pocl_place *out, enum kiln_pocl_medium medium)
{
    char cache[PATH_MAX];
    if (!kiln_pocl_cache_path(cache))
        return false;
    pthread_mutex_lock(&lock);
    struct kiln_pocl_folder *folder = find_folder(medium, cache);
    const bool usable = folder && folder->inode;
    if (usable)
        *out = (struct kiln_pocl_place){.folder = folder, .number = folder->places++};
    pthread_mutex_unlock(&lock);
    if (usable)
        choose_route(out);
    return usable;
}

static bool make_link(const struct kiln_pocl_folder *folder)
{
    char path[PATH_MAX];
    struct stat info;
    if (!format_path(path, "%s/%s", folder->cache, name_of(folder)))
        return false;
    if (!lstat(path, &info))
        return S_ISLNK(info.st_mode) && info.st_uid == geteuid();
    sweep(folder->cache, folder->cache);
    return !symlink(folder->path, path);
}

static bool format_place(char out[PATH_MAX], const struct kiln_pocl_place *place)
{
    return format_path(out, "%s/%x", place->folder->path, place->number);
}

int kiln_pocl_place_open(const struct kiln_pocl_place *place, bool only_new)
{
    struct kiln_pocl_folder *folder = place->folder;
    make_cache(folder->cache);
    pthread_mutex_lock(&lock);
    bool ready = is_held(folder);
    if (!ready) {
        mkdir(folder->path, 0700);
        ready = hold(folder);
    }
    ready = ready && (!place->linked || make_link(folder));
    pthread_mutex_unlock(&lock);

    char path[PATH_MAX];
    if (!ready || !format_place(path, place) ||
        (mkdir(path, 0700) && (only_new || errno != EEXIST)))
        return -1;
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

bool kiln_pocl_place_has(const struct kiln_pocl_place *place, const char *name)
{
    char path[PATH_MAX];
    return format_path(path, "%s/%s%s", place->folder->cache, place->route, name) &&
           !access(path, R_OK) && is_held(place->folder);
}

void kiln_pocl_place_remove(const struct kiln_pocl_place *place)
{
    char path[PATH_MAX];
    if (is_held(place->folder) && format_place(path, place))
        remove_tree(path);
}

static bool is_busy(const char *thread)
{
    char path[PATH_MAX], line[64] = "";
    format_path(path, "/proc/self/task/%s/stat", thread);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    /* The state follows the thread's name, which is in parentheses. */
    const char *end = read(fd, line, sizeof line - 3) > 0 ? strrchr(line, ')') : NULL;
    close(fd);
    return end && (end[2] == 'R' || end[2] == 'D');
}

static bool others_sleep(void)
{
    DIR *listing = opendir("/proc/self/task");
    if (!listing)
        return false;
    unsigned busy = 0;
    for (const struct dirent *entry; busy < 2 && (entry = readdir(listing));)
        busy += *entry->d_name != '.' && is_busy(entry->d_name);
    closedir(listing);
    return busy < 2;
}

/*
 * A program may exit with launches queued, and PoCL aborts if their code goes first. None is due
 * while its threads sleep. Two looks in a row must say so, since one thread may wake another.
 */
static bool await_quiet(void)
{
    for (int pauses = 0; pauses < EXIT_PAUSES; pauses++) {
        if (others_sleep() && others_sleep()) // NOLINT(misc-redundant-expression)
            return true;
        usleep(EXIT_PAUSE_MICROSECONDS);
    }
    return false;
}

__attribute__((destructor)) static void remove_at_exit(void)
{
    if (pthread_mutex_trylock(&lock))
        return;
    struct kiln_pocl_folder *first = folders && await_quiet() ? folders : NULL;
    for (struct kiln_pocl_folder *folder = first; folder; folder = folder->next) {
        if (!folder->mapping)
            continue;
        munmap(folder->mapping, 1);
        folder->mapping = NULL;
        remove_unless_held(folder->path, folder->cache);
    }
    pthread_mutex_unlock(&lock);
}
