/* kiln record: runs a program, and writes what it built and launched as a library. */
#include "compiler/commands/commands.h"
#include "compiler/library/names.h"
#include "compiler/record/destination.h"
#include "compiler/record/recording.h"
#include "compiler/record/requests.h"
#include "compiler/record/trials.h"
#include "runtime/layer/distinct.h"
#include "runtime/layer/record/values.h"

#include <stdlib.h>
#include <sys/stat.h>

/* With its own cache warm a program submits no source. These turn caches off, and remove nothing.
 */
static void hide_own_caches(void)
{
    must_succeed(!setenv("PYOPENCL_NO_CACHE", "1", 1) &&
                 !setenv("OPENCV_OPENCL_CACHE_ENABLE", "false", 1));
}

/* `own` counts the builds from the program's own binaries. */
static void warn_of_gaps(const struct watch *watch, const struct gains *gains, size_t own)
{
    const size_t left_out = events_count(&watch->events, KILN_EVENT_LEFT_OUT);
    if (own)
        print_warning("the program loaded binaries instead of source in %zu build%s, which cannot "
                      "be recorded: empty its own kernel cache, and record again",
                      own, plural(own));
    if (left_out) {
        print_warning("left out %zu build%s", left_out, plural(left_out));
        events_print_causes(&watch->events, KILN_EVENT_LEFT_OUT);
    }
    if (gains->excess)
        print_warning("left out the launches of a kernel past its first %d local sizes, and past "
                      "%d global sizes for each; they are served all the same",
                      KILN_MAX_RECORDED_SHAPES, KILN_MAX_RECORDED_SIZES);
    if (watch->ending.stragglers)
        print_warning("the command left processes running, and what they do from now on is not "
                      "recorded");
}

static void sort_out_trials(struct events *events, bool skip)
{
    const size_t count = trials_find(events, skip);
    if (count && skip)
        print_problem("left out %zu trial build%s", count, plural(count));
    else if (count)
        print_problem("%zu builds look like an autotuner's trials: --skip-trials leaves them out",
                      count);
}

static const char *why_nothing(const struct watch *watch)
{
    if (watch->incomplete)
        return watch->incomplete;
    if (!watch->events.count)
        return "no OpenCL call reached Kiln";
    if (events_count(&watch->events, KILN_EVENT_LEFT_OUT))
        return "every build from source was left out, for the reasons above";
    if (events_count(&watch->events, KILN_EVENT_OWN_BINARY))
        return "the program loaded only binaries of its own; empty or turn off its kernel cache";
    if (watch->ending.status)
        return "the command failed before it built any OpenCL program";
    return "the command used OpenCL but built no program; give it a job that runs a kernel";
}

/* In place of the summary, and last, since the exit status is the command's and cannot say it. */
static void warn_of_nothing(const char *why, const char *folder)
{
    print_note("%s", "");
    print_warning("NOTHING WAS RECORDED: %s", why);
    print_warning("%s is unchanged, so a bundle built from it will not speed this command up",
                  folder);
}

static bool is_manifest(const char *output)
{
    struct stat info;
    return name_is_manifest(output) && !stat(output, &info) && !S_ISDIR(info.st_mode);
}

static kiln_status open_output(struct destination *out, const char *output, kiln_error **error)
{
    return is_manifest(output) ? destination_open_manifest(out, output, error)
                               : destination_open(out, output, error);
}

static void print_gains(const struct gains *gains, const char *output, size_t variants,
                        size_t programs)
{
    print_problem("recorded %zu new variant%s and %zu new launch%s; %s has %zu variant%s of "
                  "%zu program%s",
                  gains->variants, plural(gains->variants), gains->launches,
                  gains->launches == 1 ? "" : "es", output, variants, plural(variants), programs,
                  plural(programs));
}

static kiln_status add_builds(struct destination *destination, struct watch *watch,
                              kiln_error **error)
{
    struct library *library = &destination->library;
    struct gains gains = {0};
    kiln_status status = recording_add(&gains, library, destination->folder, &watch->events, error);
    if (status == KILN_OK && (gains.variants || gains.launches || gains.applications))
        status = destination_save(destination, error);
    warn_of_gaps(watch, &gains, events_count(&watch->events, KILN_EVENT_OWN_BINARY));
    if (status == KILN_OK && !events_count(&watch->events, KILN_EVENT_VARIANT))
        warn_of_nothing(why_nothing(watch), destination->folder);
    else if (status == KILN_OK)
        print_gains(&gains, destination->folder, library_variant_count(library),
                    library->programs.count);
    return status;
}

