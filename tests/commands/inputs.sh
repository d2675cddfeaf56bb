# shellcheck shell=bash disable=SC2016 # the dollars are the manifest's
# Sources under any name, and numbers as the compiler reads them.
# shellcheck source=tests/unmodified.sh
source "$ROOT/tests/unmodified.sh"

programs_of() {
    kiln build -q "$1" -o out.kiln
    kiln list --json out.kiln | jq -r '[.programs[].name] | join(" ")'
}

test_a_source_may_have_any_name() {
    use_fake_driver
    for name in x.ocl X.OCL x.clc x.opencl x.c x.cl.in 'my kernel'; do
        answer "$name" 1
        equal "$(programs_of "$name")" "$name"
        echo "programs: [$name]" >kiln.yaml
        equal "$(programs_of kiln.yaml)" "$name"
    done
    cp out.kiln bundle
    equal "$(programs_of bundle)" 'my kernel'
    cp x.ocl text.kiln
    for input in text.kiln "$CLIENT"; do
        expect 1 kiln build "$input" -o out.kiln
        has err 'not a Kiln bundle'
    done
}

test_a_folder_gives_its_sources_but_not_what_they_include() {
    use_fake_driver
    answer lib/sub/b.ocl 1
    answer lib/host.c 1
    equal "$(programs_of lib)" sub/b.ocl
    answer lib/a.cl N '#include "sub/../defines.ocl"'
    echo '#define N 2' >lib/defines.ocl
    equal "$(programs_of lib)" 'a.cl sub/b.ocl'
}

test_a_macro_gives_the_number_that_the_compiler_reads() {
    answer a.cl V
    launch() {
        echo "programs: [{source: a.cl, options: -DV=$1, launches: [{kernel: answer," \
            'global: [$V, 010], args: [{int: -$V}, {float: $V}]}]}]' >kiln.yaml
    }
    for case in 010:8 0x10:16 16u:16 020UL:16 0b11:3 10:10; do
        launch "${case%:*}"
        kiln build -q . -o a.kiln --source-only
        kiln extract a.kiln -o "$case"
        has "$case/kiln.yaml" "global: [${case#*:}, 10]"
        has "$case/kiln.yaml" "[{int: -${case#*:}}, {float: ${case#*:}}]"
    done
    launch 08
    expect 1 kiln build . -o a.kiln --source-only
    has err 'drop its leading 0'
}
