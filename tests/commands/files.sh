# shellcheck shell=bash
# Files as people save them build the same bundle as clean ones, or the cause is named.
# shellcheck source=tests/sample.sh
source "$ROOT/tests/sample.sh"

# after COMMAND...: builds a fresh copy of the library, changed by that command run inside it.
after() {
    rm -rf lib b.kiln
    sample
    (cd lib && "$@")
    kiln build -q lib -o b.kiln
}

same_after() {
    after "$@"
    cmp a.kiln b.kiln
}

test_manifests() {
    fake_sample
    same_after mv kiln.yaml kiln.yml
    same_after truncate -s -1 kiln.yaml sum.cl include/step.h
    same_after sed -i 's/$/  /; G' kiln.yaml
    same_after sed -i 's/: /:\t/' kiln.yaml
    same_after sed -i '1i---' kiln.yaml
    same_after sed -i -E 's/\[([a-z1]+)\]/\1/g' kiln.yaml
    same_after sed -i 's/\[1, 2\]/["1", 2,]/; s|source: |&./|' kiln.yaml
    same_after iconv -t UTF-16 -o kiln.yaml kiln.yaml
}

test_manifest_mistakes_name_their_cause() {
    fake_sample
    expect 1 after sed -i 's/^    kernels/\tkernels/' kiln.yaml
    has err 'kiln.yaml:7:1'
    has err 'has a tab'
    expect 1 after sed -i 's/^options: /options:\xc2\xa0/' kiln.yaml
    has err 'no-break space'
    expect 1 after sed -i '2s/$/ J\xf6rg/' kiln.yaml
    has err 'kiln.yaml:2:'
    has err 'save the file as UTF-8'
}

test_matrix_values_reach_the_driver_as_typed() {
    fake_sample
    after sed -i 's/\[1, 2\]/[1.0f, 0x10, no, 010, 1e3, 1.50, null]/' kiln.yaml
    equal "$(sed -n 's/^build.*-DN=\(.*\)]/\1/p' steps | sort | paste -sd' ')" '010 0x10 1.0f 1.50 1e3 no null'
    equal "$(ask b.kiln sum -DN=0x10)" '126 bundle none'
}

test_sources() {
    sample
    after sed -i '1i// J\xf6rg' sum.cl include/step.h
    all_hit b.kiln
    use_fake_driver
    expect 1 after iconv -t UTF-16 -o include/step.h include/step.h
    has err 'include/step.h holds NUL bytes: if it is UTF-16, save it as UTF-8'
}
