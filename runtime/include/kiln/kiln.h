/*
 * Kiln: OpenCL kernels from stored binaries, with no compiler running.
 *
 * One call replaces clCreateProgramWithSource() and clBuildProgram(), and keeps a cache:
 *
 *     cl_program program = kiln_cached_program(context, source, options, NULL, &status);
 *
 * A bundle is a file of kernels that `kiln build` makes. A runtime finds them by name:
 *
 *     kiln_runtime *runtime;
 *     cl_kernel kernel;
 *     kiln_open(&runtime, "app.kiln", context, device, NULL, NULL);
 *     kiln_create_kernel(&kernel, runtime, "gemm", "-DT=float -DTILE=16", NULL);
 *     kiln_close(runtime);
 *
 * A variant is one program with one set of build options. A request for it tries each bundle, then
 * the builds that `kiln update` has made for the machine, then the local cache. That is a hit if
 * one of them has a usable binary. Otherwise it is a miss, and the driver builds the source.
 *
 * Compile kiln.c, the core, with your program. Or link with libkiln, which adds the last part of
 * this header: `pkg-config --cflags --libs kiln`. The name `kiln-only` leaves out the OpenCL
 * loader.
 *
 * Caveats
 * - A bundle is executable code. Trust it as you would a shared library: its checksums catch
 *   damage, not forgery.
 * - A program that is asked for by name is shared between callers, with its program-scope
 *   variables.
 * - Do not build or compile a program from Kiln again. Ask Kiln with the new options.
 * - A miss runs the driver's compiler on the calling thread, which may need 8 MiB of stack.
 * - Kernels give the same results and errors on a hit as on a miss. But they are the driver's own,
 *   so on a hit these queries answer as they do for any binary:
 *       CL_PROGRAM_SOURCE         is empty: call kiln_get_program_source()
 *       CL_PROGRAM_BUILD_LOG      lacks the compiler's warnings
 *       CL_PROGRAM_BUILD_OPTIONS  is empty on Rusticl and Clover
 *       CL_KERNEL_ATTRIBUTES      is empty on PoCL and Intel's CPU runtime
 *       clGetKernelArgInfo()      gives CL_KERNEL_ARG_INFO_NOT_AVAILABLE on Intel's CPU runtime, on
 *                                 Clover, and on PoCL without -cl-kernel-arg-info
 * - Kernels may also be listed in another order. On a miss too, a shared program's reference count
 *   includes the runtime's own.
 *
 * Threads and processes
 * - Every function but kiln_close() may be called from several threads at once. A named variant is
 *   built or loaded once per runtime, however many threads ask.
 * - The child of a fork() may use and close a runtime, as far as its driver allows.
 * - Kiln acts only inside a call that you make, except after kiln_preload(). It does nothing at
 *   exit, so a build is stored by the time that its call returns.
 * - You may close all descriptors, change user or limit the size of files between calls. A file
 *   that Kiln can no longer read is then a miss, and one that it cannot write is not stored.
 * - A thread that takes on a seccomp filter still reads bundles and the cache, but stores nothing.
 *   Beyond the driver's system calls, a hit needs geteuid, getpid and utimensat, and on PoCL statfs
 *   and pipe2.
 * - Kiln never exits, and prints only when logging is on. A set-uid program ignores its variables.
 *
 * On Windows
 * - Every text is UTF-8, whatever the code page is. The `argv` of main() is not.
 * - A path may have a drive or a share, either kind of slash, and more than 260 characters. A build
 *   whose -I folder ends in a backslash is never cached, since drivers read it differently.
 * - Variables may be set with _putenv() or with SetEnvironmentVariable().
 * - A descriptor is one from _open() or _open_osfhandle(), of the C library that Kiln is built
 *   with.
 *
 * On failure `*out` is set to NULL. Besides the errors that it lists, a function may return
 * KILN_ERROR_ARGUMENT, KILN_ERROR_MEMORY and KILN_ERROR_OPENCL.
 */
#ifndef KILN_KILN_H
#define KILN_KILN_H

/* What OpenCL's headers would choose, without their message. */
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif

#include <CL/cl.h>
#include <kiln/error.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KILN_VERSION "0.3.0"

