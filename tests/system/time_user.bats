#!/usr/bin/env bats
# Where the time went, for a user without BPF: with switch records, and where perf is refused.
# shellcheck disable=SC2016,SC2034,SC2154

load common

MS=1000000

# as LEVEL: becomes an ordinary user at that level, and brings the other workloads along.
as() {
	[[ -e /proc/self/schedstat ]] || skip 'this kernel has no schedstat'
	"$1"
	cp "$BUILD"/workloads/{shifts,requests} .
}

# named COMM PART...: the sum of those parts of the threads with that name.
named() {
	local sum
	printf -v sum '+ .%s_ns' "${@:2}"
	exported --arg comm "$1" ".time_by_name[] | select(.comm == \$comm).time | 0 $sum"
}

row() {
	exported ".windows[0].time.$1_ns"
}

# What the workload has measured.
own() {
	gojq ".$1_ns" <<<"$output"
}

# The truth lies between what the workload measured inside the markers, and outside them.
between_own() {
	within "$(row "$1")" $(($(own "inner.$1") * 98 / 100)) $(($(own "outer.$1") * 102 / 100))
}

check_shifts() {
	count --why -e task-clock --in region -- ./shifts 50
	equal "$(exported '[.windows[0].count, .timing.has_waits, .causes // {}]')" '[50,false,{}]'
	contains "$(exported .timing.note)" "BPF would add each wait's cause"
	contains "$(exported .timing.note)" 'the causes of counts'
	lacks "$stderr" hypervisor
	lacks "$stderr" 'All threads'
	between_own running
	between_own runnable
	near "$(row total)" "$(exported .windows[0].wall_ns.total)" 1
	equal "$(exported '[.time_by_name[].comm]')" '["shift-worker"]'
	equal "$(exported '[.windows[0].slowest[] | select(.comm == "shift-worker" and
		.time.total_ns > .wall_ns * 0.99 and .time.total_ns < .wall_ns * 1.01)] | length')" 10
}

@test "level 2: regions beside a rival have the parts that the workload measures" {
	as at_level_2
	need_full_speed
	check_shifts
	near "$(row blocked)" "$(own blocked)" 2
}

# Nothing tells when a marker was sent, so its wait and the program's cannot be wholly told apart.
@test "no perf: likewise, but for the markers' waits" {
	as without_perf
	need_full_speed
	check_shifts
	local markers=$(($(own outer.total) - $(own inner.total))) blocked
	blocked=$(own blocked)
	within "$(row blocked)" $((blocked * 98 / 100 - $(row other))) $((blocked * 102 / 100 + markers))
}

# Sixteen threads that hardly work, so that their markers are always in each other's way.
count_crowd() {
	count --why -e task-clock --in region -- "$@" ./shifts 10 2 8 20
	equal "$(exported .windows[0].count)" 160
	near "$(row total)" "$(exported .windows[0].wall_ns.total)" 1
}

check_crowd() {
	need_full_speed
	count_crowd
	near "$(row blocked)" "$(own blocked)" 10
	lacks "$(exported .timing.note)" 'ack pipe'
}

@test "level 2: threads that mark at once each have their own time" {
	as at_level_2
	check_crowd
}

@test "no perf: threads that mark at once each have their own time" {
	as without_perf
	check_crowd
}

# That is all that the first release of evtop.h can do.
@test "level 2: threads that share a pipe of acks get a reason instead of their parts" {
	as at_level_2
	count_crowd env -u EVTOP_SLOTS
	within "$(row blocked)" 0 $(($(own blocked) / 2))
	contains "$(exported .timing.note)" 'shared an ack pipe: rebuild with this evtop.h'
}

@test "level 2: a stalled request is the slowest, and was blocked" {
	as at_level_2
	count --why -e task-clock --in region -- ./requests lock 500 100
	local tid
	tid=$(gojq .tid <<<"$output")
	within "$(exported "[.windows[0].slowest[] | select(.tid == $tid).time.blocked_ns] | max")" \
		$(($(own wall) / 2)) "$(own wall)"
}

check_command() {
	count --why -e task-clock -- "$ACT" name=first threads=2 spin=100 fork= name=second sleep=400
	local main='.tasks[] | select(.comm == "first" and .pid == .tid)'
	equal "$(exported '[.tasks[].comm] | sort')" '["first","first","first","second"]'
	equal "$(exported '[.tasks[].time.total_ns] | add')" "$(exported .time.total_ns)"
	within "$(exported "$main.time.running_ns")" $((95 * MS)) $((150 * MS))
	within "$(exported "$main.time.blocked_ns")" $((200 * MS)) "$(exported .elapsed_ns)"
	within "$(named second blocked other)" $((399 * MS)) $((2 * $(exported .elapsed_ns)))
}

@test "level 2: a command's threads and children each have their time" {
	as at_level_2
	check_command
}

