# shellcheck shell=bash
# For whatever waits for the background jobs of the local cache in $CACHE.

# The ids of the jobs that have got as far as lowering their priority.
job_ids() {
    local id
    for id in $(pgrep -x kiln-learn); do
        if grep -qszxF "$CACHE" "/proc/$id/cmdline"; then echo "$id"; fi
    done
}

# Other tests keep the machine busy, so an idle job gets its priority back.
hurry_jobs() {
    local job id
    for job in $(job_ids); do
        echo 0 >"/proc/$job/autogroup" || true
        for id in $(pgrep -s "$job"); do
            chrt -a -o -p 0 "$id" || true
            renice --priority 0 -p "$id" || true
        done
    done >/dev/null 2>&1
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