/* The version of the library in use, which may be newer than KILN_VERSION. */
KILN_API const char *kiln_version(void);

/* ---- One call --------------------------------------------------------------------------------*/

typedef struct kiln_options kiln_options;

/*
 * Creates a program and builds it for every device of `context`. As with clLinkProgram(), a build
 * that fails still returns its program, so that you can read the log: test `*status`, and release
 * any program that is not NULL. `options`, `settings` and `status` may be NULL.
 *
 * It looks in the bundles of KILN_BUNDLE and of `settings`, and in the local cache, which is on as
 * with KILN_FLAG_USER_CACHE. One that cannot be used costs only time. If any device has no binary,
 * it builds the source for all, and caches the binaries. On PoCL and Oclgrind it caches only the
 * source, which hits once kiln_warm_up() has built it. Under `kiln record` and `kiln run` it hands
 * every source to OpenCL, where those commands see it.
 *
 * Each call makes a new program, and holds nothing once it has returned. With CL/opencl.hpp, wrap
 * the result as cl::Program(program, false) before you test `*status`.
 *
 * Errors are those of clCreateProgramWithSource() and clBuildProgram(); CL_INVALID_VALUE for
 * settings that kiln_open() refuses; and CL_INVALID_PLATFORM if OpenCL's functions are not found. A
 * build that a bundle knows to fail is compiled again, for its log. Strict mode compiles nothing:
 * such a build then gives its code with no log, and a miss is CL_COMPILER_NOT_AVAILABLE.
 */
KILN_API cl_program kiln_cached_program(cl_context context, const char *source, const char *options,
                                        const kiln_options *settings, cl_int *status);

/* ---- Settings --------------------------------------------------------------------------------*/

/* Setting KILN_STRICT, KILN_LOG or KILN_DISABLE to 1 in the environment also turns one on. */
enum kiln_flag {
    KILN_FLAG_STRICT = 1,  /* a miss is KILN_ERROR_MISS; nothing is built from source */
    KILN_FLAG_LOG = 2,     /* one line on standard error for each hit or miss */
    KILN_FLAG_DISABLE = 4, /* binaries are ignored and all is built from source; beats STRICT */

    /*
     * Turns the local cache on even if neither `cache_dir` nor KILN_CACHE_DIR names a folder. It is
     * then `kiln` in $XDG_CACHE_HOME or ~/.cache, on macOS in ~/Library/Caches, and on Windows in
     * %LOCALAPPDATA%. There is none on Android, or if the home is missing or another user's. A
     * process that has a seccomp filter of its own stores only in a `cache_dir`.
     */
    KILN_FLAG_USER_CACHE = 8,

    /* A warm-up loads the binaries that it finds, and replaces any that the driver refuses. */
    KILN_FLAG_CHECK = 16
};

/*
 * Where a bundle is. Start from zeros, and set `path`; or `bytes` and `size`; or `descriptor`,
 * `offset` and `size`. With none of them it is absent. This struct never grows.
 */
typedef struct kiln_bundle_spec {
    const char *path;  /* a bundle, or a folder of them */
    const void *bytes; /* at any alignment; borrowed for the one call, or until kiln_close() */
    uint64_t size;
    uint64_t offset; /* of the bundle in the descriptor's file */
    int descriptor;  /* above 0; borrowed as `bytes` are: see kiln_open_descriptor() */
} kiln_bundle_spec;

/* Any function. Cast it to its real type to call it. */
typedef void (*kiln_function)(void);

/*
 * Looks up a function of OpenCL's, such as "clGetPlatformIDs", or returns NULL. With this a program
 * needs no link to OpenCL. Kiln finds its own functions in the same way, in the first of these:
 *
 * - What the program's own calls would reach: a preloaded layer, a loader, or a framework's stubs.
 * - A loader that the process has opened under any name. The core skips this step.
 * - On Linux libOpenCL.so.1, and on Linux and Android the libraries of phones' vendors. On macOS
 *   OpenCL.framework. On Windows OpenCL.dll, beside the program or in the system's folder.
 *
 * A library that it opens stays loaded. If there is none, kiln_open() fails with KILN_ERROR_OPENCL
 * and CL_PLATFORM_NOT_FOUND_KHR, and the next call looks again.
 */
