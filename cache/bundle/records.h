/* What a bundle stores, as structs. records.c gives the tags. Numbers here never change. */
#ifndef KILN_CACHE_BUNDLE_RECORDS_H
#define KILN_CACHE_BUNDLE_RECORDS_H

#include "cache/bundle/fields.h"

/* ---- Targets ---------------------------------------------------------------------------------*/

/* One of the files that a driver is made of. runtime/core/identity/file.h says how it is known. */
struct kiln_driver_file {
    const char *path;
    struct kiln_key key;
    uint64_t modified;        /* in nanoseconds, if the key is only of samples; else 0 */
    struct kiln_key contents; /* of all of such a file */
};

struct kiln_driver_files {
    struct kiln_driver_file *items;
    size_t count;
};

/*
 * A device with its driver, as far as they decide the binary; or a family of devices, with only the
 * fields that they share, and with the name that it was built under as its `device_name`.
 */
struct kiln_target {
    const char *platform_name;
    const char *platform_version;
    const char *device_vendor;
    const char *device_name;
    const char *device_version;
    const char *driver_version;
    const char *address_bits;
    const char *c_version;
    const char *extensions;
    struct kiln_texts environment; /* NAME=value, sorted */
    const char *architecture;      /* of a family; else NULL or "" */
    struct kiln_key driver; /* of its files' keys; zero for a family, and from earlier releases */
    struct kiln_driver_files files; /* their names and keys, so that a miss can name one */
    const char *salt;               /* the program's own; NULL or "" for none, and for a family */
};

/*
 * The part of a device's name that keys hold: on Rusticl a Radeon's ends with the release of Linux,
 * which is left out. NULL when memory runs out.
 */
const char *kiln_lasting_device_name(const char *platform_name, const char *device_name,
                                     struct kiln_arena *arena);

static inline bool kiln_target_has_driver(const struct kiln_target *target)
{
    return !kiln_key_equal(target->driver, (struct kiln_key){{0}});
}

static inline bool kiln_target_is_family(const struct kiln_target *target)
{
    return target->architecture && *target->architecture;
}

/*
 * The key of its fields, less `files`, a family's name, and the release of Linux in a device's
 * name. Returns false when memory runs out.
 */
bool kiln_target_key(struct kiln_key *out, const struct kiln_target *target);

/* ---- The library -----------------------------------------------------------------------------*/

/* How much of the #line markers a source key covers: what __LINE__ and __FILE__ can see. */
enum kiln_positions {
    KILN_POSITIONS_NONE,
    KILN_POSITIONS_LINES,
    KILN_POSITIONS_FILES
};

/*
 * The keys of one flattened source, for options that need that much of its positions. Each covers
 * at least what the source itself needs. The last is the key of the whole text.
 */
struct kiln_source_keys {
    struct kiln_key at[KILN_POSITIONS_FILES + 1];
};

/* The keys that a program's text has where its options choose its headers; see choices.h. */
struct kiln_text_choice {
    struct kiln_key key;
    struct kiln_source_keys source; /* the last is not stored: the text is part of the program's */
    uint32_t start, end;            /* of that part, if the program is `prepared` */
};

struct kiln_text_choices {
    struct kiln_text_choice *items; /* sorted by key */
    size_t count;
};

/* A file that a program was flattened from, by its name in the library. */
struct kiln_source_file {
    const char *name;
    struct kiln_key contents;
};

struct kiln_source_files {
    struct kiln_source_file *items;
    size_t count;
};

/* What a program is made from. */
enum kiln_form {
    KILN_FORM_SOURCE,
    KILN_FORM_IL,
    KILN_FORM_LINK
};

/* A specialisation constant of an IL module. */
struct kiln_constant {
    uint32_t id;
    struct kiln_bytes value;
};

struct kiln_constants {
    struct kiln_constant *items;
    size_t count;
};

struct kiln_programs {
    struct kiln_program *items;
    size_t count;
};

