# shellcheck shell=bash
# Shared by the suites for incremental builds, merging, extracting, embedding and the local cache.

# A library in lib/ with five variants: `sum` gives STEP + N for N of 1 to 4, and `other` gives 7.
make_library() {
    mkdir -p lib/include
    echo '#define STEP 10' >lib/include/step.h
    printf '#include "step.h"\nkernel void sum(global int *out) { out[0] = STEP + N; }\n' >lib/sum.cl
    echo 'kernel void other(global int *out) { out[0] = 7; }' >lib/other.cl
    cat >lib/kiln.yaml <<'END'
include: [include]
programs:
  - source: sum.cl
    kernels: [sum]
    matrix: {N: [1, 2, 3, 4]}
  - source: other.cl
    kernels: [other]
END
}

ask() {
    "$BUILD/tests/ask" "$@"
}

# builds COMMAND...: runs it, and prints how many programs the fake driver compiled.
builds() {
    : >"$WORK/.steps"
    FAKE_LOG=$WORK/.steps "$@" >&2 || fail "failed: $*"
    grep -c '^build ' "$WORK/.steps" || true
}

# serves BUNDLE: whether `sum -DN=1` comes from it.
serves() {
    [[ $(ask "$1" sum -DN=1) == '11 bundle none' ]]
}

misses() {
    equal "$(ask "$1" sum -DN=1)" "11 source $2"
}
