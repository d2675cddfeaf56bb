#include "compiler/cli.h"

#include "cache/bundle/writer.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <kiln/kiln.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    OPERAND = 1, /* as getopt_long() reports one */
    VERSION = 256,
    FIRST_OPTION
};

void cli_misuse(const struct cli *cli, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    must_succeed(vasprintf(&text, format, arguments) >= 0);
    va_end(arguments);
    print_problem("%s\nusage: kiln %s %s\nSee `kiln %s --help`.", text, cli->command->name,
                  cli->command->usage, cli->command->name);
    free(text);
    exit(EXIT_USAGE);
}

static void print_help(struct cli *cli)
{
    const struct command *command = cli->command;
    printf("usage: kiln %s %s\n\n%s\noptions:\n", command->name, command->usage,
           command->description);
    for (const struct cli_option *option = command->options; option->name; option++) {
        if (*option->name == '-') {
            printf("  %-24s %s\n", option->name, option->help);
            continue;
        }
        printf("  %s--%-18s %s\n",
               option->letter ? FORMAT(&cli->arena, "-%c, ", option->letter) : "    ",
               FORMAT(&cli->arena, "%s %s", option->name, option->value ? option->value : ""),
               option->help);
    }
    printf("  -h, --%-18s show this help\n", "help");
}

struct getopt_tables {
    const char *letters;
    struct option *words;
    struct kiln_texts names;
};

static struct getopt_tables make_tables(struct cli *cli)
{
    const struct cli_option *options = cli->command->options;
    struct getopt_tables tables = {.letters = "-:h"};
    for (const struct cli_option *option = options; option->name; option++)
        PUSH(&cli->arena, tables.names,
             FORMAT(&cli->arena, "%s%s", *option->name == '-' ? "" : "--", option->name));
    tables.words = NEW(&cli->arena, struct option, tables.names.count + 3);
    tables.words[0] = (struct option){"help", no_argument, NULL, 'h'};
    tables.words[1] = (struct option){"version", no_argument, NULL, VERSION};
    for (int i = 0; options[i].name; i++) {
        tables.words[i + 2] =
            (struct option){options[i].name, options[i].value != NULL, NULL, FIRST_OPTION + i};
        if (options[i].letter)
            tables.letters = FORMAT(&cli->arena, "%s%c%s", tables.letters, options[i].letter,
                                    options[i].value ? ":" : "");
    }
    return tables;
}

static void add_setting(struct cli *cli, const struct getopt_tables *tables, int code,
                        const char *word)
{
    if (code == ':')
        cli_misuse(cli, "%s needs a value", word);
    for (int i = 0; cli->command->options[i].name; i++) {
        const struct cli_option *option = &cli->command->options[i];
        /* An abbreviation that works today could be ambiguous in the next release. */
        const bool whole = code == FIRST_OPTION + i && *option->name != '-' &&
                           strcspn(word + 2, "=") == strlen(option->name);
        if (!whole && code != option->letter)
            continue;
        /* An unset variable must not come to mean the current folder, or to match everything. */
        if (option->value && !*optarg && strcmp(option->name, "options"))
            cli_misuse(cli, "--%s needs a value, and was given an empty one", option->name);
        PUSH(&cli->arena, cli->settings, (struct cli_setting){option, optarg ? optarg : ""});
        return;
    }
    const struct short_text near = suggestion(word, tables->names.items, tables->names.count);
    if (!*near.text && word[1] != '-' && texts_contain(&tables->names, "--options"))
        cli_misuse(cli,
                   "unknown option %s; to hand it to the driver, write --options=%s (a program "
                   "must then ask with it too)",
                   word, word);
    cli_misuse(cli, "unknown option %s%s", word, near.text);
}

static const struct cli_option *compiler_option(const struct command *command, const char *word)
{
    for (const struct cli_option *option = command->options; option->name; option++) {
        const size_t length = strcspn(option->name, ".");
        if (*option->name == '-' && !strncmp(word, option->name, length) &&
            !word[length] == !option->name[length])
            return option;
    }
    return NULL;
}

/* The operand that comes next, as the usage names it. */
static const char *next_operand(struct cli *cli)
{
    const char *word = cli->command->usage;
    const bool repeats = strstr(word, "... ");
    for (size_t i = 0; !repeats && i < cli->operands.count; i++)
        word += strcspn(word, " ") + 1;
    word += *word == '[';
    if (islower((unsigned char)*word))
        return "the action";
    return FORMAT(&cli->arena, "%.*s", (int)strcspn(word, " .]"), word);
}

