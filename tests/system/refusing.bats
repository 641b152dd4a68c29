#!/usr/bin/env bats
# Bad input is refused before the command starts, with its cause.

load common

# refused WORDS OPTION...: and neither the command nor the old output is touched.
refused() {
	local words=$1
	shift
	echo old >kept
	run -125 "$EVTOP" stat -o kept --export-json new.json "$@" -- touch ran
	contains "$output" "$words"
	[[ ! -e ran && ! -e new.json && $(<kept) == old ]]
}

@test "a misspelt event gets the nearest name" {
	refused "Did you mean 'context-switches'" -e contex-switches
	refused "Did you mean 'cycles'" -e faults,cylces
}

@test "a misspelt tracepoint gets the nearest name" {
	need_tracepoints
	refused "Did you mean 'sched:sched_switch'" -e sched:sched_swich
}

@test "a bad filter names the field or lists them" {
	need_tracepoints
	refused "Did you mean 'prev_pid'" -e sched:sched_switch --filter 'next_pid > 0 && prev_pdi == 1'
	refused 'Its fields: prev_comm' -e sched:sched_switch --filter 'prev_pid =='
	refused 'such as sched:sched_switch' -e cs --filter 'pid == 1'
	refused 'no event before it' --filter 'pid == 1' -e cs
}

@test "a dead pid, or a list that is none" {
	true &
	wait $!
	refused "there is no process $!" -p $!
	refused "there is no thread $!" -t $!
	refused 'not a list of task ids' -p nginx
	refused 'not a list of task ids' -p ''
}

@test "a closed descriptor, a missing fifo, a file that is none" {
	refused 'descriptor 47 is not open' --control fd:47
	refused 'descriptor 47 is not open for reading' --ctl-fd 47 47>/dev/null
	refused 'mkfifo' --control fifo:missing
	refused 'not a fifo' --control fifo:kept
	refused 'fd:CONTROL[,ACK]' --control 5,6
	refused 'only one control channel' --gated --control fifo:a
}

@test "options that make no sense" {
	refused "Did you mean '--timeout'" --timout 5
	refused 'whole number of milliseconds' -I 0.5
	refused 'CPU 9999' -C 9999
	refused 'different targets' -a -p $$
	refused 'Add -a or -C' -A
	refused 'Add -I' --interval-count 2
	refused 'two different layouts' -x, -j
}

@test "an output that cannot be written" {
	run -125 "$EVTOP" stat -o no/such/file -- touch ran
	contains "$output" no/such/file
	run -125 "$EVTOP" stat --log-fd 47 -- touch ran
	[[ ! -e ran ]]
}

@test "a word that is no command" {
	run -125 "$EVTOP" stta true
	contains "$output" "Did you mean 'stat'"
}

@test "with no terminal, the live view prints batch output" {
	run -0 "$EVTOP" -e page-faults -- "$WORK/touch" 10
	contains "$output" 'Performance counter stats'
	lacks "$output" $'\033'
}

@test "a syscall or a window, given as an event" {
	refused '--in syscall:openat' -e openat
	refused '--in syscall:openat' -e cs,syscall:openat
	refused "--in 'func:main'" -e func:main
	need_tracepoints
	refused '-e syscalls:sys_enter_openat' -e openat
}

@test "perf's stat record and stat report, unless a program has that name" {
	run -125 "$EVTOP" stat record -e cs -- touch ran
	contains "$output" "perf's \`stat record\`"
	contains "$output" 'evtop record'
	run -125 "$EVTOP" stat -x, rep
	contains "$output" 'evtop report'
	ln -s "$(type -P touch)" record
	PATH=$PWD:$PATH run -0 "$EVTOP" stat -e cs record ran
	[[ -e ran ]]
}

@test "CSV and JSON name --export-json for what they leave out, but never among a script's rows" {
	local layout
	for layout in '-x,' -j; do
		run -0 "$EVTOP" stat "$layout" -o rows --why -e page-faults true
		equal "$output" "evtop: ${layout%,} has no place for causes; --export-json FILE writes them"
		run -0 "$EVTOP" stat "$layout" -o rows --gated -e page-faults -- "$ACT" 'begin w' end
		contains "$output" 'no place for windows; --export-json'
		run -0 "$EVTOP" stat "$layout" -o rows --why --export-json out.json -e page-faults true
		equal "$output" ''
		run -0 "$EVTOP" stat "$layout" --why -e page-faults true
		lacks "$output" export-json
		run -0 "$EVTOP" stat "$layout" --log-fd 1 --why -e page-faults true
		lacks "$output" export-json
	done
}
