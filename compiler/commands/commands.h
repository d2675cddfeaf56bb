/* The subcommands, one in each file of this folder. main.c lists them. */
#ifndef KILN_COMPILER_COMMANDS_COMMANDS_H
#define KILN_COMPILER_COMMANDS_COMMANDS_H

#include "compiler/cli.h"

extern const struct command command_devices;
extern const struct command command_targets;
extern const struct command command_build;
extern const struct command command_check;
extern const struct command command_list;
extern const struct command command_show;
extern const struct command command_diff;
extern const struct command command_verify;
extern const struct command command_explain;
extern const struct command command_bench;
extern const struct command command_tune;
extern const struct command command_record;
extern const struct command command_run;
extern const struct command command_merge;
extern const struct command command_extract;
extern const struct command command_embed;
extern const struct command command_cache;
extern const struct command command_enable;
extern const struct command command_disable;
extern const struct command command_update;
extern const struct command command_status;

#endif
