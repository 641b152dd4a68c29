#!/usr/bin/env bats
# Every way for a run to end gives counts and the right status, and orphans nothing.
# shellcheck disable=SC2016

load common

@test "the exit status is the command's, with or without -I" {
	run -7 "$EVTOP" stat -e cs sh -c 'exit 7'
	run -7 "$EVTOP" stat -e cs -I 10 sh -c 'exit 7'
	run -7 "$EVTOP" stat -e cs -r 2 sh -c 'test -e once || { touch once; exit 7; }'
	run -137 "$EVTOP" stat -e cs sh -c 'kill -KILL $$'
	run -143 "$EVTOP" stat -e cs sh -c 'kill -TERM $$'
}

@test "a command that cannot be found or run" {
	echo old >kept
	run -127 "$EVTOP" stat -o kept no-such-program
	contains "$output" 'command not found'
	run -126 "$EVTOP" stat ./kept
	equal "$(<kept)" old
}

@test "SIGTERM, SIGHUP and SIGINT give counts, and reach the command" {
	local signal status
	for signal in TERM HUP INT; do
		rm -f pid
		status=0
		start_stat -e page-faults -- sh -c 'echo $$ >pid; exec sleep 1000'
		eventually test -s pid
		kill "-$signal" "$STAT"
		wait "$STAT" || status=$?
		within "$status" 129 143
		within "$(event page-faults)" 1 100000
		is_gone "$(<pid)"
	done
}

@test "a run with no command ends well on SIGINT, and leaves its target alone" {
	start_held
	start_stat -e page-faults -p "$HELD"
	kill -INT "$STAT"
	wait "$STAT"
	contains "$(<stat.err)" page-faults
	kill -0 "$HELD"
}

@test "--timeout ends the command, and that is no failure" {
	count -e cs --timeout 300 -- sleep 1000
	within "$(exported .elapsed_ns)" 300000000 99000000000
}

@test "a full disk is a failure, but the command finishes" {
	run -125 "$EVTOP" stat -e cs -I 1 -o /dev/full -- "$WORK/act" sleep=200 create=finished
	contains "$output" 'No space left'
	[[ -e finished ]]
	run -125 "$EVTOP" stat -e cs --export-json /dev/full true
}

@test "a closed pipe ends the run and the command" {
	"$EVTOP" stat -e cs -I 50 -x, -- sh -c 'echo $$ >pid; exec sleep 1000' 2>&1 | { eventually test -s pid; }
	equal "${PIPESTATUS[0]}" 125
	is_gone "$(<pid)"
}

@test "the command's environment, signals, limits and descriptors are its own" {
	not_under_tsan 'changes how a signal is handled'
	local show='env | grep -v ^_= | sort; grep -E "^Sig(Blk|Ign)" /proc/self/status; ulimit -n; ls /proc/self/fd'
	equal "$("$EVTOP" stat -o /dev/null --export-json out.json bash -c "$show")" "$(env bash -c "$show")"
}

@test "no mount is left behind" {
	need_tracepoints
	local before
	before=$(</proc/self/mounts)
	count -e sched:sched_switch true
	equal "$(</proc/self/mounts)" "$before"
}

@test "-r 0 ends on a SIGTERM that comes while a run is being printed" {
	grep -q . "/proc/$$/wchan" || skip 'this kernel has no wchan'
	local rows
	mkfifo full
	exec {rows}<>full
	dd if=/dev/zero of=full bs=4096 oflag=nonblock 2>/dev/null || true
	start "$EVTOP" stat --log-fd "$rows" -r 0 -x, -e task-clock sh -c 'echo run >>runs'
	eventually grep -q 'pipe_w' "/proc/$PID/wchan"
	kill "$PID"
	eventually grep -q '^ShdPnd:.0*$' "/proc/$PID/status"
	dd if=full of=/dev/null bs=4096 count=8 2>/dev/null
	eventually test ! -e "/proc/$PID/fd/0"
	wait "$PID"
	equal "$(<runs)" run
}
