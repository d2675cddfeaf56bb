# shellcheck shell=bash
# kiln show.
# shellcheck disable=SC2016 # the backticks are in a message
# shellcheck source=tests/sample.sh
source "$ROOT/tests/sample.sh"
# shellcheck source=tests/foreign.sh
source "$ROOT/tests/foreign.sh"

# figures BUNDLE KERNEL FIELD...: those of the first target.
figures() {
    kiln show "$1" "$2" --json --no-code | jq -r '[.targets[0][$ARGS.positional[]] | tojson] | join(" ")' --args "${@:3}"
}

test_nvidia_figures_are_those_of_ptxas() {
    foreign a.kiln 'NVIDIA CUDA' nvidia.cubin
    local fields=(registers local_memory private_memory spills spill_instructions spilled_bytes)
    equal "$(figures a.kiln tiled "${fields[@]}")" '10 384 0 false 0 null'
    equal "$(figures a.kiln stacked "${fields[@]}")" '11 0 4000 false 0 null'
    equal "$(figures a.kiln spills "${fields[@]}")" '255 0 88 true 33 null'
    foreign logged.kiln 'NVIDIA CUDA' nvidia.cubin '' nvidia.log
    equal "$(figures logged.kiln spills spilled_bytes) $(figures logged.kiln stacked spilled_bytes)" '88 0'
}

test_amd_figures_are_those_of_clang() {
    foreign a.kiln AMD amd.co
    local fields=(code_size simd_width registers scalar_registers local_memory private_memory spilled_registers)
    equal "$(figures a.kiln tiled "${fields[@]}")" '72 32 3 6 384 0 0'
    equal "$(figures a.kiln stacked "${fields[@]}")" '172 32 4 12 0 4004 0'
    equal "$(figures a.kiln spills "${fields[@]}")" '2036 32 256 12 0 84 20'
}

test_intel_figures_are_those_of_ocloc() {
    foreign a.kiln Intel intel.zebin '' intel.log
    local fields=(simd_width registers local_memory private_memory scratch_memory spills spilled_registers)
    equal "$(figures a.kiln tiled "${fields[@]}")" '32 128 384 0 0 false null'
    equal "$(figures a.kiln stacked "${fields[@]}")" '32 128 0 null 131072 null null'
    equal "$(figures a.kiln spills "${fields[@]}")" '8 128 0 null 8192 true 165'
}

test_pocl_has_code_for_each_shape_with_no_driver_at_hand() {
    cp "$BINARIES/uses.cl" .
    printf 'programs:\n- {source: uses.cl, variants: [-DONLY_TILED], launches: [{kernel: tiled, global: [96], local: [96]}]}\n' >kiln.yaml
    kiln build -q . -o a.kiln
    use_drivers
    expect 0 kiln show a.kiln tiled -DONLY_TILED
    has out 'local memory      384 bytes'
    has out '---- any launch ----'
    has out 'launches of the shape 96-1-1'
    equal "$(grep -c '<_pocl_kernel_tiled_workgroup>:' out)" 2
    lacks out "$TMPDIR"
    equal "$(ls -A "$TMPDIR")" ''
}

