#!/usr/bin/env bats
# What goes on behind the screen: the log, the acks, and counters that are opened late.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034

load ../system/common
load screen

log_exceeds() {
	(($(wc -l <log) > $1))
}

@test "the log grows behind the view, and its rows add up to the total" {
	need_perf
	start_held -- touch=700 sleep=100000
	view -I 1 -x, -o log --export-json out.json -e page-faults -p "$HELD"
	release
	see 'page-faults .*sw +70[0-9] '
	eventually log_exceeds 100
	quit 0
	equal "$(awk -F, '/page-faults/ { sum += $2 } END { print sum }' log)" "$(event page-faults)"
	see '^page-faults +70[0-9] '
}

@test "a frozen terminal holds up neither the acks nor the log" {
	mkfifo go
	view -I 1 -x, -o log --gated -e page-faults -- \
		"$ACT" await=go empty=2000 'begin last' create=acked sleep=100000
	stty -F "$(term display-message -p '#{pane_tty}')" ixon
	press C-s 3 1 # each key makes the view write, and the first write blocks
	release
	eventually test -e acked
	eventually log_exceeds $(($(wc -l <log) + 100))
	hides 'OPEN last'
	press C-q
	see 'OPEN last #1'
	quit 0
}

@test "ticks that a log missed change no figure on screen, so only the export has them" {
	view -I 1 -x, -o log --export-json out.json -e task-clock -- sleep 60
	kill -STOP "$(<pid)"
	eventually in_state "$(<pid)" T
	sleep 0.02
	kill -CONT "$(<pid)"
	see '00:00:0[1-9]'
	hides 'of readings'
	quit 0
	within "$(exported .lost.ticks)" 1 1000000
}

@test "the header names an attached process, and Tasks shows no state once the run has ended" {
	need_perf
	start_held name=busy-one -- spin=100000
	release
	mkfifo ctl
	view -I 100 -e task-clock --control fifo:ctl -p "$HELD"
	press 2
	see "pid $HELD +busy-one" ' R .* busy-one'
	echo stop >ctl
	see ENDED
	hides ' R .* busy-one'
	quit 0
}

@test "a warning stays until Esc, and the next one comes back" {
	view_puppet -e task-clock
	tell enabel
	see "Warning: .*enabel"
	press 2
	see 'PID .*COMMAND' Warning
	press Escape
	eventually hides Warning
	tell end
	see "Warning: 'end'"
	quit 0
}

@test "a breakdown by CPU puts each fault where it happened" {
	need_perf
	need_cpus 2
	mkfifo go
	view -I 50 -e page-faults -- "$ACT" cpu=0 create=ready await=go touch=300 cpu=1 touch=500
	eventually test -e ready
	press c
	see 'CPU 1 since'
	release
	see ENDED 'CPU 0 since [0-9:]+ +30[0-9] ' 'CPU 1 since [0-9:]+ +50[0-9] '
	quit 0
}

@test "an added event covers the children that there are, and those to come, once" {
	mkfifo go
	view -I 50 -e task-clock --export-json out.json -- \
		"$ACT" touch=5000 fork= touch=5000 create=ready await=go touch=1000 fork= touch=2000
	eventually test -e ready
	press a
	enter page-faults
	see 'page-faults .*sw +[0-9]'
	release
	see 'ENDED exit 0'
	quit 0
	within "$(event page-faults)" 3000 3100
	contains "$(event page-faults note)" 'counted since'
}

@test "on a terminal, notes and window tables name events as typed" {
	open_terminal "${EVTOP@Q} stat --gated -e faults -- ${ACT@Q} 'begin a' touch=100 end; exec cat"
	see '^#   faults +100 '
}

@test "the view saves a recording, with readings however slow its refresh" {
	need_perf
	start_held -- touch=700 sleep=100000
	view -I 60000 --record saved --export-json live.json -e page-faults -p "$HELD"
	release
	eventually eval '"$EVTOP" report --export-json out.json saved &>/dev/null && (($(event page-faults) >= 700))'
	quit 0
	"$EVTOP" report --export-json out.json saved
	cmp live.json out.json
}