static kiln_status add_requests(struct destination *destination, struct watch *watch,
                                const char *output, kiln_error **error)
{
    const struct library *library = &destination->library;
    const size_t before = library_variant_count(library);
    struct gains gains;
    const struct amendments amendments =
        requests_gather(&gains, library, &watch->events, watch->arena);
    const kiln_status status =
        amendments.count ? destination_amend(destination, amendments, error) : KILN_OK;
    warn_of_gaps(watch, &gains, 0);
    if (status != KILN_OK) {
        print_problem("these variants, or launches of them, were not added:");
        KILN_EACH (const struct kiln_variant, variant, amendments)
            print_note("  %s", variant_label(variant, watch->arena));
    } else if (gains.variants || gains.known) {
        print_gains(&gains, output, before + gains.variants, library->programs.count);
    } else {
        warn_of_nothing("the command built nothing that belongs to this library", output);
    }
    return status;
}

static kiln_status add_to_output(struct watch *watch, const char *output, kiln_error **error)
{
    struct destination destination;
    kiln_status status = open_output(&destination, output, error);
    if (status == KILN_OK &&
        (is_manifest(output) || requests_concern(&destination.library, &watch->events)))
        status = add_requests(&destination, watch, output, error);
    else if (status == KILN_OK)
        status = add_builds(&destination, watch, error);
    destination_close(&destination);
    return status;
}

/* Whatever would stop the recording from being saved is better known before the run. */
static kiln_status prepare(struct watch *watch, const char *output, kiln_error **error)
{
    struct destination destination;
    kiln_status status = open_output(&destination, output, error);
    destination_close(&destination);
    if (status == KILN_OK)
        status = watch_attach(watch, "libkiln-record.so", error);
    if (status == KILN_OK)
        status = watch_start_journal(watch, KILN_RECORD_JOURNAL, error);
    hide_own_caches();
    /* Strict mode would stop the program at the first variant that there is to learn. */
    unsetenv("KILN_STRICT");
    return status;
}

static int run(struct cli *cli)
{
    const char *output = cli_required(cli, "output");
    struct watch watch = {.arena = &cli->arena};
    must_succeed(!setenv(KILN_RECORD_VALUES, cli_flag(cli, "values") ? "1" : "0", 1));
    kiln_error *error = NULL;
    kiln_status status = prepare(&watch, output, &error);
    if (status == KILN_OK)
        watch_run(&watch, cli->tail.items);
    watch_close(&watch);
    sort_out_trials(&watch.events, cli_flag(cli, "skip-trials"));
    if (watch.ending.started)
        status = add_to_output(&watch, output, &error);
    int own = watch.incomplete ? EXIT_FAILED : EXIT_DONE;
    if (status != KILN_OK)
        own = (int)print_error(error);
    const int theirs = ending_pass_on(&watch.ending);
    return theirs ? theirs : own;
}

const struct command command_record = {
    .name = "record",
    .usage = "-o DIR [--values] [--skip-trials] -- COMMAND...",
    .summary = "run a program, and write what it built and launched as a library",
    .description =
        "Runs COMMAND, and adds the OpenCL sources, build options and launches of all its\n"
        "processes to the library in DIR, for `kiln build`. What it did before a crash or\n"
        "Ctrl-C is kept. Signals go to COMMAND, and its exit status is Kiln's,\n"
        "unless that is 0 and some of the recording was lost.\n"
        "\n"
        "If COMMAND gets its kernels from libkiln, give its own library as DIR, or that\n"
        "library's manifest. The variants that it asks for are then added to the programs\n"
        "there, and the manifest's comments and layout stay.\n",
    .options =
        (const struct cli_option[]){
            {"output", 'o', "DIR", "the library folder to make or add to, or a manifest"},
            {"values", 0, NULL, "keep the values of kernels' arguments, for `bench` and `tune`"},
            {"skip-trials", 0, NULL, "leave out the builds that an autotuner tried and discarded"},
            {0},
        },
    .tail = TAIL_COMMAND,
    .run = run,
};
