/*
 * A running program's build is not keyed in these cases:
 *
 * - A header is only in /usr/include or /usr/local/include.
 * - __has_include asks for a name that Clang may bring, other than the compiler's own headers that
 *   Kiln leaves to the driver. PoCL searches no such folder.
 * - A -I names one of the driver's own folders, and the header is both there and in a later one.
 * - A folder from a driver's variable, CPATH, C_INCLUDE_PATH or CPLUS_INCLUDE_PATH has another file
 *   of that name. With -isystem or the like in a variable, any search of a folder is enough.
 * - The folder of the driver's copy of the source has another file of that name, or may have one.
 * - A header is only in the working folder, the program's own text does not include it with "", and
 *   the driver is not known to look there.
 */
#include "cache/source/driver_folders.h"

#include "cache/system.h"

#include <stdio.h>

/* Clang's own order: its headers come before these two folders, or between them. */
#define LOCAL_FOLDER "/usr/local/include"
#define SYSTEM_FOLDER "/usr/include"

static bool look(struct kiln_file_info *info, const char *folder, const char *name)
{
    char path[2 * KILN_PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return kiln_system_stat(info, path);
}

static bool is_in(const char *folder, const char *name)
{
    struct kiln_file_info info;
    return look(&info, folder, name) && info.type != KILN_FILE_FOLDER;
}

static bool is_at(const struct kiln_file_info *info, const char *path)
{
    struct kiln_file_info other;
    return kiln_system_stat(&other, path) && !memcmp(&info->id, &other.id, sizeof other.id);
}

bool kiln_is_compiler_header(const char *name, size_t length)
{
    static const char names[] = "clc/clc.h float.h iso646.h limits.h opencl-c-base.h opencl-c.h "
                                "stdalign.h stdarg.h stdbool.h stddef.h stdint.h stdnoreturn.h ";
    for (const char *at = names; *at; at += strcspn(at, " ") + 1)
        if (strcspn(at, " ") == length && !memcmp(at, name, length))
            return true;
    return false;
}

bool kiln_is_system_header(const char *name)
{
    return *name != '/' &&
           (is_in(LOCAL_FOLDER, name) ||
            (!kiln_is_compiler_header(name, strlen(name)) && is_in(SYSTEM_FOLDER, name)));
}

bool kiln_is_clang_header(const char *name)
{
    /* Families of names, so that those of later releases fall under them too. */
    static const char starts[] =
        "__ ISO_Fortran altivec.h arm64 arm_ armintr.h builtins.h cet.h cpuid.h cuda_wrappers/ "
        "endian.h "
        "float.h fuzzer/ hexagon_ hlsl hvx_ inttypes.h iso646.h limits.h llvm_ mm3dnow.h "
        "mm_malloc.h module.modulemap msa.h omp-tools.h omp.h ompt ompx.h opencl-c "
        "openmp_wrappers/ "
        "orc/ ppc_wrappers/ profile/ ptrauth.h riscv_ sanitizer/ sifive_ std tgmath.h unwind.h "
        "vadefs.h varargs.h wasm_ xray/ yvals_core.h zos_wrappers/ ";
    while (!strncmp(name, "./", 2))
        name += 1 + strspn(name + 1, "/");
    for (const char *at = starts; *at; at += strcspn(at, " ") + 1)
        if (!strncmp(name, at, strcspn(at, " ")))
            return true;
    return !strchr(name, '/') && strstr(name, "intrin");
}

/* NULL for a library, which is searched as its manifest says. */
static const struct kiln_driver_additions *driver_of(const struct kiln_search *search)
{
    return search->input->working_folder_first ? &search->input->build->driver : NULL;
}

bool kiln_driver_may_bring(const struct kiln_search *search, const char *name)
{
    const struct kiln_driver_additions *driver = driver_of(search);
    return driver && (kiln_is_system_header(name) ||
                      (!driver->habits.has_no_own_folders && kiln_is_clang_header(name)));
}

/* Whether the folder has a file of this name that is not the one that Kiln found. */
static bool has_other(const char *folder, const char *name, const struct kiln_found *found)
{
    struct kiln_file_info info;
    return look(&info, folder, name) && info.type != KILN_FILE_FOLDER &&
           !(found->header && !found->header->embedded && is_at(&info, found->place.path));
}

/* ---- Beside the driver's copy of the source --------------------------------------------------*/

/* With its copy elsewhere, a driver may never look in the working folder, and go on to these. */
static bool is_in_a_folder(const struct kiln_search *search, const struct kiln_found *found,
                           struct kiln_header_name name)
{
    KILN_EACH (const struct kiln_place, folder, search->input->folders)
        if (*folder->path && has_other(folder->path, name.spelled, found))
            return true;
    return false;
}

static bool copy_may_differ(const struct kiln_search *search, const struct kiln_found *found,
                            struct kiln_header_name name, const struct kiln_found *includer)
{
    const struct kiln_header_habits *habits = &driver_of(search)->habits;
    const bool beside = name.quoted && !includer->place.path;
    /* Embedded headers are copied to a folder next to the source's copy, which is searched first.
     */
    const bool from_embedded =
        search->embedded.count && !(found->header && found->header->embedded);
    const bool climbs = !strncmp(name.spelled + 2 * !strncmp(name.spelled, "./", 2), "../", 3);
    if (habits->makes_no_copy || !(beside || (from_embedded && climbs)))
        return false;
    char folder[KILN_PATH_BYTES];
    if (!habits->copy_folder || !habits->copy_folder(folder, habits->library))
        return climbs || (found->beside && !habits->searches_working_folder &&
                          is_in_a_folder(search, found, name));
    return (beside && has_other(folder, name.spelled, found)) ||
           (from_embedded && climbs && has_other(folder, strstr(name.spelled, "../") + 3, found));
}

/* ---- A -I that names a folder of the driver's own --------------------------------------------*/

/* Clang ignores such a -I, and searches the folder in its usual place, after all the others. */
static bool is_searched_last(const struct kiln_driver_additions *driver, const char *folder)
{
    struct kiln_file_info info;
    if (!kiln_system_stat(&info, folder))
        return false;
    KILN_EACH (const char *, added, driver->folders)
        if (is_at(&info, *added))
            return true;
    return !driver->habits.has_no_own_folders &&
           (is_at(&info, SYSTEM_FOLDER) || is_at(&info, LOCAL_FOLDER) ||
            is_in(folder, "opencl-c-base.h"));
}

/* The index of the first -I folder that is searched last; the count of folders if there is none. */
static size_t first_moved(struct kiln_search *search)
{
    const struct kiln_places folders = search->input->folders;
    if (!search->first_moved)
        for (search->first_moved = 1; search->first_moved < folders.count; search->first_moved++)
            if (is_searched_last(driver_of(search), folders.items[search->first_moved].path))
                break;
    return search->first_moved;
}

static bool order_may_differ(struct kiln_search *search, const struct kiln_found *found,
                             struct kiln_header_name name)
{
    const struct kiln_places folders = search->input->folders;
    if (name.next)
        return first_moved(search) < folders.count;
    if (!found->next_folder)
        return false;
    const size_t own = found->next_folder - 1;
    if (own < first_moved(search) || !is_searched_last(driver_of(search), folders.items[own].path))
        return false;
    for (size_t i = own + 1; i < folders.count; i++)
        if (has_other(folders.items[i].path, name.spelled, found))
            return true;
    return !driver_of(search)->habits.has_no_own_folders &&
           (kiln_is_clang_header(name.spelled) || has_other(LOCAL_FOLDER, name.spelled, found) ||
            (!has_other(LOCAL_FOLDER, name.spelled, &(struct kiln_found){0}) &&
             has_other(SYSTEM_FOLDER, name.spelled, found)));
}

/* ---- All of them -----------------------------------------------------------------------------*/

static bool additions_may_differ(const struct kiln_driver_additions *driver,
                                 const struct kiln_found *found, struct kiln_header_name name)
{
    KILN_EACH (const char *, folder, driver->folders)
        if (has_other(*folder, name.spelled, found))
            return true;
    return driver->unknown_folders;
}

const char *kiln_driver_may_differ(struct kiln_search *search, const struct kiln_found *found,
                                   struct kiln_header_name name, const struct kiln_found *includer)
{
    const struct kiln_driver_additions *driver = driver_of(search);
    if (!driver || *name.spelled == '/')
        return NULL;
    if (copy_may_differ(search, found, name, includer))
        return "a header that the driver may find beside its own copy of the source";
    if (found->beside)
        return NULL;
    if (found->only_some_drivers && !driver->habits.searches_working_folder)
        return "a header that is only in the working folder, where this driver may not look,";
    if (found->only_some_drivers && kiln_driver_may_bring(search, name.spelled))
        return "a header in the working folder that has the name of one of the compiler's";
    if (additions_may_differ(driver, found, name))
        return "a header that may be in a folder that a variable of the driver's adds";
    if (order_may_differ(search, found, name))
        return "a header that is in several folders, where a -I names one of the driver's own,";
    return NULL;
}
