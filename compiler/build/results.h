/* A build's outcomes: each entry goes to the writer, and is counted and remarked on. */
#ifndef KILN_COMPILER_BUILD_RESULTS_H
#define KILN_COMPILER_BUILD_RESULTS_H

#include "compiler/build/limit_check.h"
#include "compiler/build/plan.h"
#include "compiler/progress.h"
#include "compiler/strip.h"

struct build_results {
    struct build_result *result;
    struct library *library;
    struct kiln_writer *writer; /* NULL in a check, whose entries have no binaries */
    struct progress progress;
    struct stripper stripper;
    struct limit_check limits; /* through build_results_limits() */
    struct kiln_map kernels;   /* the set of program and kernel names that were found or missed */
    struct kiln_map
        compiled;       /* by program name: how many of its entries have their kernels known */
    kiln_status status; /* of the writer; once it fails, nothing more is written */
    kiln_error **error;
    size_t new_binaries;   /* that were compiled now, even if a warning or a limit fails them */
    bool no_driver_code;   /* as in the settings */
    bool kept_specialised; /* among the entries for other targets */
};

struct limit_check *build_results_limits(struct build_results *results);

/* Writes an entry that was just made, or that needs no making. */
void build_results_add(struct build_results *results, const struct job *job,
                       struct kiln_entry entry, struct kiln_bytes binary, struct kiln_bytes spare);

/* The recipe that an entry must have if its warnings are those that the job would give today. */
struct kiln_key build_results_recipe(const struct build_results *results, const struct job *job,
                                     bool names_places, struct kiln_key recipe);

/* Accounts for an entry that has been copied from an earlier bundle. */
void build_results_reuse(struct build_results *results, const struct job *job,
                         const struct kiln_entry *entry);

/* Writes an entry that says why the job failed. `recipe` is zero unless it would fail again. */
void build_results_fail(struct build_results *results, const struct job *job,
                        const struct reply *reply, struct kiln_key recipe);

/* Fails launches and limits that name a kernel which no variant of their program has. */
void build_results_check_launches(struct build_results *results, struct jobs planned);

/* Warns of the headers that were not found, for a program that no compiler will see now. */
void build_results_check_includes(struct build_results *results, struct program *program);

/* Prints the compiler's messages, and then the remarks. Call it once, after the last job. */
void build_results_report(struct build_results *results);

void build_results_release(struct build_results *results);

#endif
