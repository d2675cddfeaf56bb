/*
 * restless SEED [PLUGIN]
 *
 * Builds and launches kernels, and in between does all that a program may do to a library inside
 * it, in an order that the seed gives. It prints each step and each result, and fails if a result
 * is wrong or one of its own files was touched. With PLUGIN, which is tests/plugins/builder.c, its
 * programs come from libkiln; the output is the same.
 *
 * It runs in a folder of its own, and deletes what is in `bundles`, `cache` and `driver` there.
 * With the seed `all` it builds and launches what a bundle should hold, and goes on under a filter.
 */
#undef NDEBUG

#include "tests/support/builder.h"
#include "tests/support/seeded.h"

#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    VARIANTS = 3,
    BUNDLED_VARIANTS = 2,
    SHAPES = 4, /* the first is declared, and the last is left to the driver */
    MOST_GROUPS = 4,
    MOST_ITEMS = 4200,
    OWN_FILES = 6,
    NOBODY = 65534
};

static const char *const source =
    "kernel void mark(global int *out) {\n"
    "    out[get_global_id(0)] = N * 10000 + get_local_size(0) * 100 + get_global_id(0);\n"
    "}\n";
static const struct {
    size_t local, offset;
} shapes[SHAPES] = {{4, 0}, {2, 0}, {8, 3}, {0, 0}};
/* Larger than any work-group, so that PoCL can only take groups of one. */
static const size_t primes[MOST_GROUPS] = {4099, 4111, 4127, 4129};
static const char own_text[] = "the program's own";

static uint64_t seed;
static struct probe_device device;
static cl_mem results;
static struct {
    cl_kernel kernel;
    size_t launched[SHAPES]; /* the most work-groups so far */
} variants[VARIANTS];

static const char *plugin_path;
static void *plugin;
static int own_files[OWN_FILES];
static bool sealed; /* any use of a path is fatal */

/* ---- Kernels ---------------------------------------------------------------------------------*/

static const struct builder *builder(void)
{
    assert(plugin || (plugin = dlopen(plugin_path, RTLD_NOW)));
    return dlsym(plugin, "builder");
}

static void build_variant(unsigned n)
{
    char options[16];
    snprintf(options, sizeof options, "-DN=%u", n);
    cl_program program;
    if (plugin_path) {
        assert((program = builder()->build(&device, source, options)));
    } else {
        program = clCreateProgramWithSource(device.context, 1, &(const char *){source}, NULL, NULL);
        assert(!clBuildProgram(program, 0, NULL, options, NULL, NULL));
    }
    if (variants[n].kernel)
        clReleaseKernel(variants[n].kernel);
    memset(&variants[n], 0, sizeof variants[n]);
    assert((variants[n].kernel = clCreateKernel(program, "mark", NULL)));
    assert(!clSetKernelArg(variants[n].kernel, 0, sizeof results, &results));
    clReleaseProgram(program);
    printf("built %u\n", n);
}

/* `meanwhile` runs while the launch is in the queue, or is NULL. */
static void launch_variant(unsigned n, unsigned shape, void (*meanwhile)(void))
{
    const size_t *given = shapes[shape].local ? &shapes[shape].local : NULL;
    const size_t local = given ? *given : 1, offset = shapes[shape].offset;
    size_t *const launched = &variants[n].launched[shape];
    const size_t groups = 1 + seeded_below(&seed, sealed ? *launched : MOST_GROUPS);
    const size_t global = given ? groups * local : primes[groups - 1];
    cl_int values[MOST_ITEMS] = {0};
    assert(!clEnqueueWriteBuffer(device.queue, results, CL_TRUE, 0, sizeof values, values, 0, NULL,
                                 NULL));
    cl_event gate = clCreateUserEvent(device.context, NULL);
    assert(!clEnqueueNDRangeKernel(device.queue, variants[n].kernel, 1, &offset, &global, given, 1,
                                   &gate, NULL));
    printf("launched %u as %zu by %zu\n", n, global, local);
    if (meanwhile)
        meanwhile();
    assert(!clSetUserEventStatus(gate, CL_COMPLETE) && !clReleaseEvent(gate));
    assert(!clEnqueueReadBuffer(device.queue, results, CL_TRUE, 0, sizeof values, values, 0, NULL,
                                NULL));
    printf("%d\n", values[offset]);
    for (size_t i = 0; i < MOST_ITEMS; i++)
        assert((size_t)values[i] ==
               (i >= offset && i < offset + global ? n * (size_t)10000 + local * 100 + i : 0));
    *launched = groups > *launched ? groups : *launched;
}