KILN_API kiln_function kiln_opencl_function(const char *name);

/* Start from KILN_OPTIONS_INIT. Later releases add fields at the end only. Strings are copied. */
struct kiln_options {
    size_t size;             /* sizeof(kiln_options) */
    uint64_t flags;          /* any of enum kiln_flag */
    const char *kernel_path; /* see kiln_set_kernel_path(), or NULL; only a runtime has one */

    /*
     * The folder of the local cache. NULL means KILN_CACHE_DIR, and "" none. Kiln ignores an entry
     * that another user could have written. A folder that is full or read-only costs only time.
     */
    const char *cache_dir;

    /*
     * Its size cap in bytes. 0 means KILN_CACHE_LIMIT, or else 256 MiB. The entries that were used
     * longest ago go first. Kiln also leaves 256 MiB of the disk free, or 5% of a small one.
     */
    uint64_t cache_limit;

    /* More bundles, searched last and in this order. One that does not open is passed over. */
    const kiln_bundle_spec *bundles;
    size_t bundle_count;

    /*
     * Takes the place of kiln_opencl_function(). Set it if you have opened OpenCL in a way of your
     * own, or if your program has variables with the names of OpenCL's functions.
     *
     * It may return NULL. Kiln always needs clCreateProgramWithSource, clCreateProgramWithBinary,
     * clBuildProgram, clGetProgramInfo, clGetDeviceInfo, clGetPlatformInfo, clReleaseProgram and
     * clReleaseKernel. A runtime also needs clCreateKernel, clRetainContext and clReleaseContext.
     * Without clGetContextInfo, kiln_cached_program() always builds from source. Without
     * clCreateKernelsInProgram, clGetKernelInfo or clGetKernelWorkGroupInfo, the cache gets no new
     * binaries. If any other is missing, only the feature that uses it fails.
     */
    kiln_function (*find_function)(void *user, const char *name);

    /*
     * Turns logging on, and takes each line in place of standard error, with no "kiln: " and no
     * newline. Several threads may call it at once. It must not call Kiln.
     */
    void (*log)(void *user, const char *line);
    void *user; /* for those two */

    /*
     * A text that counts as part of the driver, for changes that Kiln cannot see, such as new
     * firmware. On Android give the build fingerprint. A binary is used only under the salt that it
     * was built with, unless it is for a family of devices, as from `kiln build --target`. NULL
     * means KILN_SALT, and "" none. `kiln build` and `kiln-device` read that variable too.
     */
    const char *salt;
};

#define KILN_OPTIONS_INIT                                                       \
    {                                                                           \
        sizeof(kiln_options), 0, NULL, NULL, 0, NULL, 0, NULL, NULL, NULL, NULL \
    }

/* ---- Opening and closing ---------------------------------------------------------------------*/

/* Serves one device of one context. */
typedef struct kiln_runtime kiln_runtime;

/*
 * Opens a bundle for `device`, and retains `context` until kiln_close(). `options` may be NULL. The
 * bundle's file may be replaced meanwhile: the runtime goes on reading the one that it opened.
 *
 * A NULL path means the list in KILN_BUNDLE, separated by colons, or on Windows by semicolons. The
 * first bundle that has a name gives its meaning, and binaries are sought in all. One that cannot
 * be opened is skipped, unless none can.
 *
 * With an empty path, or no list, there is no bundle. The kernel path, the local cache,
 * kiln_warm_up() and kiln_build_program() still work.
 *
 * Errors: KILN_ERROR_IO, KILN_ERROR_FORMAT, KILN_ERROR_VERSION.
 */
KILN_API kiln_status kiln_open(kiln_runtime **out, const char *bundle_path, cl_context context,
                               cl_device_id device, const kiln_options *options,
                               kiln_error **error);

/* The same for a bundle in memory, at any alignment. The bytes are borrowed until kiln_close(). */
KILN_API kiln_status kiln_open_memory(kiln_runtime **out, const void *bundle, size_t size,
                                      cl_context context, cl_device_id device,
                                      const kiln_options *options, kiln_error **error);

/*
 * The same for `size` bytes at `offset` in an open file, as Android gives an asset. A size of 0
 * runs to the file's end. The descriptor stays yours: keep it open until kiln_close(), then close
 * it. If you close it early, later requests fail and say so. Kiln does not use or move its
 * position.
 */
