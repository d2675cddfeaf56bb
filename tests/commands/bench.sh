# shellcheck shell=bash
# `kiln bench`, and the scripts of tests/bench that report on it.
# shellcheck source=tests/sample.sh
source "$ROOT/tests/sample.sh"

# side NAME FILTER: a field of that side in the file `out`.
side() {
    jq ".devices[0].results[\"$1\"] | $2" out
}

fake_bundle() {
    use_fake_driver
    echo 'kernel void one(global int *out) { out[0] = 1; }' >one.cl
    echo 'programs: [{source: one.cl, launches: [{kernel: one, global: [1], args: [{zeros: 4}]}]}]' >kiln.yaml
    kiln build -q . -o a.kiln
}

test_runs_every_side_and_compares_results() {
    sample
    kiln build -q lib/probe.cl -I lib/include -o a.kiln
    expect 0 kiln bench a.kiln --rounds 1 --dir . --json
    equal "$(jq -c '.devices[0] | [.launched, .results_equal, (.results | map_values(.run_count))]' out)" \
        '[1,true,{"source":1,"plain":1,"warm":3,"plain-warm":3,"floor":3,"kiln":3,"preload":3}]'
    equal "$(find . -name 'kiln-*')" ''
    jq '.devices[0]' out >result.json
    "$ROOT/tests/bench/chart" result.json >chart.svg
    has chart.svg 'saved binaries'
}

test_fails_when_results_differ() {
    echo 'kernel void where(global ulong *out) { volatile int here; out[0] = (ulong)&here; }' >where.cl
    [[ $(</proc/sys/kernel/randomize_va_space) != 0 ]] || skip 'addresses do not vary here'
    kiln build -q where.cl -o a.kiln
    expect 1 kiln bench a.kiln --rounds 1 --against floor --dir .
    has out 'NOT equal'
    use_fake_driver
    expect 1 kiln bench a.kiln --dir .
    has err 'no binary for a device here'
}

test_any_launch_that_fails_ends_it() {
    fake_bundle
    FAKE_FAULTS=launch:fail expect 1 kiln bench a.kiln --rounds 1 --against floor --dir .
    has err 'one in one.cl: its declared launch failed'
    FAKE_LAUNCHES=0 expect 1 kiln bench a.kiln --rounds 1 --against floor --dir .
    has err 'its declared launch failed'
    FAKE_LAUNCHES=5 expect 1 kiln bench a.kiln --rounds 1 --against floor --dir . --json
    has err 'a later launch failed'
    equal "$(<out)" ''
    FAKE_LAUNCHES=6 expect 0 kiln bench a.kiln --rounds 1 --against floor --dir .
}

test_each_time_holds_the_one_before() {
    fake_bundle
    FAKE_LOG=$WORK/log expect 0 kiln bench a.kiln --rounds 1 --dir . --json
    for name in source plain-warm kiln; do
        equal "$(side $name '.startup_seconds.median < .with_context_seconds.median and
            .with_context_seconds.median < .process_seconds.median')" true
    done
    equal "$(side kiln '[.ratio, .with_context_ratio, .process_ratio] == [1, 1, 1]')" true
    lacks log leak
}

test_a_warm_side_alone_fills_its_cache_first() {
    fake_bundle
    FAKE_LOG=$WORK/log expect 0 kiln bench a.kiln --rounds 2 --against warm --dir . --json
    equal "$(side warm .run_count)" 6
    equal "$(grep -c '^build' log)" 7
}

test_after_boot_the_bundle_and_the_driver_come_from_the_disk() {
    FAKE_PAD=2000000 fake_bundle
    # Copies, since a file stays in memory while another test maps it.
    cp "$BUILD/tests/libfake.so" . && echo "$WORK/libfake.so" >"$OCL_ICD_VENDORS/fake.icd"
    sync a.kiln libfake.so && dd if=a.kiln iflag=nocache count=0 status=none
    [[ $(fincore -bno RES a.kiln) -eq 0 ]] || skip 'this file system keeps its files in memory'
    expect 0 kiln bench a.kiln --rounds 1 --against warm --boot --dir . --json
    equal "$(jq -c '.devices[0].results | keys' out)" '["kiln","kiln-boot","warm","warm-boot"]'
    equal "$(side kiln-boot '.disk_bytes > 900000')" true
    equal "$(side warm-boot '.disk_bytes > 20000')" true
    equal "$(side kiln-boot .ratio)" 1
}