/* Once it is sealed, the driver itself can only repeat a shape, on no larger a grid. */
static void launch_any(void (*meanwhile)(void))
{
    unsigned n, shape;
    do {
        n = seeded_below(&seed, VARIANTS);
        shape = seeded_below(&seed, SHAPES);
    } while (sealed ? !variants[n].launched[shape] : !variants[n].kernel);
    launch_variant(n, shape, meanwhile);
}

/* ---- What a host does ------------------------------------------------------------------------*/

static void check_own_files(void)
{
    for (size_t i = 0; i < OWN_FILES && own_files[i]; i++) {
        char text[2 * sizeof own_text];
        assert(pread(own_files[i], text, sizeof text, 0) == sizeof own_text);
        assert(!strcmp(text, own_text) && lseek(own_files[i], 0, SEEK_CUR) == sizeof own_text);
    }
}

static void replace_descriptors(void)
{
    puts("new descriptors");
    check_own_files();
    for (int fd = 3; fd < FD_SETSIZE; fd++)
        close(fd);
    for (size_t i = 0; i < OWN_FILES; i++) {
        char name[] = "own-XXXXXX";
        assert((own_files[i] = mkstemp(name)) > 0);
        assert(write(own_files[i], own_text, sizeof own_text) == sizeof own_text);
    }
}

static void fork_and_wait(void)
{
    puts("a child");
    const pid_t child = fork();
    if (!child)
        exit(7);
    int ending;
    assert(wait(&ending) == child && WIFEXITED(ending) && WEXITSTATUS(ending) == 7);
    assert(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
}

static void unload_plugin(void)
{
    puts("no plug-in");
    if (!plugin)
        return;
    builder()->close();
    assert(!dlclose(plugin));
    plugin = NULL;
}

static int remove_inner(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    (void)info, (void)type;
    if (walk->level)
        remove(path);
    return 0;
}

static void empty_folder(const char *path)
{
    printf("no %s\n", path);
    nftw(path, remove_inner, 16, FTW_DEPTH | FTW_PHYS);
}

static void delete_stores(void)
{
    empty_folder(seeded_below(&seed, 2) ? "bundles" : "cache");
}

static void delete_code(void)
{
    empty_folder("driver");
}

static int give_away(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    (void)info, (void)type, (void)walk;
    return lchown(path, NOBODY, NOBODY);
}

/* As a daemon does, it first hands over what the driver needs. It knows nothing of Kiln's files. */
static void drop_rights(void)
{
    puts("no rights");
    if (!geteuid())
        assert(!chown(".", NOBODY, NOBODY) && !nftw("driver", give_away, 16, FTW_PHYS) &&
               !setgid(NOBODY) && !setuid(NOBODY));
}

static void filter(const unsigned *calls, size_t count, unsigned action)
{
    struct sock_filter code[128] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    unsigned short length = 1;
    for (size_t i = 0; i < count; i++) {
        code[length++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i], 0, 1);
        code[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, action);
    }
    code[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    assert(!syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                    &(struct sock_fprog){length, code}));
}