KILN_API kiln_status kiln_open_descriptor(kiln_runtime **out, int descriptor, uint64_t offset,
                                          uint64_t size, cl_context context, cl_device_id device,
                                          const kiln_options *options, kiln_error **error);

/*
 * Accepts NULL. Kernels and programs that the caller holds stay valid, even once a plug-in that
 * holds libkiln is unloaded. Close each runtime before that; at exit there is no need.
 */
KILN_API void kiln_close(kiln_runtime *runtime);

/* ---- Kernels and programs --------------------------------------------------------------------*/

/*
 * Creates a kernel, which the caller releases with clReleaseKernel(). On a miss it is built from
 * the bundled source.
 *
 * `kernel_name` is `kernel`, or `program:kernel` where programs share the name. `variant_options`
 * is the variant's own part of the build options, or NULL. Spacing, and the order and repeats of
 * its -D options, do not matter. The manifest's and the program's options are added. So are this
 * device's values of the program's tuned macros, unless the options define one of those.
 *
 * Errors: KILN_ERROR_NOT_FOUND, KILN_ERROR_AMBIGUOUS, KILN_ERROR_VARIANT, KILN_ERROR_BUILD,
 * KILN_ERROR_MISS, KILN_ERROR_LIMIT; KILN_ERROR_FORMAT or KILN_ERROR_IO when the name or the source
 * cannot be read.
 */
KILN_API kiln_status kiln_create_kernel(cl_kernel *out, kiln_runtime *runtime,
                                        const char *kernel_name, const char *variant_options,
                                        kiln_error **error);

/* Gets a built program by its name, such as "gemm.cl". The caller releases it. Errors as above. */
KILN_API kiln_status kiln_get_program(cl_program *out, kiln_runtime *runtime,
                                      const char *program_name, const char *variant_options,
                                      kiln_error **error);

/*
 * Replaces clCreateProgramWithSource() and clBuildProgram(). `options` is complete, or NULL.
 * Includes are searched in the current folder, then in the -I folders. Each call makes a new
 * program, with variables of its own. The runtime does not hold it: the caller's release frees it.
 *
 * Errors: KILN_ERROR_BUILD, KILN_ERROR_MISS.
 */
KILN_API kiln_status kiln_build_program(cl_program *out, kiln_runtime *runtime, const char *source,
                                        const char *options, kiln_error **error);

/*
 * Looks up the local size that `kiln tune` chose for a kernel of this runtime and a global size of
 * 1 to 3 dimensions. Fills `local[0]` to `local[dimensions - 1]`; zeros mean "pass NULL".
 *
 * Errors: KILN_ERROR_NOT_FOUND if no bundle has a result for this device and size that
 * `kiln tune` has checked, and that the kernel still takes.
 */
KILN_API kiln_status kiln_get_tuned_size(size_t *local, kiln_runtime *runtime, cl_kernel kernel,
                                         cl_uint dimensions, const size_t *global,
                                         kiln_error **error);

/*
 * The value that a kernel of this runtime was built with for a macro, such as a tuned one, as its
 * -D gave it. The caller passes it to kiln_free().
 *
 * Errors: KILN_ERROR_NOT_FOUND if no -D did.
 */
KILN_API kiln_status kiln_get_macro(char **out, kiln_runtime *runtime, cl_kernel kernel,
                                    const char *name, kiln_error **error);

/* Accepts NULL. */
KILN_API void kiln_free(void *block);

/* For clEnqueueNDRangeKernel(). A `local` of zeros means "pass NULL". This struct never grows. */
typedef struct kiln_launch_sizes {
    cl_uint dimensions;
    size_t offset[3], global[3], local[3];
} kiln_launch_sizes;

/*
 * The sizes of a launch that the manifest declares for a kernel of this runtime, as they come out
 * with its macros. `index` counts that kernel's launches from 0, the program's before the
 * variant's.
 *
 * Errors: KILN_ERROR_NOT_FOUND if there are not that many.
 */
KILN_API kiln_status kiln_get_launch(kiln_launch_sizes *sizes, kiln_runtime *runtime,
                                     cl_kernel kernel, size_t index, kiln_error **error);

