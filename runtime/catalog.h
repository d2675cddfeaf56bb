/* Turns names and options into a variant, from the bundles and the kernel path. */
#ifndef KILN_RUNTIME_CATALOG_H
#define KILN_RUNTIME_CATALOG_H

#include "cache/dialect.h"
#include "cache/source/flatten.h"
#include "cache/unit.h"
#include "runtime/resolver.h"

/* What one request may look in. Results live in `arena`. */
struct kiln_catalog {
    const struct kiln_resolver *resolver;
    const char *kernel_path; /* or NULL */
    struct kiln_arena *arena;
    const struct kiln_target *target; /* whose winners tuned macros get; NULL for the defaults */
};

/* A variant that is asked for. */
struct kiln_wanted {
    struct kiln_program program; /* all empty but the source keys, for source text */
    const char *own_options;     /* as the caller gave them, and the tuned macros */
    bool tuned;                  /* those are a winner's, and not the default's */
    struct kiln_build_options options;
    struct kiln_unit unit; /* its contents may be only in a bundle */
    struct kiln_key key;
    const char *unkeyable; /* why `key` must not be used, or NULL */
    bool unverified; /* the key holds for a binary of `unit`, but maybe not for one of `original` */
    const char *original; /* if set, a source build takes this, and `original_options` */
    const char *original_options;
    struct kiln_dialect dialect; /* how the driver reads those */
};

/* Splits `program:kernel`, or finds the one program that has `kernel`. */
kiln_status kiln_catalog_kernel(const char **program_name, const char **kernel_name,
                                const struct kiln_catalog *catalog, const char *name,
                                kiln_error **error);

/* Finds a program, and keys it with these options, which may be NULL, and its tuned macros. */
kiln_status kiln_catalog_program(struct kiln_wanted *out, const struct kiln_catalog *catalog,
                                 const char *program_name, const char *variant_options,
                                 kiln_error **error);

/* The same, and refuses options that leave out a macro of the program's matrix. */
kiln_status kiln_catalog_variant(struct kiln_wanted *out, const struct kiln_catalog *catalog,
                                 const char *program_name, const char *variant_options,
                                 kiln_error **error);

/* Keys source text. Text that cannot be flattened is unkeyable: the driver may yet build it. */
kiln_status kiln_catalog_text(struct kiln_wanted *out, const char *source, const char *options,
                              struct kiln_dialect dialect, struct kiln_arena *arena,
                              kiln_error **error);

/* Reads a source or a module by the key of its contents. `name` is for the message. */
kiln_status kiln_catalog_contents(struct kiln_bytes *out, const struct kiln_catalog *catalog,
                                  struct kiln_key key, const char *name, kiln_error **error);

/* The same, with the headers of clCompileProgram(). */
kiln_status kiln_catalog_text_with(struct kiln_wanted *out, const char *source, const char *options,
                                   struct kiln_embedded_headers embedded,
                                   struct kiln_dialect dialect, struct kiln_arena *arena,
                                   kiln_error **error);

/* Completes `wanted->unit`, reading its contents from a bundle if need be. */
kiln_status kiln_catalog_source(struct kiln_wanted *wanted, const struct kiln_catalog *catalog,
                                kiln_error **error);

#endif