struct kiln_program {
    const char *name;
    const char *options; /* the manifest's and the program's, for every variant */
    struct kiln_source_keys source;
    struct kiln_texts matrix;       /* macros that every request must define */
    struct kiln_texts kernels;      /* as the manifest declares them */
    struct kiln_texts folders;      /* include folders, by their names in the library */
    struct kiln_source_files files; /* the program's own first; empty if it includes nothing */

    struct kiln_texts provides; /* kernels that only some options give */
    const char *file;           /* its source's name in the library, if that is not `name` */

    struct kiln_texts forced; /* the files of -include, which `options` lacks */
    const char *choosers;     /* the macros that choose its headers, each after a space */
    struct kiln_text_choices choices;

    /* How its text is changed for a driver: see driver_text.h. */
    struct kiln_bytes edits;
    bool prepared; /* if not, `edits` and the places of its choices are still to be worked out */

    enum kiln_form form;
    bool object;                     /* it is compiled, and not linked */
    struct kiln_constants constants; /* of a module, sorted by id */
    const char *link_options;        /* of a link */
    struct kiln_programs inputs;     /* of a link; a variant's options are added to each one's */

    /* Values for its tuned macros, each as "-DA=1 -DB=2" with the same names; the default first. */
    struct kiln_texts candidates;
    const char *tolerance; /* between their results, as typed; "" means bit for bit */
};

static inline const char *kiln_program_file(const struct kiln_program *program)
{
    return program->file && *program->file ? program->file : program->name;
}

/* Whether it is source that is built in one step. */
static inline bool kiln_program_is_whole_source(const struct kiln_program *program)
{
    return program->form == KILN_FORM_SOURCE && !program->object;
}

/* The programs that have a kernel of this name, sorted. */
struct kiln_kernel_name {
    const char *name;
    struct kiln_texts programs;
};

enum kiln_argument_kind {
    KILN_ARGUMENT_VALUE = 1,  /* `value`, which is of `type`, or opaque if that is "" */
    KILN_ARGUMENT_BUFFER = 2, /* `size` bytes: test data of `type`, or zeros if that is "" */
    KILN_ARGUMENT_LOCAL = 3,  /* `size` bytes of local memory */
    KILN_ARGUMENT_NULL = 4    /* a null buffer */
};

struct kiln_argument {
    enum kiln_argument_kind kind;
    const char *type; /* an OpenCL C scalar type */
    uint64_t size;
    struct kiln_bytes value;
};

struct kiln_arguments {
    struct kiln_argument *items;
    size_t count;
};

struct kiln_launch {
    const char *kernel;
    struct kiln_range global;
    struct kiln_range local;         /* absent: the driver chooses */
    struct kiln_range offset;        /* absent: zero */
    struct kiln_arguments arguments; /* for benchmarks and tuning; empty if not described */
};

struct kiln_launches {
    struct kiln_launch *items;
    size_t count;
};

struct kiln_variant {
    const char *program;
    struct kiln_key key;
    const char *options; /* its own part */
    struct kiln_texts required_extensions;
    bool optional;
    struct kiln_launches launches; /* the program's and its own */
    bool may_fail;  /* the application expects that, so a compile error is stored and served */
    bool candidate; /* only its program's candidates declare it, so it is built where it wins */

    /* These are only shown. */
    struct kiln_texts applications; /* that stored it in a cache, or that it was recorded from */
    struct kiln_texts kernels; /* in the local cache: as the application's own build had them */
};

/* ---- Entries: one variant on one target ------------------------------------------------------*/

/* clGetKernelArgInfo() of the source build. */
struct kiln_parameter {
    const char *name;
    const char *type_name;
    uint32_t address_qualifier;
    uint32_t access_qualifier;
    uint64_t type_qualifier;
};

struct kiln_parameters {
    struct kiln_parameter *items;
    size_t count;
};

