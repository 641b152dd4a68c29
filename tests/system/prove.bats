#!/usr/bin/env bats
# evtop explain --prove, and the stacks that explain captures.

load common

# experiment TITLE: its part of $output.
experiment() {
	sed -n "/^$1: /,/^\$/p" <<<"$output"
}

# measured TITLE FIGURE
measured() {
	experiment "$1" | awk -v figure="    $2  " 'index($0, figure) == 1 { print $NF }'
}

# Each experiment has all its parts, and the last lines add them up.
is_complete() {
	local held skipped
	held=$(grep -cE '^[^ ].*: held' <<<"$output") || true
	skipped=$(grep -c ': skipped$' <<<"$output") || true
	contains "$output" "Experiments: $held held, 0 failed, $skipped skipped"
	equal "$(grep -c '^  Does  ' <<<"$output")" $((held + skipped))
	equal "$(grep -c '^  Lesson  ' <<<"$output")" $((held + skipped))
	equal "$(grep -c 'PREDICTED *MEASURED$' <<<"$output")" "$held"
	equal "$(grep -c '^  Reason  [a-z]' <<<"$output")" "$skipped"
}

# bats test_tags=alone
@test "every prediction holds on this kernel, the surprises among them" {
	not_under_tsan 'takes faults of its own'
	need_root
	need_full_speed
	TMPDIR=$PWD run -0 "$EVTOP" explain --prove
	is_complete
	equal "$(measured MAP_POPULATE page-faults)" 0
	equal "$(measured MAP_POPULATE 'getrusage: faults')" 1,000
	equal "$(measured SIGSEGV page-faults) $(measured SIGSEGV minor-faults)" '1,000 0'
	(($(getconf PAGESIZE) > 4096)) || within "$(measured Fault-around page-faults)" 1 64
	equal "$(find . -type f ! -name '*.out')" ''
}

# bats test_tags=alone
@test "a migration is charged to the moved task, and its tracepoint to the mover" {
	need_tracepoints
	need_cpus 2
	need_kernel_pids
	need_full_speed
	run -0 "$EVTOP" explain --prove migrations
	lacks "$output" page-faults
	equal "$(measured 'Moving oneself' cpu-migrations)" 100
	equal "$(measured 'Moving oneself' 'sched_migrate_task, on the task')" 0
	equal "$(measured 'Moving a child' cpu-migrations)" 0
	within "$(measured 'Moving a child' 'sched_migrate_task, on the task')" 40 50
}

@test "with one CPU, migrations are skipped with the reason" {
	need_root
	run -0 taskset -c 0 "$EVTOP" explain migrations --prove
	is_complete
	contains "$(experiment 'Moving oneself')" 'it needs two CPUs'
}

# bats test_tags=alone
@test "a prediction that fails is marked, and the exit status is 1" {
	not_under_tsan 'takes faults of its own'
	need_root
	need_full_speed
	# Refused before it can use the bad pointer, the call takes no fault.
	run -1 "$WORK/confine" --getcpu "$EVTOP" explain major-faults --prove
	contains "$output" 'A bad pointer: FAILED, at attempt 3'
	experiment 'A bad pointer' | grep -qE '^    page-faults +1,000 +0 WRONG$'
	contains "$output" ' 1 failed'
}

# bats test_tags=alone
@test "level 2: user-mode faults are proved, and the rest says what it lacks" {
	not_under_tsan 'takes faults of its own'
	at_level_2
	need_full_speed
	run -0 "$EVTOP" explain --prove
	is_complete
	equal "$(measured 'First touch' page-faults)" 1,000
	equal "$(measured 'Counting user mode only' context-switches:u)" 0
	contains "$(experiment 'A bad pointer')" 'Reason  perf_event_paranoid is 2'
}

@test "without perf, every experiment is skipped with the cause" {
	without_perf
	run -0 "$EVTOP" explain --prove
	is_complete
	contains "$output" 'Experiments: 0 held'
	contains "$(experiment 'First touch')" "$CAUSE"
	contains "$output" 'evtop doctor'
}

@test "an event that no experiment measures is refused" {
	run -125 "$EVTOP" explain cycles --prove
	contains "$output" 'no experiment measures cycles'
}

@test "explain names this architecture's hook" {
	run -0 "$EVTOP" explain page-faults
	case $HOSTTYPE in
	x86_64) contains "$output" 'do_user_addr_fault, in arch/x86/mm/fault.c' ;;
	aarch64) contains "$output" 'do_page_fault, in arch/arm64/mm/fault.c' ;;
	*) skip "no hook is named for $HOSTTYPE" ;;
	esac
}

@test "explain captures a kernel stack, or says why not" {
	need_tracepoints
	run -0 "$EVTOP" explain cs
	contains "$(sed -n '/^The stack at sched:sched_switch/,/^$/p' <<<"$output" | tr -s ' \n' ' ')" \
		'nanosleep schedule __schedule '
	without_perf
	run -0 "$EVTOP" explain cs
	contains "$output" 'Not captured: '
	lacks "$output" nanosleep
}