/* ---- Warming up ------------------------------------------------------------------------------*/

typedef enum kiln_warm_outcome {
    KILN_WARM_STARTING = 1, /* the compiler is about to run; one of the others will follow */
    KILN_WARM_BUILT = 2,    /* its binary loads, and is in the cache */
    KILN_WARM_SKIPPED = 3,  /* it is not for this device, or a warm-up can keep no binary of it */
    KILN_WARM_FAILED = 4,   /* it does not compile, or its binary does not load */
    KILN_WARM_CRASHED = 5   /* earlier processes ended while the driver was at work on it */
} kiln_warm_outcome;

/* One variant of a warm-up. It lasts until the callback returns, and grows at the end only. */
typedef struct kiln_progress {
    size_t done;  /* variants that have their outcome, with this one unless it is starting */
    size_t total; /* variants that had no binary; it grows if a tuned one falls back */
    kiln_warm_outcome outcome;
    int optional;        /* not 0 if the warm-up succeeds even when this variant fails */
    const char *program; /* its name; that of source text is made from its key */
    const char *options; /* the variant's own */
    const char *key;     /* the variant key as 32 hex digits */
    const char *detail;  /* why it has no binary, or "" */
    const char *log;     /* the compiler's, or "" */
} kiln_progress;

typedef enum kiln_warm_answer {
    KILN_WARM_GO_ON = 0,
    KILN_WARM_CANCEL = 1,
    KILN_WARM_SKIP = 2 /* leaves out a variant that is starting */
} kiln_warm_answer;

typedef kiln_warm_answer kiln_progress_callback(const kiln_progress *progress, void *user);

/*
 * Builds each variant that has no binary for this device, checks that its binary loads, and stores
 * it in the local cache. With nothing to do it compiles and loads nothing, so call it at every
 * start. `progress` may be NULL. It is called before each build and after each variant.
 *
 * It builds what the open bundles declare, what the cache holds as source only, and what the cache
 * holds for an earlier driver of this device. Of tuned candidates it builds the one that this
 * device gets, and the default if that one fails.
 *
 * It skips a variant that needs what the device lacks, or has no kernel. It also skips links,
 * objects, SPIR-V modules with specialisation constants, and builds with -cl-denorms-are-zero. Some
 * drivers' binaries of those are wrong, and only `kiln build` and `kiln cache finish` can tell.
 *
 * All happens on the calling thread, which needs the stack of a compiler: 8 MiB is enough. Other
 * threads may use the runtime meanwhile. Each binary is stored as soon as it is built, so after a
 * cancel or a kill the next call goes on from there.
 *
 * A variant that fails does not stop the others. The next six starts repeat its outcome and its log
 * without compiling. Then it is tried again, since memory may have been short, and later tries are
 * rarer. One that a process did not survive is built last by the next call. It is KILN_WARM_CRASHED
 * once it has ended two processes in the compiler, or one as its binary was loaded.
 *
 * It does nothing with KILN_FLAG_DISABLE, or under `kiln record` and `kiln run`. Strict mode does
 * not stop it, unless KILN_STRICT is set and one of Kiln's layers is loaded, which then refuses.
 *
 * Errors: KILN_ERROR_BUILD, once all else is done, for the first variant that failed, unless it is
 * `optional` or `may_fail` or is only in the cache; KILN_ERROR_CANCELLED; KILN_ERROR_ARGUMENT if
 * there is no cache; KILN_ERROR_IO if it cannot be written; KILN_ERROR_LIMIT if `cache_limit` is
 * too small; KILN_ERROR_MISS if the driver cannot be told from another; KILN_ERROR_FORMAT. What was
 * stored before an error stays.
 */
KILN_API kiln_status kiln_warm_up(kiln_runtime *runtime, kiln_progress_callback *progress,
                                  void *user, kiln_error **error);

/*
 * Writes the runtime's one bundle to `path`, with the binaries that the cache has of its variants
 * for this device. Other targets keep theirs. `path` may be the bundle's own: it is replaced in one
 * step, or not at all.
 *
 * Errors: KILN_ERROR_IO, KILN_ERROR_FORMAT; KILN_ERROR_ARGUMENT unless there is a cache and exactly
 * one bundle.
 */