/* The driver and its linker make none of these calls, so they go on working. */
static void restrict_calls(void)
{
    static const unsigned calls[] = {
        SYS_flock, SYS_waitid,  SYS_linkat, SYS_symlinkat, SYS_fchmod,
#ifdef SYS_link
        SYS_link,  SYS_symlink,
#endif
    };
    const bool fatal = seeded_below(&seed, 2);
    printf("a filter that %s\n", fatal ? "kills" : "refuses");
    filter(calls, KILN_COUNT(calls), fatal ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | EPERM);
}

static void seal(void)
{
    static const unsigned calls[] = {
        SYS_openat,     SYS_faccessat, SYS_statx,      SYS_mkdirat,   SYS_unlinkat, SYS_linkat,
        SYS_symlinkat,  SYS_renameat2, SYS_readlinkat, SYS_utimensat, SYS_execve,   SYS_flock,
#ifdef SYS_newfstatat
        SYS_newfstatat,
#endif
#ifdef SYS_open
        SYS_open,       SYS_access,    SYS_stat,       SYS_lstat,     SYS_mkdir,    SYS_unlink,
        SYS_rmdir,      SYS_link,      SYS_symlink,    SYS_rename,    SYS_readlink, SYS_chmod,
#endif
    };
    puts("sealed");
    filter(calls, KILN_COUNT(calls), SECCOMP_RET_KILL_PROCESS);
    sealed = true;
}

static void finish(int unused)
{
    (void)unused;
    check_own_files();
    exit(0); // NOLINT(bugprone-signal-handler,cert-sig30-c): programs do
}

static void *finish_on_thread(void *unused)
{
    finish(0);
    return unused;
}

static void end(void)
{
    pthread_t thread;
    switch (seeded_below(&seed, 3)) {
    case 0:
        puts("exit from another thread");
        assert(!pthread_create(&thread, NULL, finish_on_thread, NULL));
        pthread_join(thread, NULL);
        break;
    case 1:
        puts("exit from a signal handler");
        sigaction(SIGTERM, &(struct sigaction){.sa_handler = finish}, NULL);
        raise(SIGTERM);
        break;
    default:
        puts("exit");
        finish(0);
    }
}

/* ---- The order -------------------------------------------------------------------------------*/

/* Each comes once: before a launch or while it is queued, and often before a build. */
static void live(void)
{
    void (*events[])(void) = {replace_descriptors, fork_and_wait, unload_plugin, delete_stores,
                              delete_code,         drop_rights,   restrict_calls};
    build_variant(seeded_below(&seed, BUNDLED_VARIANTS));
    for (size_t left = KILN_COUNT(events); left; left--) {
        const unsigned chosen = seeded_below(&seed, left);
        void (*const event)(void) = events[chosen];
        events[chosen] = events[left - 1];
        const bool queued = seeded_below(&seed, 2);
        if (!queued)
            event();
        if (seeded_below(&seed, 2))
            build_variant(seeded_below(&seed, VARIANTS));
        launch_any(queued ? event : NULL);
        check_own_files();
    }
    if (seeded_below(&seed, 4))
        seal();
    for (int i = 0; i < 40; i++)
        launch_any(NULL);
    if (seeded_below(&seed, 2))
        launch_any(end);
    end();
}

int main(int argc, char **argv)
{
    static char line[BUFSIZ];
    setvbuf(stdout, line, _IOLBF, sizeof line);
    assert(argc > 1 && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) && !probe_open(&device));
    results = clCreateBuffer(device.context, 0, MOST_ITEMS * sizeof(cl_int), NULL, NULL);
    plugin_path = argv[2];
    seed = strtoull(argv[1], NULL, 10);
    if (strcmp(argv[1], "all"))
        live();
    for (unsigned n = 0; n < BUNDLED_VARIANTS; n++) {
        build_variant(n);
        launch_variant(n, 0, NULL);
    }
    seal();
    for (int i = 0; i < 40; i++)
        launch_any(NULL);
    return 0;
}
