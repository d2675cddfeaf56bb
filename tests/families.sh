# shellcheck shell=bash
# Devices that are not here, for tests/commands/targets.sh and tests/targets.

# on_intel PRODUCT ID COMMAND...: Intel's own GPU driver, with no hardware. It loads binaries and
# answers queries, and its launches compute nothing. Receiver 1 writes the GPU's commands to a file
# in the current folder. Never choose 2 or 4, which open a network socket.
on_intel() {
    OCL_ICD_VENDORS=${INTEL_ICD:-/etc/OpenCL/vendors/intel.icd} NEOReadDebugKeys=1 \
        SetCommandStreamReceiver=1 ProductFamilyOverride=$1 ForceDeviceId=$2 "${@:3}"
}

# on_old_cpu CORES PROGRAM...: an Opteron of 2011, cut down to SSE4.2, with no linker and an empty
# driver cache. PoCL takes the CPU's maker from /proc/cpuinfo, which qemu looks for under -L first.
on_old_cpu() {
    local folder core qemu
    qemu=$(command -v qemu-x86_64)
    folder=$(mktemp -d "$PWD/.cpu.XXXXXX")
    mkdir "$folder/proc" "$folder/cache"
    for ((core = 0; core < $1; core++)); do
        printf 'processor\t: %s\nvendor_id\t: AuthenticAMD\nmodel name\t: AMD Opteron(tm) Processor 6272\ncpu MHz\t\t: 2100.000\n\n' "$core"
    done >"$folder/proc/cpuinfo"
    env PATH=/nonexistent KILN_STRICT=1 "POCL_CACHE_DIR=$folder/cache" "POCL_MAX_PTHREAD_COUNT=$1" \
        "POCL_CPU_MAX_CU_COUNT=$1" "$qemu" -cpu Nehalem,vendor=AuthenticAMD -L "$folder" "${@:2}"
}

# intel_code BINARY: all that the driver of release 22.43 loads of it.
intel_code() {
    readelf -x 'Intel(R) OpenCL Device Binary' "$1" | grep '^ *0x'
}
