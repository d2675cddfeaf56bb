/*
 * A program that minds its children, its signals and its files, and may shut itself in. Its
 * arguments are steps, done in order:
 *
 *   load=CLIENT.so    comes first
 *   run=WORDS         calls that client with these arguments
 *   beside=WORDS      the same on another thread, which is not waited for
 *   sh=COMMAND
 *   subreaper         adopts orphans
 *   default, ignore   stops handling SIGCHLD
 *   signalfd          blocks it, to read it later
 *   thread            starts a thread that can take it; that of deaf-thread cannot
 *   child             starts a child, which lives as long as this process
 *   unset=VARIABLE
 *   kill=CALLS        from now on these calls kill the process: exec, fork, files or reboot
 *   deny=CALLS        the same calls fail instead
 *   check             prints whatever has changed
 *   exec              becomes the command that follows
 */
#include "cache/arena.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int (*client)(int count, char **arguments);
static volatile sig_atomic_t signalled;
static size_t first_files, threads = 1;
static atomic_size_t started = 1;
static pid_t own_child;

static void require(bool done, const char *what)
{
    if (done)
        return;
    perror(what);
    exit(3);
}

static void note_signal(int number)
{
    signalled = number;
}

static size_t count_names(const char *path)
{
    DIR *folder = opendir(path);
    require(folder, path);
    size_t count = 0;
    for (const struct dirent *item; (item = readdir(folder));)
        count += *item->d_name != '.';
    closedir(folder);
    return count;
}

/* Newer versions of ocl-icd leave their list of layers open. */
static size_t count_files(void)
{
    static const char layers[] = "/etc/OpenCL/layers";
    size_t count = 0;
    for (int fd = 0; fd < FD_SETSIZE; fd++) {
        char path[32], target[sizeof layers] = "";
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
        count += readlink(path, target, sizeof target - 1) > 0 && strcmp(target, layers);
    }
    return count;
}

static void filter(const char *calls, unsigned action)
{
    static const struct {
        const char *name;
        unsigned numbers[2];
    } kinds[] = {{"exec", {SYS_execve, SYS_execveat}},
                 {"fork", {SYS_clone, SYS_clone3}},
                 {"files", {SYS_flock, SYS_prctl}},
                 {"reboot", {SYS_reboot, SYS_reboot}}};
    size_t kind = 0;
    while (strcmp(kinds[kind].name, calls))
        require(++kind < KILN_COUNT(kinds), calls);
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kinds[kind].numbers[0], 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kinds[kind].numbers[1], 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW), BPF_STMT(BPF_RET | BPF_K, action)};
    const struct sock_fprog program = {KILN_COUNT(code), code};
    require(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
                !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program),
            "seccomp");
}

static void run(char *words)
{
    char *arguments[32] = {"client"};
    int count = 1;
    while (words && count < (int)KILN_COUNT(arguments) - 1)
        arguments[count++] = strsep(&words, " ");
    require(client && !client(count, arguments), "the client");
}

static void *run_beside(void *words)
{
    run(words);
    return NULL;
}

static void check(void)
{
    sigset_t pending;
    sigpending(&pending);
    if (count_names("/proc/self/task") != threads)
        puts("there is another thread");
    if (own_child)
        require(!kill(own_child, SIGKILL) && waitpid(own_child, NULL, 0) > 0, "the child");
    if (waitpid(-1, NULL, WNOHANG | __WALL) >= 0 || errno != ECHILD)
        puts("there is a child");
    if (signalled || sigismember(&pending, SIGCHLD))
        puts("there was a SIGCHLD");
    if (count_files() != first_files)
        puts("the descriptors have changed");
}

static void mask_child_signal(int how)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, SIGCHLD);
    pthread_sigmask(how, &only, NULL);
}

static void *idle(void *unused)
{
    started++;
    while (pause())
        ;
    return unused;
}

static void start_thread(int how)
{
    pthread_t thread;
    mask_child_signal(how);
    require(!pthread_create(&thread, NULL, idle, NULL) && !pthread_detach(thread), "a thread");
    mask_child_signal(SIG_UNBLOCK);
    threads++;
    while (how == SIG_BLOCK && started < threads)
        usleep(100);
}

static void start_child(void)
{
    require((own_child = fork()) >= 0, "fork");
    if (!own_child && !prctl(PR_SET_PDEATHSIG, SIGKILL))
        idle(NULL);
}

/* False if the step is none of those. */
static bool take_habit(const char *name)
{
    if (!strcmp(name, "subreaper"))
        require(!prctl(PR_SET_CHILD_SUBREAPER, 1), name);
    else if (!strcmp(name, "default") || !strcmp(name, "ignore"))
        signal(SIGCHLD, strcmp(name, "ignore") ? SIG_DFL : SIG_IGN);
    else if (!strcmp(name, "signalfd"))
        mask_child_signal(SIG_BLOCK);
    else if (!strcmp(name, "thread") || !strcmp(name, "deaf-thread"))
        start_thread(strcmp(name, "thread") ? SIG_BLOCK : SIG_UNBLOCK);
    else if (!strcmp(name, "child"))
        start_child();
    else
        return false;
    return true;
}

int main(int argc, char **argv)
{
    signal(SIGCHLD, note_signal);
    first_files = count_files();
    for (int i = 1; i < argc; i++) {
        char *value = argv[i];
        const char *name = strsep(&value, "=");
        if (!strcmp(name, "load"))
            *(void **)&client = dlsym(dlopen(value, RTLD_NOW), "main");
        else if (!strcmp(name, "run"))
            run(value);
        else if (!strcmp(name, "beside"))
            require(!pthread_create(&(pthread_t){0}, NULL, run_beside, value), name);
        else if (!strcmp(name, "sh"))
            require(!system(value), name);
        else if (!strcmp(name, "unset") && value)
            unsetenv(value);
        else if (!strcmp(name, "kill") && value)
            filter(value, SECCOMP_RET_KILL_PROCESS);
        else if (!strcmp(name, "deny") && value)
            filter(value, SECCOMP_RET_ERRNO | EPERM);
        else if (!strcmp(name, "check"))
            check();
        else if (!take_habit(name))
            require(!strcmp(name, "exec") && !execvp(argv[i + 1], argv + i + 1), name);
    }
    return 0;
}
