#include "compiler/inspect/build_id.h"

#include "cache/fail.h"
#include "cache/unit/label.h"

bool is_build_id(const char *text)
{
    const size_t digits = strspn(text, "0123456789abcdef");
    return !text[digits] && digits >= KILN_ID_DIGITS && digits < sizeof(struct kiln_key_text);
}

bool key_has_id(struct kiln_key variant, const char *id)
{
    return !strncmp(kiln_key_to_text(variant).text, id, strlen(id));
}

kiln_status build_find(struct kiln_variant *out, const struct kiln_bundle *bundle, const char *id,
                       struct cli *cli, kiln_error **error)
{
    if (cli->tail.count)
        cli_misuse(cli, "%s is a build's id, which stands for its options too", id);
    bool found = false;
    for (uint64_t i = 0; i < kiln_bundle_count(bundle, KILN_VARIANTS); i++) {
        struct kiln_variant variant;
        const kiln_status status = kiln_bundle_variant_at(&variant, bundle, i, &cli->arena, error);
        if (status != KILN_OK)
            return status;
        if (!key_has_id(variant.key, id))
            continue;
        if (found && !kiln_key_equal(variant.key, out->key))
            return KILN_FAIL(error, KILN_ERROR_AMBIGUOUS,
                             "several builds in %s start with %s: write %s or %s", bundle->path, id,
                             kiln_key_to_text(out->key).text, kiln_key_to_text(variant.key).text);
        *out = variant;
        found = true;
    }
    return found ? KILN_OK
                 : KILN_FAIL(error, KILN_ERROR_NOT_FOUND,
                             "%s has no build %s: none of its variants has that source with those "
                             "options. See `kiln list`, or record the program again",
                             bundle->path, id);
}

bool names_build(const struct kiln_bundle *bundle, const char *operand)
{
    struct kiln_blob row;
    const struct kiln_key name = kiln_key_of_text(operand);
    return is_build_id(operand) &&
           kiln_bundle_find(&row, bundle, KILN_KERNELS, name, NULL) != KILN_OK &&
           kiln_bundle_find(&row, bundle, KILN_PROGRAMS, name, NULL) != KILN_OK;
}
