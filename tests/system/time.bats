#!/usr/bin/env bats
# Where the time went: running, runnable and blocked, against what the workloads measure themselves.
# shellcheck disable=SC2016

load known_times

# Every split in the export: the parts come to the total, and the waits to their parts.
splits_add_up() {
	holds '[.. | objects | select(has("running_ns") and has("total_ns"))] | length > 0 and all(
		.total_ns == .running_ns + .runnable_ns + .blocked_ns + .other_ns and (.waits == null or
		.blocked_ns == ([.waits[] | select(.state == "blocked").ns] | add // 0) and
		.runnable_ns == ([.waits[] | select(.state == "runnable").ns] | add // 0)))'
}

# blocked_in TIME CAUSE SITE: nanoseconds.
blocked_in() {
	exported "[$1.waits[] | select(.state == \"blocked\" and .cause == \"$2\" and .site == \"$3\").ns] | add"
}

is_asleep() {
	! grep -h '^State:' "/proc/$1"/task/*/status | grep -qv sleeping
}

start_bystander() {
	start "$ACT" name=time-bystander "cpu=$1" spin=100000
}

@test "regions beside a rival are split to within 2%, and the rival is named" {
	need_engine
	check_shifts "${FAVOURED[@]}" "$WORK/shifts" 50
	splits_add_up
	holds 'any(.windows[0].time.waits[]; .state == "runnable" and .by == "shift-rival" and .ns > 2e6)'
	equal "$(row shift '[.time.waits[] | select(.state == "blocked")][0] | [.cause, .site, .by]')" \
		'["sleep","take_rest","(timer)"]'
}

# bats test_tags=alone
@test "regions in 128 processes of 4 threads are split to within 2%" {
	need_engine
	check_shifts "$WORK/shifts" 1 128 4
	equal "$(row shift .count)" 512
	splits_add_up
}

# woken_only_by CAUSE PATTERN. Some kernels keep a few wake-ups from BPF, and those have no waker.
woken_only_by() {
	holds "[.windows[0].time.waits[] | select(.cause == \"$1\")] |
		all(.by == null or (.by | test(\"$2\"))) and
		(map(select(.by != null).count) | add) > (map(.count) | add) / 2"
}

@test "a timer is never blamed on the task that it interrupted" {
	need_engine
	need_cpus 1
	start_bystander 0
	count --why --in syscall:clock_nanosleep -- "${FAVOURED[@]}" "$ACT" cpu=0 nap=100
	woken_only_by sleep timer
}

@test "a disk's interrupt is never blamed on the task that it interrupted" {
	need_engine
	need_disk
	local cpu
	need_cpus "$CPUS"
	for ((cpu = 0; cpu < CPUS; cpu++)); do
		start_bystander "$cpu"
	done
	count --why --in region -- "${FAVOURED[@]}" "$WORK/requests" fault 100 1
	woken_only_by disk 'interrupt|kworker|jbd2'
}

# bats test_tags=alone
@test "threads that sleep through the run are blocked, each with its cause and site" {
	need_engine
	start_held threads=3 --
	eventually is_asleep "$HELD"
	run -0 --separate-stderr "$EVTOP" stat --export-json out.json --why -p "$HELD" --timeout 500
	local elapsed pausing=signal
	elapsed=$(exported .elapsed_ns)
	near "$(exported .time.total_ns)" $((4 * elapsed)) 2
	holds '.time | .blocked_ns == .total_ns'
	[[ $HOSTTYPE != aarch64 ]] || pausing=poll # it has no pause(), so the C library calls ppoll()
	near "$(blocked_in .time $pausing idle)" $((3 * elapsed)) 2
	near "$(blocked_in .time pipe await_fifo)" "$elapsed" 2
}

# bats test_tags=alone
@test "a wait is cut at each gate" {
	need_engine
	start_held
	eventually is_asleep "$HELD"
	start_stat --why -D -1 -p "$HELD"
	for _ in 1 2; do
		sleep 0.1
		tell enable
		sleep 0.3
		tell disable
	done
	sleep 0.1
	release
	wait "$STAT"
	near "$(exported .time.total_ns)" "$(exported .open_ns)" 2
	near "$(blocked_in .time pipe await_fifo)" "$(exported .open_ns)" 2
	splits_add_up
}

# bats test_tags=alone
@test "a wait is cut at the edges of control windows, which hold the time of all threads" {
	need_engine
	start_held threads=1 --
	eventually is_asleep "$HELD"
	start_stat --why -p "$HELD"
	tell 'begin outer'
	sleep 0.2
	tell 'begin inner'
	sleep 0.4
	tell end
	tell end
	release
	wait "$STAT"
	local name wall
	for name in outer inner; do
		wall=$(row $name .wall_ns.total)
		near "$(row $name .time.total_ns)" $((2 * wall)) 2
		near "$(blocked_in "(.windows[] | select(.name == \"$name\")).time" pipe await_fifo)" "$wall" 2
	done
	splits_add_up
}

@test "a wait in a window is cut at the end of the run" {
	need_engine
	start_inside hold doze=100000
	start_stat --why --in syscall:clock_nanosleep -p "$HELD"
	release
	eventually grep -q nanosleep "/proc/$HELD/wchan"
	sleep 0.3
	tell stop
	wait "$STAT"
	equal "$(row clock_nanosleep '[.count, .unfinished]')" '[0,1]'
	within "$(blocked_in .windows[0].time sleep doze)" 300000000 "$(exported .elapsed_ns)"
	splits_add_up
}

@test "rows of every kind add up to their wall time, and hold only their own waits" {
	need_engine
	count --why --in region --in func:doze --in func:turn --in syscall:clock_nanosleep \
		--in tp:syscalls:sys_enter_clock_nanosleep..syscalls:sys_exit_clock_nanosleep -- \
		"$INSIDE" threads=2 repeat=5 begin=outer turn=5000000 begin=inner doze=20 end= end= spin=2
	equal "$(exported '[.windows[].count]')" '[10,10,10,10,10,10]'
	holds 'all(.windows[]; .time.total_ns / .wall_ns.total | . > 0.99 and . < 1.01)'
	holds 'all(.windows[].slowest[]; .time.total_ns / .wall_ns | . > 0.99 and . < 1.01)'
	holds 'all(.windows[] | select(.name != "turn");
		([.time.waits[] | select(.cause == "sleep" and .site == "doze")] | map(.count) | add) == 10)'
	holds '.windows[] | select(.name == "turn").time | .running_ns > 0 and all(.waits[]; .cause != "sleep")'
	splits_add_up
}

# bats test_tags=alone
@test "a control window of a command holds its work and its sleep, and nothing from outside" {
	need_engine
	need_full_speed
	count --why --gated -- "$ACT" spin=50 sleep=100 'begin w' spin=100 sleep=400 end spin=50 sleep=100
	near "$(row w .time.total_ns)" "$(row w .wall_ns.total)" 1
	near "$(row w .time.running_ns)" 100000000 5
	equal "$(row w '[.time.waits[] | select(.cause == "sleep").count] | add')" 1
	splits_add_up
}

@test "each task has its own parts, and the tasks come to the whole" {
	need_engine
	count --why --per-thread -- "$INSIDE" processes=3 name=time-child spin=100 doze=200
	# The workload's clock may include a pause of the virtual machine, which evtop calls other.
	holds '[.tasks[] | select(.comm == "time-child").time] | length == 3 and
		all(.running_ns + .other_ns > 98e6 and .other_ns < .running_ns and .running_ns < 130e6 and .blocked_ns > 196e6)'
	local part
	for part in total running runnable blocked; do
		near "$(exported "[.tasks[].time.${part}_ns] | add")" "$(exported ".time.${part}_ns")" 1
	done
	splits_add_up
}