test_a_side_can_use_another_libkiln() {
    fake_bundle
    cp a.kiln b.kiln
    expect 0 "$BUILD/bench/startup" a.kiln '' . 1 a.json kiln "other=b.kiln=$BUILD/lib/libkiln.so"
    equal "$(jq -c '.results | keys' a.json)" '["kiln","other"]'
    expect 1 "$BUILD/bench/startup" a.kiln '' . 1 a.json kiln "other=b.kiln=$BUILD/tests/libfake.so"
    has err 'kiln_open'
}

test_the_report_gives_the_ratios_of_the_results() {
    fake_bundle
    expect 0 "$BUILD/bench/startup" a.kiln '' . 1 a.json source warm plain-warm kiln
    jq '.workload = "gemm" | .results.kiln.startup_seconds.median = 0.002 |
        .results.source.startup_seconds.median = 2.5' a.json >gemm.json
    echo '{"workload": "application", "name": "opencv", "builds": 9, "served_seconds": 0.5,
        "warm_seconds": 0.625, "served_ratio": 0.8, "cold_seconds": 5, "missed_ratio": 1.01}' >opencv.json
    expect 0 "$ROOT/tests/bench/report" gemm.json opencv.json
    has out 'gemm, Kiln starts faster by: 1,250× source'
    has out '| OpenCV | 5.00 s | 625 ms | 500 ms | 0.800× | 1.01× |'
}

# kernels_result PLATFORM SECONDS: Kiln takes that long, and every other side 8 s.
kernels_result() {
    jq -n --arg platform "$1" --argjson kiln "$2" '
        def side($time): {median: $time, least: $time, most: $time} as $spread | ($time / $kiln) as $ratio |
            {startup_seconds: $spread, with_context_seconds: $spread, process_seconds: $spread,
             steady_seconds: $spread, $ratio, with_context_ratio: $ratio, process_ratio: $ratio, disk_bytes: 0};
        {workload: "kernels", kernel_count: 1,
         target: {platform_name: $platform, device_name: "D", driver_version: "1"},
         results: (["source", "plain", "warm", "plain-warm", "earlier", "earlier-boot"] | map({(.): side(8)}) |
                   add + {kiln: side($kiln), "kiln-boot": side($kiln)})}'
}

test_the_report_replaces_one_drivers_rows_and_keeps_the_others() {
    kernels_result 'Portable Computing Language' 1 >old.json
    kernels_result 'Portable Computing Language' 2 >pocl.json
    kernels_result 'NVIDIA CUDA' 4 >nvidia.json
    for copy in apart together; do
        mkdir -p $copy/docs && : >$copy/docs/startup.svg
        printf '<!-- %s -->\n<!-- end -->\n' kernels steady earlier >$copy/docs/performance.md
        printf 'Above.\n<!-- headline -->\n<!-- end -->\nBelow.\n' >$copy/README.md
    done
    for result in nvidia old pocl; do
        "$ROOT/tests/bench/report" --write=apart $result.json
    done
    "$ROOT/tests/bench/report" --write=together pocl.json nvidia.json
    diff -r apart together
    equal "$(grep -oE '^(Above|Below|\| (PoCL|NVIDIA) .*)' apart/README.md | paste -sd,)" \
        'Above,| PoCL | 8.00 s | 2.00 s | 4.00× |,| NVIDIA | 8.00 s | 4.00 s | 2.00× |,Below'
    has apart/docs/performance.md '|  | after boot | 2.00 s (2.00 to 2.00) | 8.00 s (8.00 to 8.00) |'
    equal "$(grep -c '(4.00×)' apart/docs/startup.svg) $(grep -c '(2.00×)' apart/docs/startup.svg)" '2 2'
}
