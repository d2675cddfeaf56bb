/*
 * kiln-device builds a bundle's variants on the device that it runs on, and writes a bundle that
 * has their binaries. It needs only the two files:
 *
 *     cc kiln.c kiln-device.c -lz -lxxhash -o kiln-device
 *
 * Its work waits beside the output until that is written: what is built in the folder OUT.work,
 * and what is known of crashes in the files OUT.building and OUT.crashes.
 */
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#if defined _WIN32 && !defined _CRT_SECURE_NO_WARNINGS
#define _CRT_SECURE_NO_WARNINGS /* before any header, since the first one reads it */
#endif

#include <CL/cl_icd.h>
#include <errno.h>
#include <kiln/kiln.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>

#include <shellapi.h>
#ifdef _MSC_VER
#pragma comment(lib, "shell32")
#pragma comment(linker, "/stack:8388608") /* for the driver's compiler */
#endif
#endif

enum {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_MISUSE = 2
};

enum {
    MOST_DEVICES = 64,
    NAME_BYTES = 256,
    KEY_DIGITS = 32
};

static const char usage[] =
    "Usage: kiln-device IN.kiln -o OUT.kiln [OPTIONS]\n"
    "       kiln-device --list\n"
    "\n"
    "Builds a bundle's variants for a device of this machine, checks that each binary loads, and\n"
    "writes the bundle with those binaries added. IN and OUT may be the same file. Kernels can\n"
    "then be asked for by name, even those that the manifest does not list.\n"
    "\n"
    "After a crash or an interruption, run the same command again: what was built waits in the\n"
    "folder OUT.work. A variant on which the last run crashed or was killed then counts as\n"
    "failed. To give it another try, run kiln-device on OUT.\n"
    "\n"
    "options:\n"
    "  -o, --output FILE    the bundle to write\n"
    "  -d, --device DEVICE  a number from --list, or a part of a name; the default is the first\n"
    "                       GPU, or else the first device\n"
    "      --salt TEXT      the salt that the application opens the bundle with, if it has one;\n"
    "                       the default is KILN_SALT\n"
    "  -l, --list           list the devices\n"
    "  -q, --quiet          print only what is left without a binary\n"
    "  -h, --help           print this\n"
    "      --version        print the version\n"
    "\n"
    "The exit status is 0 on success, 1 if anything failed, and 2 for wrong usage. OUT is written\n"
    "even if some variants failed.\n";

struct arguments {
    const char *input, *output, *device, *salt;
    bool list, quiet, help, version;
};

struct device {
    cl_platform_id platform;
    cl_device_id id;
    bool is_gpu;
    char name[2 * NAME_BYTES + 4];
};

struct devices {
    struct device items[MOST_DEVICES];
    size_t count;
};

struct run {
    bool quiet;
    bool crashed;        /* the variant at hand has crashed an earlier run */
    bool needed_crashed; /* one of those is not optional */
    size_t built, skipped, failed;
};

static cl_icd_dispatch cl;

/* ---- The system ------------------------------------------------------------------------------*/

#ifdef _WIN32

/* Kiln's texts are UTF-8. The C library's are in a code page, and its paths end at 260 letters. */
enum {
    MOST_UNITS = 32768
};

/* The result is in `full`. It is empty if the path is not valid. */
static const wchar_t *long_path(wchar_t full[MOST_UNITS + 8], const char *path)
{
    wchar_t given[MOST_UNITS];
    wchar_t *const start = full + 8;
    if (!MultiByteToWideChar(CP_UTF8, 0, path, -1, given, MOST_UNITS) ||
        GetFullPathNameW(given, MOST_UNITS, start, NULL) - 1 >= MOST_UNITS - 1)
        return L"";
    if (*start != L'\\')
        return memcpy(start - 4, L"\\\\?\\", 4 * sizeof *start);
    return start[2] == L'?' || start[2] == L'.'
               ? start
               : memcpy(start - 6, L"\\\\?\\UNC", 7 * sizeof *start);
}

static FILE *open_file(const char *path, const char *mode)
{
    wchar_t full[MOST_UNITS + 8];
    const wchar_t wide_mode[] = {(wchar_t)*mode, L'b', 0};
    return _wfopen(long_path(full, path), wide_mode);
}

static void remove_path(const char *path)
{
    wchar_t full[MOST_UNITS + 8];
    const wchar_t *wide = long_path(full, path);
    if (!DeleteFileW(wide))
        RemoveDirectoryW(wide);
}

static UINT console_page;

/* The console outlives this program. */
static void restore_console(void)
{
    fflush(stdout);
    SetConsoleOutputCP(console_page);
}

