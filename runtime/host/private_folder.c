#include "runtime/host/private_folder.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A group with its owner's number is taken to be that user's own, as a umask of 002 presumes. */
static bool others_can_write(const struct stat *info)
{
    return info->st_mode & S_IWOTH || (info->st_mode & S_IWGRP && info->st_gid != info->st_uid);
}

/* Whoever can write a folder on the way can put another in the cache's place. */
static bool is_trusted(const struct stat *info, uid_t system)
{
    const bool shared =
        S_ISDIR(info->st_mode) && others_can_write(info) && !(info->st_mode & S_ISVTX);
    return (info->st_uid == geteuid() || info->st_uid == 0 || info->st_uid == system) && !shared;
}

/* Cuts `path` after its last part that exists. False if some part is not to be trusted. */
static bool follow(char *path, struct stat *last)
{
    if (stat("/", last))
        return false;
    const uid_t system = last->st_uid; /* in a user namespace, root has some other number */
    for (char *start = path; *start;) {
        char *end = strchrnul(start + 1, '/');
        const char next = *end;
        struct stat link;
        *end = 0;
        if (lstat(path, &link)) {
            start[start == path] = 0;
            return errno == ENOENT;
        }
        if (stat(path, last) || !is_trusted(&link, system) || !is_trusted(last, system))
            return false;
        *end = next;
        start = end;
    }
    return true;
}

/* Finds the deepest folder of the path that exists. False if the way there is not to be trusted. */
static bool reach(struct stat *last, bool *whole, const char *folder)
{
    char path[PATH_MAX], real[PATH_MAX];
    if (*folder != '/' || snprintf(path, sizeof path, "%s", folder) >= (int)sizeof path ||
        !follow(path, last) || !realpath(path, real) || (strcmp(path, real) && !follow(real, last)))
        return false;
    *whole = !strcmp(path, folder);
    return S_ISDIR(last->st_mode);
}

static bool protects_what_it_holds(const struct stat *folder)
{
    return folder->st_uid == geteuid() || folder->st_mode & S_ISVTX;
}

bool kiln_folder_is_private(const char *folder)
{
    struct stat last;
    bool whole;
    return reach(&last, &whole, folder) &&
           (whole ? last.st_uid == geteuid() && !others_can_write(&last)
                  : protects_what_it_holds(&last));
}

bool kiln_folder_can_hold_private(const char *folder)
{
    struct stat last;
    bool whole;
    return reach(&last, &whole, folder) && protects_what_it_holds(&last);
}
