/* kiln record: runs a program, and writes what it built and launched as a library. */
#include "compiler/commands/commands.h"
#include "compiler/record/destination.h"
#include "compiler/record/recording.h"
#include "compiler/record/trials.h"
#include "runtime/layer/distinct.h"

#include <stdlib.h>

/* With its own cache warm a program submits no source. These turn caches off, and remove nothing.
 */
static void hide_own_caches(void)
{
    must_succeed(!setenv("PYOPENCL_NO_CACHE", "1", 1) &&
                 !setenv("OPENCV_OPENCL_CACHE_ENABLE", "false", 1));
}

static void warn_of_gaps(const struct watch *watch, const struct gains *gains)
{
    const size_t own = events_count(&watch->events, KILN_EVENT_OWN_BINARY);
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
        print_problem("%zu builds look like an autotuner's trials: --skip-trials leaves such out",
                      count);
}

static const char *why_nothing(const struct watch *watch)
{
    if (watch->incomplete)
        return "Kiln's temporary file could not be written; set TMPDIR to a folder with room";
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
static void warn_of_nothing(const struct watch *watch, const char *folder)
{
    print_note("%s", "");
    print_warning("NOTHING WAS RECORDED: %s", why_nothing(watch));
    print_warning("%s is as it was, so a bundle built from it will not serve this command", folder);
}

static kiln_status add_to_folder(struct watch *watch, const char *folder, kiln_error **error)
{
    struct destination destination;
    struct gains gains = {0};
    kiln_status status = destination_open(&destination, folder, error);
    if (status == KILN_OK)
        status = recording_add(&gains, &destination.library, folder, &watch->events, error);
    if (status == KILN_OK && (gains.variants || gains.launches))
        status = destination_save(&destination, error);
    warn_of_gaps(watch, &gains);
    const size_t programs = destination.library.programs.count;
    const size_t variants = library_variant_count(&destination.library);
    if (status == KILN_OK && !events_count(&watch->events, KILN_EVENT_VARIANT))
        warn_of_nothing(watch, folder);
    else if (status == KILN_OK)
        print_problem("recorded %zu new variant%s and %zu new launch%s; %s has %zu variant%s of "
                      "%zu program%s",
                      gains.variants, plural(gains.variants), gains.launches,
                      gains.launches == 1 ? "" : "es", folder, variants, plural(variants), programs,
                      plural(programs));
    destination_close(&destination);
    return status;
}

/* Whatever would stop the recording from being saved is better known before the run. */
static kiln_status prepare(struct watch *watch, const char *folder, kiln_error **error)
{
    struct destination destination;
    kiln_status status = destination_open(&destination, folder, error);
    destination_close(&destination);
    if (status == KILN_OK)
        status = watch_attach(watch, "libkiln-record.so", error);
    if (status == KILN_OK)
        status = watch_start_journal(watch, KILN_RECORD_JOURNAL, error);
    hide_own_caches();
    return status;
}

static int run(struct cli *cli)
{
    const char *folder = cli_required(cli, "output");
    struct watch watch = {.arena = &cli->arena};
    kiln_error *error = NULL;
    kiln_status status = prepare(&watch, folder, &error);
    if (status == KILN_OK)
        watch_run(&watch, cli->tail.items);
    watch_close(&watch);
    sort_out_trials(&watch.events, cli_flag(cli, "skip-trials"));
    if (watch.ending.started)
        status = add_to_folder(&watch, folder, &error);
    const int own = status == KILN_OK ? EXIT_DONE : (int)print_error(error);
    const int theirs = ending_pass_on(&watch.ending);
    return theirs ? theirs : own;
}

const struct command command_record = {
    .name = "record",
    .usage = "-o DIR [--skip-trials] -- COMMAND...",
    .summary = "run a program, and write what it built and launched as a library",
    .description =
        "Runs COMMAND, and adds the OpenCL sources, build options and launches of all its\n"
        "processes to the library in DIR, for `kiln build`. What it did before a crash or\n"
        "Ctrl-C is kept. Signals go to COMMAND, and its exit status is Kiln's.\n",
    .options =
        (const struct cli_option[]){
            {"output", 'o', "DIR", "the library folder to make, or to add to"},
            {"skip-trials", 0, NULL, "leave out the builds that an autotuner tried and discarded"},
            {0},
        },
    .tail = TAIL_COMMAND,
    .run = run,
};
