#!/usr/bin/env bats
# Exact counts for each process and thread.
# shellcheck disable=SC2016,SC2154

load inside

# each NAME: the calls of getppid by each thread of that name.
each() {
	exported --arg comm "$1" "[.tasks[] | select(.comm == \$comm) | .values[\"$GETPPID\"]] | sort"
}

# Every task of a command has a row, so nothing may be left to the remainder.
rows_add_up() {
	equal "$(exported "[.tasks[].values[\"$1\"]] | add")" "$(event "$1")"
}

rows_and_remainder_add_up() {
	equal "$(exported "[.tasks[], .tasks_remainder | .values[\"$1\"]] | add")" "$(event "$1")"
}

@test "each of 200 processes that live for a millisecond has its exact row" {
	need_engine
	count --per-process -e "$GETPPID,page-faults,task-clock" -- "$INSIDE" repeat=200 processes=1 name=brief call=3
	equal "$(each brief | gojq -c '[length, unique]')" '[200,[3]]'
	equal "$(grep -cE "^ *brief-[0-9]+ +3 +$GETPPID" <<<"$stderr") $(event "$GETPPID")" '200 600'
	rows_add_up "$GETPPID"
	rows_add_up page-faults
	rows_add_up task-clock
	nothing_lost
}

@test "a process's row is the sum of its threads, wherever they ran" {
	need_engine
	count --per-process -x, -e "$GETPPID" -- \
		"$INSIDE" processes=8 name=team threads=4 name=member repeat=20 shove="$CPUS" call=5
	equal "$(each member | gojq -c '[length, unique]')" '[32,[100]]'
	equal "$(grep -cE '^team-[0-9]+,400,' <<<"$stderr")" 8
}

@test "threads that are born after the attach have rows" {
	need_engine
	start_inside call=50 hold call=2 threads=3 name=late call=40
	start_stat --per-process -e "$GETPPID" -p "$HELD"
	release
	wait "$STAT"
	equal "$(each late) $(each inside) $(event "$GETPPID")" '[40,40,40] [2] 122'
	equal "$(exported '[.tasks[].pid] | unique')" "[$HELD]"
}

@test "a process keeps its row across exec" {
	need_engine
	count --per-process -e page-faults,"$GETPPID" -- env "$INSIDE" call=6
	equal "$(exported '.tasks | length') $(each inside)" '1 [6]'
}

@test "with --in, a task's row is what fell inside" {
	need_engine
	count --per-process --in func:descend -e "$GETPPID" -- "$INSIDE" processes=3 name=child call=100 descend=2
	equal "$(each child)" '[4,4,4]'
	rows_add_up "$GETPPID"
}

@test "with a gate, a task's row is what fell inside" {
	need_engine
	count --per-process --gated -e "$GETPPID" -- "$ACT" call=100 enable call=7 disable call=100
	equal "$(each act) $(event "$GETPPID")" '[7] 7'
}

@test "-a --per-process -I 1 logs every process that ran, with no descriptor for any" {
	need_engine
	local before
	start_stat -a --per-process -I 1 -x, -o log -e "$GETPPID,task-clock"
	before=$(find "/proc/$STAT/fd" -mindepth 1 | wc -l)
	start_inside name=logged-parent processes=40 name=logged call=5 doze=3 call=5 hold
	within "$(find "/proc/$STAT/fd" -mindepth 1 | wc -l)" 1 $((before + 2))
	# Each child waits at the fifo, whenever it gets there.
	eventually let_all_go
	tell stop
	wait "$STAT"
	equal "$(each logged | gojq -c '[length, unique]')" '[40,[10]]'
	equal "$(awk -F, -v event="$GETPPID" '$2 ~ /^logged-[0-9]/ && $5 == event { sum[$2] += $3 }
		END { for (name in sum) right += sum[name] == 10; print right }' log)" 40
	rows_and_remainder_add_up "$GETPPID"
	rows_and_remainder_add_up task-clock
}

let_all_go() {
	: <>go
	is_gone "$HELD"
}

@test "a task that never leaves its CPU is still counted in each interval" {
	need_bpf
	count --per-process -I 20 -x, -e task-clock -- "$INSIDE" name=busy spin=300
	within "$(grep -cE '^ *[0-9.]+,busy-[0-9]+,[0-9.]*[1-9]' <<<"$stderr")" 5 100000
	rows_add_up task-clock
}

@test "pids are those of the user's namespace" {
	need_engine
	run -0 --separate-stderr unshare -pf --mount-proc \
		"$EVTOP" stat --export-json out.json --per-process --in region -e "$GETPPID" -- \
		"$INSIDE" processes=1 threads=1 name=nested begin=r call=3 end= id=
	equal "$(exported '.tasks[] | select(.comm == "nested") | .tid')" "$output"
	# evtop's own threads take ids too, at moments of their own.
	within "$(exported '.tasks[] | select(.comm == "nested") | .pid')" 2 $((output - 1))
	equal "$(row r '.instances[].tid') $(each nested)" "$output [3]"
}

@test "a task in a deeper namespace has the pid that the user sees" {
	need_engine
	mkfifo go
	start "$EVTOP" stat --export-json out.json --per-process -e "$GETPPID" -- \
		unshare -pf "$INSIDE" name=nested call=3 create=ready await=go 2>stat.err
	eventually test -e ready
	local seen
	seen=$(pgrep -P "$(pgrep -P "$PID" -x unshare)")
	release
	wait "$PID"
	equal "$(exported '.tasks[] | select(.comm == "nested") | .pid')" "$seen"
}

@test "system-wide in a namespace, tasks outside it are only the remainder" {
	need_engine
	start "$INSIDE" name=outsider repeat=1000000000 call=1 doze=1
	unshare -pf --mount-proc "$EVTOP" stat --export-json out.json -a --per-process -e "$GETPPID" -- \
		"$INSIDE" call=4 doze=200 2>stat.err
	equal "$(each outsider) $(each inside)" '[] [4]'
	within "$(exported ".tasks_remainder.values[\"$GETPPID\"]")" 1 100000000
	rows_and_remainder_add_up "$GETPPID"
}

@test "a task's name stays text" {
	need_bpf
	count --per-process -e page-faults -- "$INSIDE" $'name=a\e[2J\nb' touch=1
	lacks "$stderr" $'\e'
	contains "$stderr" 'a\x1b[2J\x0ab'
}

@test "without privilege, --per-process says what it needs" {
	become_nobody
	refused CAP_BPF --per-process -e page-faults -- true
}
