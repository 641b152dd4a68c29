#!/usr/bin/env bats
# A focus on a command covers the processes that have its name, for as long as they have it.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034

load ../system/common
load screen

# Once released, 2,000 calls are made under the name, by two processes and a thread, and 57 are not.
SCRIPT='./$1 && ./$1 && "$0" create=ready await=go && ./$1 call=1000 thread-call=900 &&
	"$0" call=50 && ./$1 call=100 name=other call=7 && "$0" create=finished sleep=100000'

prepare() {
	NAME=job$$
	cp "$ACT" "$NAME"
	mkfifo go
}

focus_on_command() {
	eventually test -e ready
	press 2
	see 'By command'
	shows totals || press r
	press "\\"
	enter "$NAME"
	see "^>.* $NAME x2"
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
	need_bpf
	prepare
	view -I 50 -- sh -c "$SCRIPT" "$ACT" "$NAME"
	syscalls_are_exact
}

@test "so they do on whole CPUs" {
	need_bpf
	prepare
	view -I 50 -a -- sh -c "$SCRIPT" "$ACT" "$NAME"
	syscalls_are_exact
}

@test "Trace has the hits of a command's processes, and no others" {
	need_bpf
	need_tracepoints
	prepare
	view -I 50 -e "$GETPPID" -- sh -c "$SCRIPT" "$ACT" "$NAME"
	focus_on_command
	press 5
	see 'No hits yet'
	release
	eventually test -e finished
	see ' 2,?000 .*getppid'
}

@test "samples are those of a command's later processes" {
	need_bpf
	prepare
	cp "$WORK/hot" "$NAME.hot"
	view -I 50 -- sh -c './$1 && ./$1 && "$0" create=ready await=go && mv $1.hot $1 &&
		"$0" spin=200 && ./$1 inside=100000' "$ACT" "$NAME"
	focus_on_command
	press f
	see 'since 00:00:'
	release
	see "^> *(100.0|[5-9][0-9].[0-9])% .* inside +$NAME"
	hides ' act$'
}

@test "a command's sleepers are blocked from the start, and their waker is named" {
	need_bpf
	prepare
	mkfifo wake
	view -I 50 -- sh -c './$1 await=wake sleep=100000 & ./$1 sleep=100000 &
		"$0" create=ready await=go && "$0" name=waker create=wake && wait' "$ACT" "$NAME"
	focus_on_command
	press w
	see "▾ $NAME x2 " '▒ sleep '
	release
	see 'waker'
	hides '▾ waker'
}