@test "no perf: a command's threads and children each have their time" {
	as without_perf
	check_command
}

# While evtop is stopped, a child that it has seen works, sleeps, exits and is reaped.
check_last_stretch() {
	mkfifo go
	start_stat --why -e task-clock -- sh -c '"$0" name=child create=ready await=go spin=50 sleep=300
		touch finished; exec cat go' "$ACT"
	eventually test -e ready
	tell 'begin last'
	kill -STOP "$STAT"
	release
	eventually test -e finished
	kill -CONT "$STAT"
	tell stop
	wait "$STAT"
	within "$(named child other)" $((300 * MS)) "$(exported .elapsed_ns)"
	within "$(named child total)" 0 "$(exported .elapsed_ns)"
	contains "$(exported .timing.note)" "of 'other' could not be split"
}

@test "level 2: a sleep just before an exit is neither blocked nor missing" {
	as at_level_2
	check_last_stretch
	within "$(named child running)" $((45 * MS)) "$(named child total)"
}

@test "no perf: the time just before an exit is neither blocked nor missing" {
	as without_perf
	check_last_stretch
}

@test "level 2: no child is too brief to be seen" {
	as at_level_2
	count --why -e task-clock -- sh -c 'for i in $(seq 50); do "$0" name=brief; done' "$ACT"
	equal "$(exported '[.tasks[] | select(.comm == "brief" and .exited and .time.running_ns > 0)] | length')" 50
}

all_asleep() {
	! grep -qv ") S " "/proc/$1"/task/*/stat
}

check_sleepers() {
	start_held name=sleeper threads=3 --
	eventually all_asleep "$HELD"
	count --why -e task-clock --timeout 500 -p "$HELD"
	equal "$(exported '[.time_by_name[] | [.comm, .threads]]')" '[["sleeper",4]]'
	near "$(named sleeper total)" $((4 * $(exported .elapsed_ns))) 10
	equal "$(named sleeper blocked)" "$(named sleeper total)"
	count --why -e task-clock --timeout 100 --per-thread -t "$HELD"
	equal "$(exported '[.tasks[] | [.tid, .time.blocked_ns]]')" "[[$HELD,$(exported .time.total_ns)]]"
}

@test "level 2: threads that sleep through -p and -t are blocked" {
	as at_level_2
	check_sleepers
}

@test "no perf: threads that sleep through -p and -t are blocked" {
	as without_perf
	check_sleepers
}

check_pool() {
	count --why -e task-clock --gated -- "$ACT" threads=300 sleep=200 'begin rest' sleep=300 end
	equal "$(exported '[.tasks[] | select(.pid != .tid and .time.total_ns >= 300000000)] | length')" 300
	near "$(row blocked)" "$(row total)" 25
}

@test "level 2: a large pool that sleeps through a window is blocked" {
	as at_level_2
	check_pool
}

@test "no perf: a large pool that sleeps through a window is blocked" {
	as without_perf
	check_pool
}

check_gates() {
	count --why -e task-clock --gated -- "$ACT" spin=100 sleep=100 'begin work' spin=100 end \
		spin=100 'begin rest' sleep=200 end sleep=100
	local work='.windows[0].time' rest='.windows[1].time'
	within "$(exported "$work.running_ns")" $((90 * MS)) $((115 * MS))
	within "$(exported "$rest.running_ns")" 0 $((15 * MS))
	within "$(exported "$rest | .blocked_ns + .other_ns")" $((199 * MS)) "$(exported "$rest.total_ns")"
	equal "$(exported "$work.total_ns + $rest.total_ns")" "$(exported .time.total_ns)"
}

@test "level 2: time obeys the gate, and is cut at control windows" {
	as at_level_2
	check_gates
}

@test "no perf: time obeys the gate, and is cut at control windows" {
	as without_perf
	check_gates
}

@test "level 2: time still adds up after records were lost" {
	as at_level_2
	mkfifo go
	start_stat --why -e task-clock -- "$ACT" cpu=0 await=go rally=20000 create=finished await=go
	kill -STOP "$STAT"
	release
	eventually test -e finished
	kill -CONT "$STAT"
	local pid used
	pid=$(pgrep -P "$STAT" -x "$(basename "$ACT")")
	read -r used _ <"/proc/$pid/schedstat"
	tell stop
	wait "$STAT"
	local main=".tasks[] | select(.tid == $pid).time"
	near "$(exported "$main.running_ns")" "$used" 10
	near "$(exported "$main.total_ns")" "$(exported .elapsed_ns)" 10
	contains "$(exported .timing.note)" 'may be missing'
}

@test "with -G there is a reason instead of time" {
	need_root
	grep -qE ' cgroup2 |perf_event' /proc/mounts || skip 'needs cgroups'
	count --why -a -e cs -G / -- true
	equal "$(exported '[.time, .timing.since_ns]')" '[null,null]'
	contains "$(exported .timing.note)" 'by cgroup'
}
