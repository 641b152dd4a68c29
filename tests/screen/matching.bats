#!/usr/bin/env bats
# A focus on a command covers the processes that have its name, for as long as they have it.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034

load ../system/common
load screen

# Once released, 2,000 calls are made under the name, by two processes and a thread, and 57 are not.
SCRIPT='./$NAME call=500 && ./$NAME call=500 && "$0" create=ready await=go && ./$NAME call=1000 thread-call=900 &&
	"$0" call=50 && ./$NAME call=100 name=other call=7 && "$0" create=finished sleep=100000'

prepare() {
	need_bpf
	need_tracepoints
	export NAME=job$$
	cp "$ACT" "$NAME"
	mkfifo go
}

focus_on_command() {
	eventually test -e ready
	press 2
	see 'By command'
	shows totals || press r
	# On whole CPUs it may be inside the row of the make that runs these tests.
	press /
	enter "$NAME"
	eventually finds "^>.* $NAME x2"
	press Enter
	see "> $NAME.*LIVE"
}

syscalls_are_exact() {
	focus_on_command
	press s
	see 'since 00:00:'
	release
	eventually test -e finished
	see 'getppid .* 2,?000 '
}

@test "a command's later processes count from their exec, and until they take another name" {
	prepare
	view -I 50 -e "$GETPPID" -- sh -c "$SCRIPT" "$ACT"
	syscalls_are_exact
}

@test "so they do on whole CPUs" {
	prepare
	view -I 50 -e "$GETPPID" -a -- sh -c "$SCRIPT" "$ACT"
	syscalls_are_exact
}

@test "Trace has the hits of a command's processes, and no others" {
	prepare
	view -I 50 -e "$GETPPID" -- sh -c "$SCRIPT" "$ACT"
	focus_on_command
	press 5
	see 'No hits yet'
	release
	eventually test -e finished
	see ' 2,?000 .*getppid'
}

@test "samples are those of a command's later processes" {
	prepare
	cp "$WORK/hot" "$NAME.hot"
	view -I 50 -e "$GETPPID" -- sh -c './$NAME call=500 && ./$NAME call=500 && "$0" create=ready await=go && mv $NAME.hot $NAME &&
		"$0" spin=200 && ./$NAME inside=100000' "$ACT"
	focus_on_command
	press f
	see 'since 00:00:'
	release
	see "^> *(100.0|[5-9][0-9].[0-9])% .* inside +$NAME"
	hides ' act$'
}

@test "a command's sleepers are blocked from the start, and their waker is named" {
	prepare
	mkfifo wake
	view -I 50 -e "$GETPPID" -- sh -c './$NAME call=500 await=wake sleep=100000 & ./$NAME call=500 sleep=100000 &
		"$0" create=ready await=go && "$0" name=waker create=wake && wait' "$ACT"
	focus_on_command
	press w
	see "▾ $NAME x2 " '▒ sleep '
	release
	see 'waker'
	hides '▾ waker'
}

focus_on_parent() {
	prepare
	view -I 50 -e "$GETPPID" -- "./$NAME" call=5 create=ready await=go call=30 thread-call=200 \
		fork= call=1000 create=finished sleep=100000
	eventually test -e ready
	press 2
	see "^>.* $NAME"
	press Enter
}

@test "a process's new threads count, and its new children do not" {
	focus_on_parent
	press s
	see 'since 00:00:'
	release
	eventually test -e finished
	see 'getppid .* 230 '
}

@test "so it is in Trace" {
	focus_on_parent
	press 5
	see 'No hits yet'
	release
	eventually test -e finished
	see ' 230 .*getppid'
}

@test "without BPF, a command stands for the processes that have its name at the start" {
	at_level_2
	NAME=job$$
	cp "$ACT" "$NAME"
	view -I 50 -- sh -c './$1 nap=100000 & ./$1 create=ready nap=100000 & "$0" nap=100000' "$ACT" "$NAME"
	focus_on_command
	press w
	see "▾ $NAME x2 " 'matched at the start'
	hides '▾ real-act'
}
