/* Subcommands as tables: one description gives both the parsing and the help. */
#ifndef KILN_COMPILER_CLI_H
#define KILN_COMPILER_CLI_H

#include "compiler/memory.h"
#include "compiler/print.h"

/*
 * A name that starts with a dash is a compiler's option, which is typed just so and is its own
 * value. If the name ends with `...`, any word that starts like it will do.
 */
struct cli_option {
    const char *name;
    char letter;       /* or 0 */
    const char *value; /* what the help calls its value; NULL for a flag */
    const char *help;
};

/* Options that mean the same in every subcommand that takes them. */
#define OPTION_JSON                       \
    {                                     \
        "json", 0, NULL, "report as JSON" \
    }
#define OPTION_QUIET                                         \
    {                                                        \
        "quiet", 'q', NULL, "print only warnings and errors" \
    }
#define OPTION_DEVICE                                                                              \
    {                                                                                              \
        "device", 0, "TEXT", "only devices with TEXT in their platform or device name; repeatable" \
    }
#define OPTION_JOBS                                                         \
    {                                                                       \
        "jobs", 'j', "N", "run N jobs at once (default: one for each core)" \
    }
#define OPTION_TIMEOUT                                                                         \
    {                                                                                          \
        "timeout", 0, "SECONDS", "give up on one job after this long (default: 600; 0: never)" \
    }
#define OPTION_LEVEL                                                          \
    {                                                                         \
        "level", 0, "0..9", "zlib's level; 0 compresses nothing (default: 6)" \
    }

/* What may follow a subcommand's operands. */
enum cli_tail {
    TAIL_NONE,
    TAIL_COMMAND,      /* a command to run, after `--` or at once */
    TAIL_BUILD_OPTIONS /* words such as -DX=1, which are not Kiln's own options */
};

struct cli;

struct command {
    const char *name;
    const char *usage;                /* what follows the name */
    const char *summary;              /* one line */
    const char *description;          /* whole lines of up to 80 columns */
    const struct cli_option *options; /* ends with a zeroed one; --help and --version are implied */
    size_t least_operands, most_operands;
    enum cli_tail tail;
    int (*run)(struct cli *cli); /* returns the exit status */
};

struct cli_setting {
    const struct cli_option *option;
    const char *value;
};

struct cli {
    struct kiln_arena arena; /* for the subcommand's use too; released when it returns */
    const struct command *command;
    struct kiln_texts operands;
    struct kiln_texts tail; /* a NULL follows its last item */
    struct {
        struct cli_setting *items;
        size_t count;
    } settings;
};

/* Parses `argv`, whose first word is the subcommand's name, and runs it. */
int cli_run(const struct command *command, int argc, char **argv);

/* Each takes an option's long name. Of several values, cli_value() gives the last; of none, NULL.
 */
bool cli_flag(const struct cli *cli, const char *name);
const char *cli_value(const struct cli *cli, const char *name);
struct kiln_texts cli_values(struct cli *cli, const char *name);

/* These two end the process with EXIT_USAGE on a mistake, so call them before any work. */
const char *cli_required(const struct cli *cli, const char *name);
uint64_t cli_number(const struct cli *cli, const char *name, uint64_t least, uint64_t most,
                    uint64_t otherwise);

__attribute__((format(printf, 2, 3))) _Noreturn void cli_misuse(const struct cli *cli,
                                                                const char *format, ...);

/* The values of OPTION_JOBS, OPTION_TIMEOUT and OPTION_LEVEL. */
unsigned cli_jobs(const struct cli *cli);
unsigned cli_timeout(const struct cli *cli);
unsigned cli_level(const struct cli *cli);

#endif