/* Gives the arguments in UTF-8, or NULL when memory runs out. */
static char **prepare_process(char **words)
{
    SetErrorMode(SEM_NOGPFAULTERRORBOX); /* an installer must not wait for a crash's dialog */
    console_page = GetConsoleOutputCP();
    if (console_page && !atexit(restore_console))
        SetConsoleOutputCP(CP_UTF8);
    int count;
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), &count);
    words = wide ? calloc((size_t)count + 1, sizeof *words) : NULL;
    for (int i = 0; words && i < count; i++) {
        const int size = WideCharToMultiByte(CP_UTF8, 0, wide[i], -1, NULL, 0, NULL, NULL);
        if (!(words[i] = malloc((size_t)size)))
            return NULL;
        WideCharToMultiByte(CP_UTF8, 0, wide[i], -1, words[i], size, NULL, NULL);
    }
    return words;
}

#else

#define open_file fopen
#define remove_path remove
#define prepare_process(words) (words)

#endif

/* ---- Arguments -------------------------------------------------------------------------------*/

static int misuse(const char *problem, const char *word)
{
    fprintf(stderr, "kiln-device: %s%s; see --help\n", problem, word);
    return EXIT_MISUSE;
}

static int read_arguments(struct arguments *out, char **words)
{
    const struct option {
        const char *brief, *name;
        const char **value;
        bool *flag;
    } options[] = {{"-o", "--output", &out->output, NULL}, {"-d", "--device", &out->device, NULL},
                   {"-l", "--list", NULL, &out->list},     {"-q", "--quiet", NULL, &out->quiet},
                   {"-h", "--help", NULL, &out->help},     {"", "--salt", &out->salt, NULL},
                   {"", "--version", NULL, &out->version}};
    const struct option *end = options + sizeof options / sizeof *options;
    for (const char *word; (word = *words); words++) {
        if (*word != '-') {
            if (out->input)
                return misuse("there is more than one input: ", word);
            out->input = word;
            continue;
        }
        const size_t length = strcspn(word, "=");
        const struct option *option = options;
        while (option < end && strcmp(word, option->brief) &&
               (length != strlen(option->name) || strncmp(word, option->name, length)))
            option++;
        if (option == end || (option->flag && word[length]))
            return misuse("unknown option ", word);
        if (option->flag)
            *option->flag = true;
        else if (!(*option->value = word[length] ? word + length + 1 : *++words) ||
                 !**option->value)
            return misuse("a value must follow ", word);
    }
    if (out->help || out->version || out->list || (out->input && *out->input && out->output))
        return EXIT_DONE;
    return misuse(out->input && *out->input ? "name the bundle to write with -o"
                                            : "name the bundle to build",
                  "");
}

/* ---- Devices ---------------------------------------------------------------------------------*/

static bool find_function(void *place, const char *name)
{
    const kiln_function function = kiln_opencl_function(name);
    memcpy(place, &function, sizeof function);
    if (!function)
        fprintf(stderr, "kiln-device: %s is not found: is an OpenCL driver installed?\n", name);
    return function != NULL;
}

#define FIND(name) find_function(&cl.name, #name)

