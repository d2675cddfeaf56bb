# shellcheck shell=bash
# For whatever waits for background work, such as the jobs of the local cache in $CACHE.

# The ids of the jobs that have got as far as lowering their priority. A worker has the same name
# until it has started, but leads no session.
job_ids() {
    local id
    for id in $(ps -C kiln-learn -o pid=,sid= | awk '$1 == $2 { print $1 }' || true); do
        if grep -qszxF "$CACHE" "/proc/$id/cmdline"; then echo "$id"; fi
    done
}

# hurry ID...: other tests keep the machine busy, so idle processes get their priority back.
hurry() {
    local id
    for id; do
        echo 0 >"/proc/$id/autogroup" || true
        chrt -a -o -p 0 "$id" || true
        renice --priority 0 -p "$id" || true
        ionice -c 0 -p "$id" || true
    done >/dev/null 2>&1
}

hurry_jobs() {
    local job
    for job in $(job_ids); do
        # shellcheck disable=SC2046 # one id a word
        hurry $(pgrep -s "$job")
    done
}

# Whether any job holds a lock.
is_learning() {
    local place
    read -ra place < <(stat -c '%Hd %Ld %i' "$CACHE/.kiln-learn/locks" 2>/dev/null) &&
        grep -q "OFDLCK.* $(printf %02x:%02x "${place[@]::2}"):${place[2]} " /proc/locks
}

await_jobs() {
    while is_learning; do
        hurry_jobs
        sleep 0.05
    done
}
