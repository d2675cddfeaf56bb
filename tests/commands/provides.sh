# shellcheck shell=bash
# A framework's library: `provides`, `prebuild: false` and `name`, and what a miss is told.
# shellcheck source=tests/sample.sh
source "$ROOT/tests/sample.sh"

# One source outside the library, whose kernel is named by its options.
framework() {
    mkdir -p lib shared
    cat >shared/op.cl <<'END'
#define PASTE(a, b) a##b
#define NAMED(op) PASTE(op_, op)
#ifdef OP
kernel void NAMED(OP)(global int *out) { out[0] = N; }
#endif
END
    echo 'kernel void plain(global int *out) { out[0] = 1; }' >lib/plain.cl
    cat >lib/kiln.yaml <<'END'
programs:
  - source: ../shared/op.cl
    name: op.cl
    provides: [op_ADD, op_SUB]
    prebuild: false
  - source: plain.cl
    kernels: [plain]
END
}

# declared BUNDLE: the name, provided kernels and number of variants of its first program.
declared() {
    kiln list --json "$1" | jq -c '.programs[0] | [.name, .provides, (.variants | length)]'
}

test_provided_kernels_survive_rebuild_merge_and_extract() {
    framework
    expect 0 kiln build lib -o a.kiln
    lacks err warning
    equal "$(ask a.kiln op_ADD '-DOP=ADD -DN=4' op.cl:op_SUB '-DOP=SUB -DN=5' | paste -sd,)" \
        '4 source unknown-variant,5 source unknown-variant'
    kiln build -q lib --source-only -o source.kiln
    kiln build -q source.kiln -o rebuilt.kiln
    kiln merge -q source.kiln a.kiln -o merged.kiln
    kiln extract a.kiln -o extracted
    kiln build -q extracted --source-only -o extracted.kiln
    for bundle in a source rebuilt merged extracted; do
        equal "$(declared $bundle.kiln)" '["op.cl",["op_ADD","op_SUB"],0]'
    done
    equal "$(ask extracted.kiln op_SUB '-DOP=SUB -DN=5')" '5 source not-built'
    expect 0 kiln list a.kiln
    has out 'provides op_ADD, op_SUB'
    has out 'no variant: it is built from source'
}

test_merge_joins_what_two_libraries_provide() {
    framework
    kiln build -q lib --source-only -o a.kiln
    sed -i 's/op_ADD, op_SUB/op_MUL, op_ADD/' lib/kiln.yaml
    kiln build -q lib --source-only -o b.kiln
    kiln merge -q a.kiln b.kiln -o merged.kiln
    equal "$(declared merged.kiln)" '["op.cl",["op_ADD","op_MUL","op_SUB"],0]'
}

test_options_that_do_not_give_the_kernel_are_an_error() {
    framework
    sed -i 's/prebuild: false/variants: [-DOP=ADD -DN=4]/' lib/kiln.yaml
    kiln build -q lib -o a.kiln
    # From a binary, from source, and from source that has no kernel at all.
    expect 1 ask a.kiln op_SUB '-DOP=ADD -DN=4'
    has err 'op.cl provides "op_SUB" only under some options, and op.cl [-DN=4 -DOP=ADD] gives op_ADD'
    expect 1 ask a.kiln op_ADD '-DOP=SUB -DN=4'
    has err 'gives op_SUB'
    expect 1 ask a.kiln op_ADD ''
    has err 'gives no kernel'
    expect 1 ask a.kiln op.cl:op_MUL '-DOP=ADD -DN=4'
    has err 'has no kernel "op_MUL"'
    expect 1 kiln explain a.kiln op_SUB -DOP=ADD -DN=4
    has out 'provides only under other options'
}

test_a_variant_does_not_make_a_provided_name_ambiguous() {
    use_fake_driver
    echo 'kernel void probe(global int *out) { out[0] = 1; }' >a.cl
    echo 'kernel void probe(global int *out) { out[0] = 2; }' >b.cl
    echo 'programs: [a.cl, {source: b.cl, provides: probe, prebuild: false}]' >kiln.yaml
    kiln build -q . -o a.kiln
    equal "$(ask a.kiln probe '' a.cl:probe '' | paste -sd,)" '2 source unknown-variant,1 bundle none'
}

test_mistakes_in_the_new_keys_are_named() {
    framework
    refused() {
        echo "programs: [$1]" >lib/kiln.yaml
        expect 1 kiln build lib --source-only -o a.kiln
        has err "$2"
    }
    refused '{source: plain.cl, prebuild: false, variants: [-DA]}' 'has no variants and no launches'
    refused '{source: plain.cl, prebuild: never}' 'prebuild'
    refused '{source: plain.cl, name: ""}' 'this program needs a'
    refused 'plain.cl, {source: ../shared/op.cl, name: plain.cl}' 'plain.cl'
    echo 'programs: [{source: plain.cl, prebuild: false}]' >lib/kiln.yaml
    expect 0 kiln build lib -o a.kiln
    has err 'serves them only as plain.cl:KERNEL'
}

test_a_miss_names_the_nearest_variant() {
    use_fake_driver
    echo 'kernel void probe(global int *out) { out[0] = N; }' >a.cl
    cat >kiln.yaml <<'END'
options: -DALL=1
programs:
  - source: a.cl
    variants: [-DN=1 -DT=int -DW=4, -DN=2 -DT=float -DW=8, -DN=3 -DT=char -DW=1 -DEDGE]
END
    kiln build -q . -o a.kiln
    nearest() {
        expect 1 kiln explain a.kiln probe "$1"
        has out "the nearest, a.cl [$2], $3"
        KILN_LOG=1 expect 0 ask a.kiln probe "$1"
        has err "the nearest, a.cl [$2], $3"
    }
    nearest '-DW=16 -DT=float -DN=2' '-DN=2 -DT=float -DW=8' 'has -DW=8 instead of -DW=16'
    nearest '-DN=1 -DT=int -DW=4 -cl-mad-enable' '-DN=1 -DT=int -DW=4' 'lacks -cl-mad-enable'
    nearest '-DN=3 -DT=char -DW=1' '-DN=3 -DT=char -DW=1 -DEDGE' 'adds -DEDGE'
    nearest '-DN=1 -DT=int -DW=4 -DA -DB -DC -DD -DE -DF' '-DN=1 -DT=int -DW=4' 'lacks -DA'
    has err 'and differs in 2 more'
    KILN_STRICT=1 expect 1 ask a.kiln probe '-DN=1 -DT=int -DW=2'
    has err 'has -DW=4 instead of -DW=2'
    # A program that knows nothing of Kiln gives text, and no name.
    KILN_LOG=1 expect 0 kiln run a.kiln -- "$BUILD/tests/client" source=a.cl \
        'options=-DALL=1 -DN=2 -DT=half -DW=8' build
    has err 'has -DT=float instead of -DT=half'
}
