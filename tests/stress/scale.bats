#!/usr/bin/env bats
# Large runs. Within a limit every count is exact; past it, the rest is shown or the run is refused.
# shellcheck disable=SC2016,SC2154

load ../system/inside

total_of() {
	exported "[$1[\"$GETPPID\"]$2] | add"
}

need_threads() {
	(($(</proc/sys/kernel/pid_max) > $1 + 5000)) || skip "pid_max leaves no room for $1 threads"
}

@test "10,000 threads each have their exact row" {
	need_engine
	need_threads 10000
	count --per-process --in syscall:getppid -e "$GETPPID" -- "$INSIDE" crowd=10000
	equal "$(event "$GETPPID") $(calls_in getppid)" '10000 [10000,10000,1,1]'
	equal "$(exported "[.tasks[].values[\"$GETPPID\"] | select(. == 1)] | length")" 10000
}

@test "threads past the limit are reported, each of them" {
	need_engine
	need_threads 17000
	count --in syscall:getppid -e "$GETPPID" -- "$INSIDE" crowd=17000
	equal $(($(event "$GETPPID") + $(exported .lost.tasks))) 17000
	contains "$stderr" '3.63% of tasks found no room'
	contains "$(event "$GETPPID" note)" 'too low'
}

@test "attaching to 10,000 threads works, or says at once how many descriptors it needs" {
	need_tracepoints
	need_threads 10000
	start_held threads=10000 -- call=7
	run -125 prlimit --nofile=5000 "$EVTOP" stat -e "$GETPPID" -p "$HELD" -- touch started
	contains "$output" descriptors
	[[ ! -e started ]]
	(($(ulimit -Hn) > 11000)) || skip "the hard limit on descriptors is $(ulimit -Hn)"
	start_stat -e "$GETPPID" -p "$HELD"
	release
	wait "$STAT"
	equal "$(event "$GETPPID") $(event "$GETPPID" status)" '7 counted'
}

@test "a storm of 20,000 short-lived processes loses no call" {
	need_engine
	count --per-process -I 10 -x, -o rows -e "$GETPPID" -- "$INSIDE" repeat=200 processes=100 call=3
	equal "$(event "$GETPPID") $(total_of .tasks[].values '')" '60000 60000'
	equal "$(awk -F, '$3 == 3 || $3 == 2 || $3 == 1 { sum += $3 } END { print sum }' rows)" 60000
}

@test "40,000 short children with one name have 40,000 rows, though their pids wrap" {
	need_engine
	count --per-process -x, -o rows -e "$GETPPID" -- "$INSIDE" repeat=400 processes=100 call=3
	equal "$(grep -c '^inside-[0-9]*,3,' rows) $(event "$GETPPID")" '40000 120000'
	equal "$(exported '[.tasks[] | [.pid, .birth_ns]] | unique | length')" 40000
	nothing_lost
}

@test "500 tracepoints count side by side" {
	need_tracepoints
	local names
	names=$("$EVTOP" list 'syscalls:*' | grep -o 'syscalls:sys_[a-z0-9_]*' | grep -v getppid | sort -u | head -499)
	count -e "${names//$'\n'/,},$GETPPID" -- "$INSIDE" threads=4 call=25
	equal "$(exported '[.events[].status] | [length, unique]') $(event "$GETPPID")" '[500,["counted"]] 100'
	refused 64 --in syscall:getppid -e 'syscalls:*' true
}

@test "a million regions are each exact" {
	need_engine
	count --in region -e "$GETPPID" -- "$INSIDE" repeat=1000000 begin=r call=1 end=
	equal "$(calls_in r)" '[1000000,1000000,1,1]'
}

@test "a million control windows are all counted, or reported as lost" {
	need_perf
	run -0 --separate-stderr taskset -c 0 "$EVTOP" stat --export-json out.json --gated --quiet -e page-faults -- \
		"$ACT" empty=1000000
	equal "$(exported '.windows[0].count + .lost.windows')" 1000000
}

@test "10,000 region names: those past the limit share a visible row" {
	need_engine
	count --in region -e "$GETPPID" -- "$INSIDE" regions=10000
	equal "$(calls_in '(other names)') $(total_of .windows[].events .total)" '[9488,9488,1,1] 10000'
	contains "$stderr" '(other names)'
}

@test "12,000 names of control windows: those past the limit share a visible row" {
	need_tracepoints
	count --gated -e "$GETPPID" -- "$ACT" windows=12000
	equal "$(calls_in '(other names)') $(total_of .windows[].events .total)" '[2000,2000,1,1] 12000'
	contains "$stderr" '(other names)'
}
