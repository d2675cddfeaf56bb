# shellcheck shell=bash
# What each part of scripts/check-machine starts with. The machine has the users ann and bob.

if (($$ != 1)) || [[ ! -d /srv/shelf ]]; then
    echo 'this changes the whole machine: run it through scripts/check-machine' >&2
    exit 2
fi
# shellcheck disable=SC2034 # the parts and the harness use them
ROOT=/srv/source SHELF=/srv/shelf BUILD=/usr STORE=/var/cache/kiln
mount -t tmpfs tmpfs /dev/shm
mkdir /srv/work && cd /srv/work || exit
# shellcheck source=tests/harness.sh
source "$ROOT/tests/harness.sh"
# shellcheck source=tests/learning.sh
source "$ROOT/tests/learning.sh"
unset KILN_MACHINE OCL_ICD_VENDORS POCL_CACHE_DIR XDG_CACHE_HOME CUDA_CACHE_PATH TMPDIR
export DEBIAN_FRONTEND=noninteractive

shown() {
    echo "   $*"
}

# offer FOLDER...: makes the packages in those folders of the shelf all that apt knows.
offer() {
    mkdir -p /srv/archive
    (cd $SHELF && find "$@" -name '*.deb' -exec cp -t /srv/archive {} +)
    (cd /srv/archive && dpkg-scanpackages -m . >Packages 2>/dev/null)
    echo 'deb [trusted=yes] file:/srv/archive ./' >/etc/apt/sources.list
    expect 0 apt-get update
}

apt_get() {
    expect 0 apt-get -y "$@"
    lacks "$WORK/out" warning
    lacks "$WORK/err" warning
}

# as USER COMMAND...: with no variable but HOME and PATH.
as() {
    setpriv --reuid="$1" --regid="$1" --clear-groups env -i HOME="/home/$1" PATH=/usr/bin "${@:2}"
}

# Then PoCL can only run code that it is given finished.
without_linker() {
    local linker status=0
    linker=$(realpath /usr/bin/ld)
    mount --bind /dev/null "$linker"
    "$@" || status=$?
    umount "$linker"
    return $status
}

empty_driver_caches() {
    rm -rf /home/*/.cache/pocl
}

# Waits for all that goes on in the background. At idle priority, a busy machine would starve that.
settle() {
    local others deadline=$((SECONDS + 600))
    while others=(/proc/[0-9]*) && ((${#others[@]} > 1)); do
        ((SECONDS < deadline)) || fail "the background work does not end: $(ps -ef)"
        others=("${others[@]##*/}")
        hurry "${others[@]:1}"
        sleep 0.2
    done
}

# The distinct outcomes that KILN_LOG=1 wrote to the file `err`.
outcomes() {
    sed -En 's/^kiln: (hit|miss) .*/\1/p' "$WORK/err" | sort -u | paste -sd' ' | grep . || echo none
}

# Every path with its owner, mode and size, and what /etc holds. Left out are the users' own files, and
# what a package manager keeps about itself.
snapshot() {
    local own='/(home|root|srv|tmp|var/(log|lib/(apt|dpkg|rpm)|cache/(apt|debconf|ldconfig)))'
    find / -xdev -regextype egrep -regex "$own" -prune -o -type d -printf '%p %U %m\n' \
        -o -printf '%p %U %m %s %l\n' | sort
    find /etc -type f -exec md5sum {} + | sort
    dpkg-query -Wf '${Package} ${Status}\n'
}

# shellcheck disable=SC2034 # the parts use it
RECORDED=avgblur_opencl=3,sobel_opencl,unsharp_opencl

# filter USER FILTERS [VARIABLE=VALUE]...: FFmpeg prints a checksum of each frame.
filter() {
    as "$1" "${@:3}" ffmpeg -nostdin -v error -init_hw_device opencl=cl:0.0 -filter_hw_device cl \
        -f lavfi -i testsrc=size=320x240:rate=2:duration=1 \
        -vf "format=rgba,hwupload,$2,hwdownload,format=rgba" -f framemd5 -
}

# A run of the recorded filters that compiles nothing, prints nothing of Kiln's, and is right.
recorded_filters_hit() {
    empty_driver_caches
    expect 0 without_linker filter "$1" $RECORDED
    equal "$(cat out err)" "$(cat $SHELF/app/frames)"
}