static void describe(struct device *device)
{
    char name[NAME_BYTES] = "", platform[NAME_BYTES] = "";
    cl_device_type type = 0;
    cl.clGetDeviceInfo(device->id, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    cl.clGetDeviceInfo(device->id, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    cl.clGetPlatformInfo(device->platform, CL_PLATFORM_NAME, sizeof platform - 1, platform, NULL);
    snprintf(device->name, sizeof device->name, "%s (%s)", name, platform);
    device->is_gpu = type & CL_DEVICE_TYPE_GPU;
}

static bool find_devices(struct devices *out)
{
    if (!FIND(clGetPlatformIDs) || !FIND(clGetPlatformInfo) || !FIND(clGetDeviceIDs) ||
        !FIND(clGetDeviceInfo) || !FIND(clCreateContext) || !FIND(clReleaseContext))
        return false;
    cl_platform_id platforms[MOST_DEVICES];
    cl_uint platform_count;
    if (cl.clGetPlatformIDs(MOST_DEVICES, platforms, &platform_count) != CL_SUCCESS)
        platform_count = 0;
    for (cl_uint i = 0; i < platform_count && i < MOST_DEVICES; i++) {
        cl_device_id ids[MOST_DEVICES];
        cl_uint count;
        if (cl.clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MOST_DEVICES, ids, &count))
            continue;
        for (cl_uint j = 0; j < count && out->count < MOST_DEVICES; j++) {
            out->items[out->count] = (struct device){platforms[i], ids[j], false, ""};
            describe(&out->items[out->count++]);
        }
    }
    if (!out->count)
        fputs("kiln-device: OpenCL lists no device: is its driver installed?\n", stderr);
    return out->count != 0;
}

static void list_devices(FILE *stream, const struct devices *devices)
{
    for (size_t i = 0; i < devices->count; i++)
        fprintf(stream, "%u  %s\n", (unsigned)i, devices->items[i].name);
}

/* Devices of one name share their binaries, so any of them will do. NULL once it has said why. */
static const struct device *choose_device(const struct devices *devices, const char *wanted)
{
    const struct device *chosen = NULL;
    bool ambiguous = false;
    if (wanted && !wanted[strspn(wanted, "0123456789")] &&
        strtoul(wanted, NULL, 10) < devices->count)
        return &devices->items[strtoul(wanted, NULL, 10)];
    const bool is_small_number = wanted && strlen(wanted) < 3 && strspn(wanted, "0123456789");
    for (size_t i = 0; i < devices->count && !is_small_number; i++) {
        const struct device *device = &devices->items[i];
        if (wanted ? !strstr(device->name, wanted) : !device->is_gpu)
            continue;
        ambiguous |= chosen && strcmp(chosen->name, device->name);
        chosen = chosen ? chosen : device;
    }
    if (!wanted)
        return chosen ? chosen : devices->items;
    if (chosen && !ambiguous)
        return chosen;
    fprintf(stderr, "kiln-device: %s \"%s\"; choose one of\n",
            chosen ? "several devices match" : "no device matches", wanted);
    list_devices(stderr, devices);
    return NULL;
}

/* ---- Crashes ---------------------------------------------------------------------------------*/

/*
 * A warm-up cannot tell a crash from an interruption, and so tries such a variant once more. This
 * program can, since the process is its own. The file OUT.building holds the key of the variant at
 * hand, and a request to stop removes it. So if it is there at the start, the driver crashed, or
 * hung or took all memory and was killed, and the key moves to the list in OUT.crashes.
 */
static char *building, *crashes;

static void stop(int number)
{
    remove_path(building); // NOLINT(bugprone-signal-handler, cert-sig30-c): it is one system call
    signal(number, SIG_DFL);
    raise(number); // NOLINT(bugprone-signal-handler, cert-sig30-c)
}

static void watch_for(int number)
{
    if (signal(number, stop) == SIG_IGN)
        signal(number, SIG_IGN);
}

static bool write_key(const char *path, const char *mode, const char *key)
{
    FILE *file = open_file(path, mode);
    const bool written = file && fputs(key, file) >= 0;
    if (file && !fclose(file) && written)
        return true;
    fprintf(stderr, "kiln-device: cannot write %s: %s\n", path, strerror(errno));
    return false;
}

/* Whether the file has the key. With an empty one, reads its first instead. */
static bool find_key(char key[KEY_DIGITS + 1], const char *path)
{
    FILE *file = open_file(path, "rb");
    char next[KEY_DIGITS + 1] = "";
    bool found = false;
    while (file && !found && fread(next, KEY_DIGITS, 1, file))
        found = !*key || !strcmp(next, key);
    if (found)
        memcpy(key, next, sizeof next);
    if (file)
        fclose(file);
    return found;
}

static bool note_last_crash(void)
{
    char key[KEY_DIGITS + 1] = "";
    if (find_key(key, building) && !write_key(crashes, "ab", key))
        return false;
    remove_path(building);
    watch_for(SIGINT);
    watch_for(SIGTERM);
#ifdef SIGBREAK
    watch_for(SIGBREAK); /* also when its console is closed */
#endif
#ifdef SIGHUP
    watch_for(SIGHUP);
#endif
    return true;
}

/* ---- Building --------------------------------------------------------------------------------*/

static void print_step(FILE *stream, const kiln_progress *progress, size_t position)
{
    fprintf(stream, "[%lu/%lu] %s%s%s", (unsigned long)position, (unsigned long)progress->total,
            progress->program, *progress->options ? " " : "", progress->options);
}

static kiln_warm_answer start_variant(const kiln_progress *progress, struct run *run)
{
    char key[KEY_DIGITS + 1];
    snprintf(key, sizeof key, "%s", progress->key);
    if ((run->crashed = find_key(key, crashes)))
        return KILN_WARM_SKIP;
    if (!run->quiet) {
        print_step(stdout, progress, progress->done + 1);
        putchar('\n');
        fflush(stdout);
    }
    return write_key(building, "wb", key) ? KILN_WARM_GO_ON : KILN_WARM_CANCEL;
}

static kiln_warm_answer show_progress(const kiln_progress *progress, void *user)
{
    struct run *run = user;
    if (progress->outcome == KILN_WARM_STARTING)
        return start_variant(progress, run);
    remove_path(building);
    const bool failed = run->crashed || progress->outcome >= KILN_WARM_FAILED;
    ++*(failed ? &run->failed : progress->outcome == KILN_WARM_BUILT ? &run->built : &run->skipped);
    if (progress->outcome != KILN_WARM_BUILT) {
        const char *log = progress->log;
        print_step(stderr, progress, progress->done);
        fprintf(stderr, ": %s%s: %s\n%s%s", failed ? "failed" : "skipped",
                failed && progress->optional ? ", but is optional" : "",
                run->crashed ? "the driver crashed on it, or was killed" : progress->detail, log,
                *log && log[strlen(log) - 1] != '\n' ? "\n" : "");
    }
    run->needed_crashed |= run->crashed && !progress->optional;
    run->crashed = false;
    return KILN_WARM_GO_ON;
}

static int report(kiln_error *error)
{
    fprintf(stderr, "kiln-device: %s\n", kiln_error_message(error));
    kiln_error_free(error);
    return EXIT_FAILED;
}

/* Sets `*written` once the output is there. */
static int build(bool *written, kiln_runtime *runtime, const struct arguments *arguments)
{
    if (!note_last_crash())
        return EXIT_FAILED;
    struct run run = {.quiet = arguments->quiet};
    kiln_error *error;
    const kiln_status status = kiln_warm_up(runtime, show_progress, &run, &error);
    remove_path(building);
    if (status != KILN_OK && status != KILN_ERROR_BUILD && status != KILN_ERROR_CANCELLED)
        return report(error);
    kiln_error_free(error);
    if (status == KILN_ERROR_CANCELLED) /* write_key() has said why */
        return EXIT_FAILED;
    if (kiln_save_bundle(runtime, arguments->output, &error) != KILN_OK)
        return report(error);
    *written = true;
    if (!run.quiet)
        printf("%s: %lu built, %lu skipped, %lu failed\n", arguments->output,
               (unsigned long)run.built, (unsigned long)run.skipped, (unsigned long)run.failed);
    return status != KILN_OK || run.needed_crashed ? EXIT_FAILED : EXIT_DONE;
}

static char *beside(const char *output, const char *suffix)
{
    const size_t size = strlen(output) + strlen(suffix) + 1;
    char *path = malloc(size);
    if (path)
        snprintf(path, size, "%s%s", output, suffix);
    return path;
}

static int build_in(cl_context context, cl_device_id device, const struct arguments *arguments)
{
    char *work = beside(arguments->output, ".work");
    building = beside(arguments->output, ".building");
    crashes = beside(arguments->output, ".crashes");
    kiln_options options = KILN_OPTIONS_INIT;
    options.flags = KILN_FLAG_CHECK | KILN_FLAG_STRICT; /* a load that was stopped is retried */
    options.salt = arguments->salt;
    options.cache_dir = work;
    options.cache_limit = INT64_MAX;
    kiln_runtime *runtime = NULL;
    kiln_error *error = NULL;
    bool written = false;
    const int status =
        work && building && crashes &&
                !kiln_open(&runtime, arguments->input, context, device, &options, &error)
            ? build(&written, runtime, arguments)
            : report(error);
    if (written) {
        kiln_clear_cache(runtime, NULL);
        remove_path(work);
        remove_path(crashes);
    }
    kiln_close(runtime);
    free(work);
    return status;
}

static int build_on(const struct device *device, const struct arguments *arguments)
{
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)device->platform, 0};
    cl_int code = CL_SUCCESS;
    cl_context context = cl.clCreateContext(properties, 1, &device->id, NULL, NULL, &code);
    if (!context) {
        fprintf(stderr, "kiln-device: %s gives no context: OpenCL error %d\n", device->name, code);
        return EXIT_FAILED;
    }
    if (!arguments->quiet)
        printf("Building for %s\n", device->name);
    const int status = build_in(context, device->id, arguments);
    cl.clReleaseContext(context);
    return status;
}

int main(int argc, char **argv)
{
    static struct devices devices;
    struct arguments arguments = {0};
    char **words = prepare_process(argv);
    if (!words)
        return report(NULL);
    if (read_arguments(&arguments, words + (argc > 0)) != EXIT_DONE)
        return EXIT_MISUSE;
    if (arguments.help)
        return fputs(usage, stdout) < 0 ? EXIT_FAILED : EXIT_DONE;
    if (arguments.version)
        return printf("kiln-device %s\n", kiln_version()) < 0 ? EXIT_FAILED : EXIT_DONE;
    if (!find_devices(&devices))
        return EXIT_FAILED;
    if (arguments.list) {
        list_devices(stdout, &devices);
        return EXIT_DONE;
    }
    const struct device *device = choose_device(&devices, arguments.device);
    return device ? build_on(device, &arguments) : EXIT_MISUSE;
}