static void add_operand(struct cli *cli, const char *word)
{
    const bool is_operand = cli->operands.count < cli->command->most_operands;
    /* A command that is run goes on without a bundle, as it does if that cannot be opened. */
    if (is_operand && !*word && cli->command->tail != TAIL_COMMAND)
        cli_misuse(cli, "%s is empty: is a variable not set?", next_operand(cli));
    if (is_operand)
        PUSH(&cli->arena, cli->operands, word);
    else if (cli->command->tail != TAIL_NONE)
        PUSH(&cli->arena, cli->tail, word);
    else
        cli_misuse(cli, "unexpected argument \"%s\"", word);
}

/* Returns false if the help or the version was asked for, and has been printed. */
static bool parse(struct cli *cli, int argc, char **argv)
{
    const struct command *command = cli->command;
    const struct getopt_tables tables = make_tables(cli);
    opterr = 0;
    while (optind < argc && !(command->tail == TAIL_COMMAND && cli->tail.count)) {
        const char *word = argv[optind];
        if (command->tail == TAIL_BUILD_OPTIONS && cli->operands.count == command->most_operands &&
            strncmp(word, "--", 2)) {
            add_operand(cli, argv[optind++]);
            continue;
        }
        const struct cli_option *option = compiler_option(command, word);
        if (option) {
            PUSH(&cli->arena, cli->settings, (struct cli_setting){option, argv[optind++]});
            continue;
        }
        const int code = getopt_long(argc, argv, tables.letters, tables.words, NULL);
        if (code == -1)
            break;
        if (code == 'h')
            print_help(cli);
        if (code == VERSION)
            puts("kiln " KILN_VERSION);
        if (code == 'h' || code == VERSION)
            return false;
        if (code == OPERAND)
            add_operand(cli, optarg);
        else
            add_setting(cli, &tables, code, word);
    }
    /* All that follows `--` is the command, even if an operand was left out. */
    while (optind < argc && command->tail == TAIL_COMMAND)
        PUSH(&cli->arena, cli->tail, argv[optind++]);
    while (optind < argc)
        add_operand(cli, argv[optind++]);
    if (cli->operands.count < command->least_operands)
        cli_misuse(cli, "%s is missing", next_operand(cli));
    if (command->tail == TAIL_COMMAND && !cli->tail.count)
        cli_misuse(cli, "the command to run is missing");
    PUSH(&cli->arena, cli->tail, NULL);
    cli->tail.count--;
    return true;
}

int cli_run(const struct command *command, int argc, char **argv)
{
    struct cli cli = {.command = command};
    const int status = parse(&cli, argc, argv) ? command->run(&cli) : EXIT_DONE;
    kiln_arena_release(&cli.arena);
    return status;
}

const char *cli_value(const struct cli *cli, const char *name)
{
    const char *value = NULL;
    KILN_EACH (const struct cli_setting, setting, cli->settings)
        if (!strcmp(setting->option->name, name))
            value = setting->value;
    return value;
}

bool cli_flag(const struct cli *cli, const char *name)
{
    return cli_value(cli, name) != NULL;
}

struct kiln_texts cli_values(struct cli *cli, const char *name)
{
    struct kiln_texts values = {0};
    KILN_EACH (const struct cli_setting, setting, cli->settings)
        if (!strcmp(setting->option->name, name))
            PUSH(&cli->arena, values, setting->value);
    return values;
}

const char *cli_required(const struct cli *cli, const char *name)
{
    const char *value = cli_value(cli, name);
    if (!value)
        cli_misuse(cli, "--%s is missing", name);
    return value;
}

uint64_t cli_number(const struct cli *cli, const char *name, uint64_t least, uint64_t most,
                    uint64_t otherwise)
{
    const char *text = cli_value(cli, name);
    if (!text)
        return otherwise;
    errno = 0;
    const uint64_t value = strtoull(text, NULL, 10);
    if (!*text || text[strspn(text, "0123456789")] || errno || value < least || value > most)
        cli_misuse(cli, "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not \"%s\"",
                   name, least, most, text);
    return value;
}

unsigned cli_jobs(const struct cli *cli)
{
    cpu_set_t cores;
    const int count = sched_getaffinity(0, sizeof cores, &cores) ? 1 : CPU_COUNT(&cores);
    return (unsigned)cli_number(cli, "jobs", 1, CPU_SETSIZE, (uint64_t)count);
}

unsigned cli_timeout(const struct cli *cli)
{
    return (unsigned)cli_number(cli, "timeout", 0, 1000000, 600);
}

unsigned cli_level(const struct cli *cli)
{
    return (unsigned)cli_number(cli, "level", 0, 9, KILN_DEFAULT_LEVEL);
}