KILN_API kiln_status kiln_save_bundle(kiln_runtime *runtime, const char *path, kiln_error **error);

/*
 * Removes Kiln's files from the runtime's local cache, and no others. That also forgets which
 * binaries have crashed the driver.
 *
 * Errors: KILN_ERROR_IO.
 */
KILN_API kiln_status kiln_clear_cache(kiln_runtime *runtime, kiln_error **error);

/* ---- Where programs came from ----------------------------------------------------------------*/

typedef enum kiln_origin {
    KILN_ORIGIN_BUNDLE = 1,
    KILN_ORIGIN_CACHE = 2,
    KILN_ORIGIN_SOURCE = 3
} kiln_origin;

/* Why a program was built from source. Later releases may add reasons. */
typedef enum kiln_reason {
    KILN_REASON_NONE = 0,            /* it was not: a hit */
    KILN_REASON_NO_BUNDLE = 1,       /* no bundle is open */
    KILN_REASON_UNKNOWN_VARIANT = 2, /* no bundle has this source with these options */
    KILN_REASON_OTHER_TARGET = 3,    /* the bundle was built for other devices or drivers */
    KILN_REASON_NOT_BUILT = 4,       /* the variant is known, but has no binary for this target */
    KILN_REASON_DAMAGED = 5,         /* the entry fails its checksum, or cannot be read */
    KILN_REASON_REJECTED = 6,        /* the driver refused the binary */
    KILN_REASON_UNKEYABLE = 7,       /* the build depends on something that Kiln cannot see */
    KILN_REASON_DISABLED = 8,        /* KILN_FLAG_DISABLE */
    KILN_REASON_CRASHED = 9          /* an earlier process ended while it was loading the binary */
} kiln_reason;

/* A reason as the log prints it, such as "unknown-variant". Never NULL. */
KILN_API const char *kiln_reason_text(kiln_reason reason);

/*
 * Owned by the runtime, and unchanged while both it and the program live. Later releases add fields
 * at the end.
 */
typedef struct kiln_report {
    kiln_origin origin;
    kiln_reason reason;
    const char *detail;   /* the reason in full, such as the target field that differs, or "" */
    const char *program;  /* the program's name, or "" for source text */
    const char *options;  /* the complete build options */
    const char *key;      /* the variant key as 32 hex digits, or "" if it cannot be keyed */
    uint64_t nanoseconds; /* spent loading or building it */
} kiln_report;

/*
 * Reports on a program of this runtime. A kernel's program is its CL_KERNEL_PROGRAM.
 *
 * Errors: KILN_ERROR_NOT_FOUND if the program is not from this runtime.
 */
KILN_API kiln_status kiln_get_report(const kiln_report **out, kiln_runtime *runtime,
                                     cl_program program, kiln_error **error);

/* Counts of programs, not of calls. Start from KILN_STATS_INIT. Grows at the end only. */
typedef struct kiln_stats {
    size_t size;                 /* sizeof(kiln_stats) */
    uint64_t from_bundle;        /* loaded from a bundle */
    uint64_t from_cache;         /* loaded from the local cache */
    uint64_t from_source;        /* built from source */
    uint64_t failed;             /* did not compile, or missed in strict mode */
    uint64_t load_nanoseconds;   /* spent on the first two */
    uint64_t source_nanoseconds; /* spent on the last two */
} kiln_stats;

#define KILN_STATS_INIT                      \
    {                                        \
        sizeof(kiln_stats), 0, 0, 0, 0, 0, 0 \
    }

KILN_API kiln_status kiln_get_stats(kiln_stats *stats, kiln_runtime *runtime, kiln_error **error);

#ifndef KILN_CORE_ONLY
/* ---- Only in libkiln -------------------------------------------------------------------------*/

/*
 * Optional. Spares the driver the compiling that it does for itself: Mesa's as it starts, and
 * NVIDIA's for a context. Call it first thing in main(); `bundle_path` is as for kiln_open().
 *
 * If the bundle carries that code, this adds it to the driver's cache. If the driver cannot write
 * its cache, this also sets the driver's variable in the environment to a private folder, unless
 * the process has other threads. Both must come before the first OpenCL call, except that NVIDIA's
 * code can be added until clCreateContext(). What cannot be done is no error.
 *
 * Errors: KILN_ERROR_IO, KILN_ERROR_FORMAT, KILN_ERROR_VERSION, if the bundle does not open.
 */
