#!/usr/bin/env bats
# -p and -t.
# shellcheck disable=SC2154

load common

@test "-p counts old threads, new threads and new children, and ends with its target" {
	need_tracepoints
	start_held threads=5 call=999 -- call=1 thread-call=20 fork= call=300
	start_stat -e "$GETPPID" -p "$HELD"
	release
	wait "$STAT"
	equal "$(event "$GETPPID")" 321
}

@test "-p says that it leaves out a child that is already there" {
	need_perf
	local child
	start_held fork= -- call=1
	child=$(pgrep -P "$HELD")
	count -e faults -p "$HELD" -- true
	contains "$stderr" "already running: 1, such as $child."
	count -e faults -p "$HELD,$child" -- true
	lacks "$stderr" 'already running'
	release
}

@test "-t counts only that thread" {
	need_tracepoints
	start_held threads=1 -- call=50
	local tasks=("/proc/$HELD/task/"*) other
	other=${tasks[0]##*/}
	[[ $other != "$HELD" ]] || other=${tasks[1]##*/}
	start_stat -e "$GETPPID" -t "$other"
	release
	wait "$STAT"
	equal "$(event "$GETPPID") $(event "$GETPPID" status)" '0 counted'
}

@test "a sleeping process is a counted 0" {
	need_root
	start_held
	eventually grep -q '^State:.S' "/proc/$HELD/status"
	count -e task-clock,faults -p "$HELD" -I 10 --interval-count 3 -x,
	equal "$(exported '[.events[] | .status, .value]')" '["counted",0,"counted",0]'
	lacks "$stderr" 'not counted'
	kill -0 "$HELD"
}

# churn_once STAYERS GAP_US
churn_once() {
	rm -f go ready
	mkfifo go
	start "$WORK/churn" "$1" "$2" ready go >stayers
	local target=$PID
	eventually test -e ready
	start_stat -e "{$GETPPID,cs},faults" -p "$target"
	release
	wait "$STAT" "$target"
	equal "$(event "$GETPPID" note)" ''
	equal "$(event "$GETPPID")" "$(<stayers)"
}

# bats test_tags=alone
@test "threads that come and go during the attach are each counted once" {
	need_full_speed
	need_tracepoints
	for gap in 1000 300 100 30 0; do
		churn_once 500 "$gap"
	done
}

@test "a soft limit on descriptors is raised; a hard one says how many are needed" {
	need_root
	start_held threads=100 --
	run -0 prlimit --nofile=32:1024 "$EVTOP" stat -e cs,faults -p "$HELD" -- prlimit --nofile --raw --noheadings -o SOFT
	equal "${lines[0]}" 32
	run -125 prlimit --nofile=32:32 "$EVTOP" stat -e cs,faults -p "$HELD" -- touch ran
	[[ $output =~ 101\ threads\ needs\ ([0-9]+)\ file ]] || fail "$output"
	[[ ! -e ran ]]
	run -0 prlimit --nofile="${BASH_REMATCH[1]}" "$EVTOP" stat -e cs,faults -p "$HELD" -- true
}

@test "a target that has become a zombie ends the run" {
	need_root
	mkfifo go
	# shellcheck disable=SC2016
	start sh -c '"$0" await=go & echo $! >pid; exec sleep 1000' "$WORK/act"
	eventually test -s pid
	start_stat -e cs -p "$(<pid)"
	release
	wait "$STAT"
	grep -q '^State:.Z' "/proc/$(<pid)/status"
	run -125 "$EVTOP" stat -p "$(<pid)"
	contains "$output" zombie
}