test_code_comes_from_the_vendors_disassembler_or_says_which_is_missing() {
    foreign a.kiln 'NVIDIA CUDA' nvidia-g.cubin nvidia.ptx
    foreign b.kiln Intel intel.zebin
    kiln merge -q a.kiln b.kiln -o all.kiln
    mkdir bin
    PATH=$WORK/bin expect 0 "$BUILD/bin/kiln" show all.kiln tiled
    has out 'needs nvdisasm'
    has out 'needs an ocloc'
    has out 'bar.sync'

    printf '#!/bin/sh\nprintf "nvdisasm $* \\033\\n"\n' >bin/nvdisasm
    printf '#!/bin/sh\necho "ocloc $*" >.text.tiled.asm\n' >bin/ocloc
    chmod +x bin/*
    PATH=$WORK/bin expect 0 "$BUILD/bin/kiln" show all.kiln tiled --target nvidia
    has out "nvdisasm -c -fun $(readelf -sW "$BINARIES/nvidia-g.cubin" 2>err | awk '/FUNC.* tiled$/ { print $1 + 0 }') code \\x1b"
    lacks out Intel
    PATH=$WORK/bin expect 0 "$BUILD/bin/kiln" show all.kiln tiled --target intel --json
    equal "$(jq -c '.targets[].code[] | [.text, .needs]' out)" '["ocloc disasm -file code -dump .",null]'
}

test_amd_code_is_that_of_one_kernel() {
    command -v llvm-objdump || skip 'llvm-objdump is not installed'
    foreign a.kiln AMD amd.co
    expect 0 kiln show a.kiln tiled
    has out s_barrier
    lacks out '<stacked>'
}

test_what_cannot_be_shown_says_why() {
    fake_sample
    expect 1 kiln show a.kiln sum -DN=1
    has out 'cannot read this kind of binary'
    expect 1 kiln show a.kiln sum -DN=7 --json
    equal "$(jq -c '.targets[] | [.state, .note, .registers]' out)" '[null,"this variant was not built: see `kiln list`",null]'
    expect 1 kiln show a.kiln sum
    has err 'needs the option -DN=VALUE'
    expect 1 kiln show a.kiln product
    has err 'no kernel "product"'
    expect 1 kiln show a.kiln probe --target gfx
    has err 'no target matches "gfx"'
    kiln build -q lib --source-only -o source.kiln
    expect 1 kiln show source.kiln sum -DN=1
    has err 'holds sources only'
    expect 1 kiln show source.kiln
    has err 'holds sources only'
    expect 2 kiln show
    head -c 3000 "$BINARIES/amd.co" >short.co
    foreign short.kiln AMD "$WORK/short.co"
    expect 1 kiln show short.kiln tiled
    has out 'cannot read'
}

test_with_no_kernel_each_target_gets_a_table() {
    foreign nvidia.kiln 'NVIDIA CUDA' nvidia.cubin
    foreign amd.kiln AMD amd.co
    foreign intel.kiln Intel intel.zebin '' intel.log
    foreign other.kiln rusticl nvidia.log
    kiln merge -q {nvidia,amd,intel,other}.kiln -o a.kiln
    use_drivers
    expect 0 kiln show a.kiln
    diff - out <<'END'
amd.co (AMD): 3 kernels
  kernel   code  SIMD  registers  scalar        spills  local  private  variant
  spills   2036    32        256      12  20 registers      0       84  uses.cl
  stacked   172    32          4      12             0      0     4004  uses.cl
  tiled      72    32          3       6             0    384        0  uses.cl

intel.zebin (Intel): 3 kernels
  kernel   code  SIMD  registers         spills  local  private  scratch  variant
  spills   7232     8        128  165 registers      0        -     8192  uses.cl
  stacked   960    32        128              -      0        -   131072  uses.cl
  tiled     576    32        128              0    384        0        0  uses.cl

nvidia.cubin (NVIDIA CUDA): 3 kernels
  kernel   code  registers           spills  local  private  variant
  spills   3072        255  33 instructions      0       88  uses.cl
  stacked   640         11                0      0     4000  uses.cl
  tiled     512         10                0    384        0  uses.cl

nvidia.log (rusticl): 3 kernels
  These binaries do not tell code size, registers, spills or local memory.
END
    expect 0 kiln show a.kiln --json --target amd.co --device CUDA
    equal "$(jq -c '.targets[] | [.target.device_name, (.kernels[] | select(.kernel == "spills") |
        .program, .registers, .spills, .spilled_registers, .spill_instructions)]' out | paste -sd' ')" \
        '["amd.co","uses.cl",256,true,20,null] ["nvidia.cubin","uses.cl",255,true,null,33]'
    expect 1 kiln show a.kiln --device gfx
    has err 'no target matches "gfx"'
    flip amd.kiln "$(grep -abo -m 1 amdhsa.kernels amd.kiln | head -n 1 | cut -d: -f1)"
    expect 1 kiln show amd.kiln
    has err 'is damaged'
}

test_the_table_has_each_variant_and_counts_those_with_no_binary() {
    echo 'kernel void k(global int *o) { local int t[N]; t[*o] = 1; barrier(CLK_LOCAL_MEM_FENCE); *o = t[1]; }' >k.cl
    echo 'programs: [{source: k.cl, variants: [-DN=10, -DN=9, {options: -DN=1, requires: cl_none}]}]' >kiln.yaml
    kiln build -q . -o a.kiln --no-source
    expect 0 kiln show a.kiln
    equal "$(awk '$1 == "k" { print $3, $NF }' out | paste -sd,)" '36 [-DN=9],40 [-DN=10]'
    has out 'These binaries do not tell registers or spills.'
    has out '1 variant has no binary'
}

# Before CUDA 13 a cubin marks no spill. This one has another number in place of that attribute's.
test_nvidia_spills_are_known_from_the_ptx_where_the_cubin_marks_none() {
    perl -0777 -pe 's/\x04\x55(?=..\x01\0\0\0)/\x04\x7f/gs; s/(\x04\x37\x04\0)\x82/$1\x78/g' "$BINARIES/nvidia.cubin" >old.cubin
    printf '.entry spills(\n)\n{\n\tret;\n}\n.entry stacked(\n)\n{\n\t.local .b8 __local_depot1[4000];\n}\n' >old.ptx
    foreign a.kiln 'NVIDIA CUDA' "$WORK/old.cubin" "$WORK/old.ptx"
    local fields=(spills spilled_bytes spill_instructions)
    equal "$(figures a.kiln spills "${fields[@]}")" 'true 88 null'
    equal "$(figures a.kiln stacked "${fields[@]}")" 'null null null'
    equal "$(figures a.kiln tiled "${fields[@]}")" 'false null 0'
}
