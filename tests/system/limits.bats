#!/usr/bin/env bats
# Under a limit on descriptors, memory or threads, evtop names the limit and the command is unharmed.
# shellcheck disable=SC2016,SC2154

load inside

# sweep_files FROM STEP ARGUMENT...: raises the limit until the run succeeds. Each refusal comes
# before the command starts, and names a number that is enough.
sweep_files() {
	local limit step=$2 number
	local -A advised=()
	for ((limit = $1; limit < 1000; limit += step)); do
		rm -f ran out.json
		run prlimit --nofile="$limit" "$EVTOP" "${@:3}"
		((status)) || break
		equal "$status" 125
		[[ ! -e ran ]]
		contains "$output" "the hard limit is $limit"
		advised[${output##*--nofile=}]=1
	done
	equal "$status" 0
	whole_run
	within "${#advised[@]}" 1 10
	for number in "${!advised[@]}"; do
		within "$number" "$limit" $((limit * 4))
		run -0 prlimit --nofile="$number" "$EVTOP" "${@:3}"
		whole_run
	done
}

# bats test_tags=slow
@test "too few descriptors for causes and a function" {
	need_engine
	whole_run() {
		equal "$(row descend .count)" 1
		adds_up
	}
	sweep_files 18 9 stat --export-json out.json --why --in func:descend -e page-faults,cs -- \
		"$INSIDE" create=ran descend=1
}

@test "too few descriptors for a gated recording" {
	need_perf
	whole_run() {
		run -0 "$EVTOP" report run.data
		lacks "$output" 'Too many open files'
	}
	# So many events need more descriptors for their samples than evtop keeps spare, on any machine.
	sweep_files 14 2 record -o run.data --gated -e page-faults,cs,minor-faults,major-faults,migrations,task-clock -- \
		"$ACT" create=ran 'begin w' end
}

@test "at any limit on memory, the run is refused or its command finishes" {
	need_engine
	need_memory_limits
	local kib
	for kib in 12000 30000 50000 60000 70000 80000 90000 100000 400000; do
		rm -f began finished run.data
		run prlimit --as=$((kib * 1024)) "$EVTOP" record -o run.data -g --why --in syscall:getppid \
			-e page-faults,cs -- "$INSIDE" create=began call=5 create=finished
		[[ ! -e began || -e finished ]]
		((status == 0)) || equal "$status" 125
		((status == 0)) || contains "$output" 'ulimit -v'
		[[ ! -e began ]] || contains "$output" 'Performance counter stats'
	done
	equal "$status" 0
}

# Starts a run whose command is held, and then leaves evtop no room beside its reserve.
run_out_of_memory() {
	need_perf
	need_memory_limits
	mkfifo go
	start prlimit --as=1000000000 "$EVTOP" record -o run.data --export-json out.json --gated -e page-faults -- \
		"$ACT" 'begin w' end create=began await=go empty=10 create=finished 2>stat.err
	eventually test -e began
	prlimit --pid "$PID" --as="$(awk '/^VmSize/ { print $2 * 1024 }' "/proc/$PID/status"):"
	eventually grep -q 'the results cover only the first' stat.err
}

@test "memory that runs out during a run ends the counting, but not the command" {
	local status=0
	run_out_of_memory
	release
	wait "$PID" || status=$?
	[[ -e finished ]]
	equal "$status $(row w .count) $(exported .exit_status)" '125 1 0'
	contains "$(<stat.err)" 'ulimit -v'
	run -0 "$EVTOP" report run.data
	contains "$output" "Window 'w'"
}

@test "after memory has run out, a signal still reaches the command" {
	run_out_of_memory
	kill -TERM "$PID"
	wait "$PID" || true
	equal "$(exported .signal)" 15
}

@test "with no memory left at all, evtop still waits for its command" {
	need_perf
	need_memory_limits
	mkfifo go
	start "$EVTOP" stat --gated -e "$(copies 16 page-faults)" -- \
		"$ACT" create=began await=go windows=10000 create=finished 2>stat.err
	eventually test -e began
	prlimit --pid "$PID" --data=6000000:
	release
	local status=0
	wait "$PID" || status=$?
	[[ -e finished ]]
	equal "$status" 125
	contains "$(<stat.err)" 'no totals, and the command runs on'
}

@test "a thread that cannot be started is found before the command starts" {
	need_root
	not_under_tsan 'needs threads of its own'
	become_nobody
	# The search for leaks at the exit needs a thread too.
	export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0
	local limit
	for limit in {1..16}; do
		rm -f began finished
		# An id that no other process has, since the limit counts all of a user's: even the
		# helpers of the round before, until init has reaped them.
		run prlimit --nproc="$limit" setpriv --reuid $((1000000 + 20 * $$ + limit)) ./real-evtop stat --gated -e page-faults -- \
			"$ACT" create=began sleep=20 create=finished
		((status)) || break
		[[ ! -e began ]]
		contains "$output" 'ulimit -u'
	done
	[[ -e finished ]]
}