KILN_API kiln_status kiln_prepare_driver(const char *bundle_path, kiln_error **error);

/* The same for a bundle in memory. The bytes are not used after the call. */
KILN_API kiln_status kiln_prepare_driver_memory(const void *bundle, size_t size,
                                                kiln_error **error);

/* The arguments of one kiln_create_kernel() call. This struct never grows. */
typedef struct kiln_kernel_spec {
    const char *kernel_name;
    const char *variant_options;
} kiln_kernel_spec;

/*
 * Starts loading these kernels' binaries on up to four threads, in order, and returns at once. The
 * list is copied. Nothing is built from source and no lookup fails here: kiln_create_kernel() does
 * both when its turn comes. kiln_close() drops the loads that have not begun. On a driver where
 * threads gain nothing, which today is any but PoCL, this does nothing.
 *
 * These are the only threads that Kiln starts. They call the driver, as threads of your own would.
 * So create the kernels, or call kiln_close(), before you close descriptors wholesale or exit.
 */
KILN_API kiln_status kiln_preload(kiln_runtime *runtime, const kiln_kernel_spec *kernels,
                                  size_t count, kiln_error **error);

/* What is known of an argument's type. An unknown text is "". This struct never grows. */
typedef struct kiln_argument_type {
    char declared[56]; /* as CL_KERNEL_ARG_TYPE_NAME gives it, such as "float*" or "image2d_t" */
    char launched[8]; /* of the `tensor` that the manifest's launches pass there, such as "float" */
} kiln_argument_type;

/*
 * Fills in the first `count` arguments of a kernel, which need not be of this runtime. On a hit,
 * `declared` is what the driver said of the source build, even if it says nothing of the binary.
 * Most drivers say it only under the option -cl-kernel-arg-info.
 */
KILN_API kiln_status kiln_get_argument_types(kiln_argument_type *types, cl_uint count,
                                             kiln_runtime *runtime, cl_kernel kernel,
                                             kiln_error **error);

/* ---- The kernel library ----------------------------------------------------------------------*/

/* Each query returns one block of memory, which the caller passes to kiln_free(). */

/* The name of the program that has a kernel. Errors: KILN_ERROR_NOT_FOUND, KILN_ERROR_AMBIGUOUS. */
KILN_API kiln_status kiln_get_program_name(char **out, kiln_runtime *runtime,
                                           const char *kernel_name, kiln_error **error);

/*
 * A program's source, with its includes filled in.
 *
 * Errors: KILN_ERROR_NOT_FOUND; KILN_ERROR_MISS if the bundle was built with --no-source.
 */
KILN_API kiln_status kiln_get_program_source(char **out, kiln_runtime *runtime,
                                             const char *program_name, kiln_error **error);

/* The bundles' program names: a sorted array that ends with NULL. */
KILN_API kiln_status kiln_list_programs(char ***out, kiln_runtime *runtime, kiln_error **error);

/* The same for kernel names, each as kiln_create_kernel() takes it. */
KILN_API kiln_status kiln_list_kernels(char ***out, kiln_runtime *runtime, kiln_error **error);

/*
 * For editing kernels under a running program. Sets the kernel path: a folder, laid out like the
 * library, whose sources and headers win over the bundled ones. NULL or "" unsets it.
 *
 * The files are read at each request, so an edited file never gets a stale binary, and an unchanged
 * one still hits. Kernel names come from the bundle, so ask for a new kernel as `program:kernel`. A
 * program that no bundle has is served in that way too, given its complete options. Over a bundle
 * with no source, the folder must have all of a program's files or none.
 *
 * Errors: KILN_ERROR_IO if it is not a folder.
 */
KILN_API kiln_status kiln_set_kernel_path(kiln_runtime *runtime, const char *folder,
                                          kiln_error **error);

/* The kernel path, or "" if there is none. */
KILN_API kiln_status kiln_get_kernel_path(char **out, kiln_runtime *runtime, kiln_error **error);
#endif

#ifdef __cplusplus
}
#endif

#endif
