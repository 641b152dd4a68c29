#!/usr/bin/env bats
# Counts of workloads whose answers are known.
# shellcheck disable=SC2154

load common

@test "faults: 1,000 more pages are 1,000 more faults" {
	need_root
	count --gated -e page-faults,minor-faults,major-faults -- "$WORK/act" enable touch=1000 disable
	equal "$(exported '[.events[].value]')" '[1000,1000,0]'
	equal "$(exported '[.events[].status] | unique')" '["counted"]'
}

@test "all twelve software events have a value or a reason" {
	need_root
	count -e cpu-clock,task-clock,faults,minor-faults,major-faults,cs,cgroup-switches,migrations \
		-e alignment-faults,emulation-faults,dummy,bpf-output -- "$WORK/act" spin=20 nap=5
	equal "$(exported '.events | length')" 12
	within "$(event task-clock)" 15000000 9000000000
	within "$(event cpu-clock)" 15000000 9000000000
	within "$(event cs)" 3 1000
	equal "$(event dummy) $(event bpf-output)" '0 0'
	equal "$(exported '[.events[] | select(.value == null and .note == "")]')" '[]'
	if [[ $(uname -m) == x86_64 ]]; then
		equal "$(event alignment-faults status)" unsupported
		contains "$(event emulation-faults note)" 'never fires on x86'
	fi
}

@test "context switches equal sched_switch" {
	need_tracepoints
	count -e cs,sched:sched_switch -- "$WORK/act" nap=100
	within "$(event cs)" 80 400
	equal "$(event cs)" "$(event sched:sched_switch)"
}

@test "100 forced moves are 100 migrations" {
	need_root
	need_cpus 2
	count --gated -e migrations -- "$WORK/act" cpu=0 enable hop=100 disable
	equal "$(event migrations)" 100
}

@test "MAP_POPULATE takes no faults, and a note says why time reports more" {
	need_root
	count --gated -e page-faults -- "$WORK/act" enable populate=1000 disable
	equal "$(event page-faults)" 0
	contains "$(event page-faults note)" 'time(1) reports more'
	contains "$(event page-faults note)" MAP_POPULATE
	contains "$stderr" MAP_POPULATE
	count -e page-faults -- "$WORK/act" touch=1000
	equal "$(event page-faults note)" ''
	run -0 "$EVTOP" explain page-faults
	contains "$output" MAP_POPULATE
	contains "$output" rusage
}

@test "threads and children count, unless -i" {
	need_tracepoints
	count -e "$GETPPID" -- "$WORK/act" call=1 thread-call=20 fork= call=300
	equal "$(event "$GETPPID")" 321
	count -i -e "$GETPPID" -- "$WORK/act" call=1 thread-call=20 fork= call=300
	equal "$(event "$GETPPID")" 1
}

@test "counting starts at the exec" {
	need_tracepoints
	count -e syscalls:sys_enter_execve,syscalls:sys_exit_execve -- "$WORK/act"
	equal "$(exported '[.events[].value]')" '[0,1]'
}

@test "a glob expands, and a filter binds to the event before it" {
	need_tracepoints
	count -e 'syscalls:sys_*_getppid' -e syscalls:sys_enter_mmap --filter "len == $((78 * $(getconf PAGESIZE)))" \
		-- "$WORK/act" call=7 touch=77 touch=77 touch=5
	equal "$(event "$GETPPID") $(event syscalls:sys_exit_getppid)" '7 7'
	equal "$(event syscalls:sys_enter_mmap)" 2
}

@test "modifiers split user from kernel, in groups too" {
	need_root
	count -e '{faults:u,faults:k,faults}' -- dd if=/dev/zero of=/dev/null bs=1M count=1
	within "$(event faults:k)" 1 10000
	equal "$(event faults)" $(($(event faults:u) + $(event faults:k)))
}

@test "a missing event silences no other, even in its group" {
	need_root
	count --gated -e '{cycles,page-faults,L1-icache-prefetch-misses},r1234567' -- "$WORK/act" enable touch=50 disable
	equal "$(event page-faults)" 50
	if ! perf_counts cycles; then
		equal "$(event cycles status)" unsupported
		contains "$(event cycles note)" 'no PMU'
		equal "$(event cycles)" null
	else
		within "$(event cycles)" 1 100000000000
	fi
}

@test "a sysfs PMU counts" {
	need_root
	[[ -e /sys/bus/event_source/devices/msr/events/tsc ]] || skip 'needs the msr PMU'
	count -e msr/tsc/,task-clock -- "$WORK/act" spin=50
	# From 0.2 to 10 GHz.
	within $((10 * $(event msr/tsc/) / $(event task-clock))) 2 100
}

@test "the default events" {
	count -- "$WORK/act"
	equal "$(exported '[.events[].name] | join(" ")')" \
		'task-clock context-switches cpu-migrations page-faults cycles instructions branches branch-misses'
}

@test "-a and -C count what runs on those CPUs" {
	need_tracepoints
	need_cpus 2
	local only=(-e "$GETPPID" --filter 'comm == "evtop-cpus"')
	count -a "${only[@]}" -- "$WORK/act" name=evtop-cpus cpu=0 call=10 cpu=1 call=200
	equal "$(event "$GETPPID")" 210
	count -C 1 "${only[@]}" -- "$WORK/act" name=evtop-cpus cpu=0 call=10 cpu=1 call=200
	equal "$(event "$GETPPID")" 200
}

@test "a storm of forks never makes a reading fail or go back" {
	need_tracepoints
	# shellcheck disable=SC2016
	count -I 1 -x, -o rows -e "$GETPPID,cs,faults" -- \
		bash -c 'for ((i = 0; i < 100; i++)); do "$0" call=10 & done; wait' "$WORK/act"
	equal "$(awk -F, '$4 ~ /getppid/ { sum += $2 } END { print sum }' rows)" "$(event "$GETPPID")"
	within "$(event "$GETPPID")" 1000 1005 # bash asks too
}