/* A kernel of the source build, with what binaries lose. */
struct kiln_kernel {
    const char *name;
    uint32_t argument_count;
    const char *attributes;
    struct kiln_range required_size;   /* reqd_work_group_size, or absent */
    struct kiln_parameters parameters; /* empty if the driver gave none */
    uint32_t bad_index_error; /* of clGetKernelArgInfo(), negated; 0 for CL_INVALID_ARG_INDEX */
};

struct kiln_kernels {
    struct kiln_kernel *items;
    size_t count;
};

enum kiln_entry_state {
    KILN_ENTRY_PLAIN = 1,       /* the driver's binary as it came */
    KILN_ENTRY_FINISHED = 2,    /* no launch compiles */
    KILN_ENTRY_SPECIALISED = 3, /* declared launches do not compile; others do (--keep-ir) */
    KILN_ENTRY_SKIPPED = 4,     /* no binary: an extension is missing, or there is no kernel */
    KILN_ENTRY_FAILED = 5       /* no binary: an optional variant failed, or its binary did */
};

struct kiln_entry {
    struct kiln_key variant;
    struct kiln_key target;
    enum kiln_entry_state state;
    const char *note;            /* why it has no binary, or is not finished */
    const char *log;             /* of the source build */
    struct kiln_kernels kernels; /* in the driver's order */
    struct kiln_launches baked;  /* launches with code of their own; `local` is always given */
    struct kiln_key recipe;      /* covers all else that decided the binary */
    uint32_t failure; /* if failed: the OpenCL code, negated, that every such build gives; or 0 */
    struct kiln_driver_files built_with; /* what the target's key does not cover of its driver */
    const char *warnings; /* that the driver left out of `log`, which is what a program is served */
    struct kiln_bytes
        driver_code; /* no field of the record: its item of KILN_DRIVER_CODE, if read */
};

static inline bool kiln_entry_has_binary(const struct kiln_entry *entry)
{
    return entry->state >= KILN_ENTRY_PLAIN && entry->state <= KILN_ENTRY_SPECIALISED;
}

/* ---- Tuning ----------------------------------------------------------------------------------*/

/* Why a tuned size cannot change a result. */
enum kiln_proof {
    KILN_PROOF_NONE,   /* there is none, so the size is kept and listed, but never used */
    KILN_PROOF_SOURCE, /* the tuner checked it, and its kernel cannot tell its work-group */
    KILN_PROOF_PERSON  /* someone vouches for it */
};

/*
 * A tuned local size, or the winner among a program's candidates. Its key is that of the fields up
 * to `global`: no driver version is in it.
 */
struct kiln_tuning {
    const char *platform_name;
    const char *device_name;
    struct kiln_key variant;
    const char *kernel;
    struct kiln_range global;
    struct kiln_range local; /* absent: the driver's own choice won */
    enum kiln_proof proof;
    const char *macros; /* the winner; `variant` then lacks them, and there is no kernel or size */
};

static inline bool kiln_tuning_has_macros(const struct kiln_tuning *tuning)
{
    return tuning->macros && *tuning->macros;
}

static inline bool kiln_tuning_is_unchecked(const struct kiln_tuning *tuning)
{
    return !kiln_tuning_has_macros(tuning) && tuning->proof == KILN_PROOF_NONE;
}

/* Trailing ones of `global` are left out of the key. Returns false when memory runs out. */
bool kiln_tuning_key(struct kiln_key *out, const struct kiln_tuning *tuning);

/* The key that earlier releases stored it under, which has the device's whole name. */
bool kiln_tuning_key_as_of_old(struct kiln_key *out, const struct kiln_tuning *tuning);

/* Of an entry, `built_with` alone. */
extern const struct kiln_schema kiln_entry_driver_schema;

extern const struct kiln_schema kiln_driver_file_schema, kiln_target_schema, kiln_program_schema,
    kiln_kernel_name_schema, kiln_constant_schema, kiln_launch_schema, kiln_variant_schema,
    kiln_kernel_schema, kiln_entry_schema, kiln_tuning_schema;

#endif
