#!/usr/bin/env bats
# The file that evtop record writes, and what evtop report makes of it.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load inside

FIXTURE=$SOURCES/tests/fixtures/format-1.data

record() {
	run -0 --separate-stderr "$EVTOP" record "$@"
}

report() {
	run -0 --separate-stderr "$EVTOP" report "$@"
}

# refuses TEXT ARGUMENT...
refuses() {
	run -125 --separate-stderr "$EVTOP" "${@:2}"
	contains "$stderr" "$1"
}

# Records with these arguments, and expects the report to begin with what the run printed.
reports_the_same() {
	record --log-fd 9 --export-json live.json "$@" 9>live
	"$EVTOP" report --export-json out.json >reported
	test -s live
	cmp -n "$(stat -c %s live)" live reported
	cmp live.json out.json
}

has_readings() {
	(($("$EVTOP" report --format jsonl 2>/dev/null | grep -c '"type":"reading"') >= $1))
}

@test "a gated run is reported through evtop.data as it was printed" {
	need_perf
	mkfifo ctl ack
	PERF_CTL_FD=7 PERF_CTL_ACK_FD=8 reports_the_same --delay=-1 --control fd:7,8 -e page-faults -- \
		"$ACT" touch=50 enable touch=300 disable 'begin a"b' touch=100 end 7<>ctl 8<>ack
	equal "$(event page-faults) $(exported .complete)" '400 true'
	equal "$(stat -c %a evtop.data)" 600
	report --format jsonl
	equal "$(jq -c 'select(.type == "window") | [.name, .values["page-faults"]]' <<<"$output" | tr -d '\n')" \
		'["control",300]["a\"b",100]'
	report --format trace
	equal "$(jq -c '[.traceEvents[] | select(.ph == "X" and .dur > 0) | .name]' <<<"$output")" '["control","a\"b"]'
	report --window control
	contains "$output" "Window 'control': 1 instance"
	lacks "$output" 'a"b'
	refuses "Did you mean 'control'?" report --window contol
}

@test "intervals and layouts are reported as they were printed, in any locale" {
	LC_ALL=en_US.UTF-8 reports_the_same -I 5 --summary -- "$ACT" touch=2000 sleep=30
	reports_the_same -x '\t' -I 10 -- "$ACT" sleep=30
	reports_the_same -j true
}

@test "causes, kernel windows and tasks are reported as they were printed, or by process" {
	need_engine
	reports_the_same --why --per-process --in syscall:clock_nanosleep -e cs -- "$ACT" nap=20
	contains "$(<reported)" '# Why CS'
	report --time 0.000001,
	contains "$output" 'No windows: the figures of --in windows are kept only for the whole run'
	contains "$output" 'No causes'
	record --per-process --export-json out.json -e page-faults -- sh -c '"$1" touch=500; "$1" name=chosen touch=900; :' sh "$ACT"
	report --pid "$(exported '.tasks[] | select(.comm == "chosen") | .pid')"
	equal "$(awk '/PAGE-FAULTS/ { print $3 }' <<<"$output")" \
		"$(exported '.tasks[] | select(.comm == "chosen") | .values["page-faults"]')"
}

@test "after SIGKILL, what was counted until then opens and is marked incomplete" {
	need_perf
	start_held -- touch=700 create=touched sleep=100000
	start "$EVTOP" record -e page-faults -p "$HELD" 2>/dev/null
	eventually has_readings 1
	release
	eventually eval '"$EVTOP" report --export-json out.json &>/dev/null && (($(event page-faults) >= 700))'
	kill -KILL "$PID"
	report --export-json out.json
	contains "$output" INCOMPLETE
	contains "$stderr" incomplete
	equal "$(exported .complete)" false
	within "$(event page-faults)" 700 710
}

@test "a file that can grow no more spares the command, and stays readable" {
	run -125 bash -c 'ulimit -f 4; exec "$@"' - "$EVTOP" record --quiet -I 1 -- "$ACT" sleep=1300 create=finished
	contains "$output" 'The recording is incomplete'
	test -e finished
	report --format jsonl
	equal "$(jq 'select(.type == "end") | .complete' <<<"$output")" false
}

@test "an earlier recording is kept, even by a run that fails to start" {
	record true
	cp evtop.data first
	run -127 "$EVTOP" record ./no-such-program
	refuses 'cannot write' record --export-json missing/out.json true
	refuses 'is a recording' record --export-json evtop.data true
	refuses 'is a recording' report --export-json evtop.data
	refuses 'is a recording' stat -o evtop.data true
	cmp first evtop.data
	equal "$(echo evtop.data*)" evtop.data
	record --quiet true
	contains "$stderr" evtop.data.old
	record true
	cmp first evtop.data.old
	report evtop.data.old.2
}

@test "devices, fifos and links are written through or refused, and never replaced" {
	record -o /dev/null true
	test -c /dev/null
	mkfifo pipe
	start "$EVTOP" record -o pipe true 2>/dev/null
	report pipe
	test -p pipe
	(umask 0 && touch empty)
	ln -s empty link
	record -o link true
	equal "$(stat -c %a empty)" 600
	refuses 'link to another recording' record -o link true
	report - <empty
	echo precious >notes
	refuses 'not a recording' record -o notes true
	equal "$(<notes)" precious
	ln -s nowhere dangling
	refuses 'leads nowhere' record -o dangling true
}

@test "the sample of format 1 opens, with no privilege and no program" {
	without_perf
	cp "$FIXTURE" evtop.data
	report --export-json out.json
	equal "$(exported '[.complete, .elapsed_ns, .events[].value]')" '[true,4938967117,666675032,743,10016]'
	equal "$(exported '[.windows[] | .name, .events["page-faults"].total]')" \
		'["compute",2,"touch-memory",10001,"sleep",0,"lock-fight",13]'
	equal "$(exported '.causes["page-faults"][0] | [.count, .site, .source]')" '[10000,"touch_memory","demo.c:97"]'
	equal "$(exported '[.tasks[].comm] | unique')" '["demo","fighter"]'
	contains "$output" '# Samples: 128 of cpu-clock, at 199 Hz'
	contains "$output" '52.34%  fighter  demo           [.] fighter'
	contains "$output" '[k] handle_mm_fault'
	report --window compute --format folded
	equal "$output" 'demo;[unknown];compute 241206000'
	report --time 1,3.5
	contains "$output" 'PAGE-FAULTS      9000'
	report --pid 10629 --format jsonl
	equal "$(jq -s 'map(select(.type == "sample")) | length' <<<"$output")" 128
	report --pid 10630
	contains "$output" '# Samples: 0 of'
}

@test "any other file is named for what it is" {
	refuses "cannot open 'evtop.data'" report
	printf 'PERFILE2\x68\0\0\0\0\0\0\0' >file && refuses 'a perf.data file' report file
	printf '\x1f\x8b\x08\0' >file && refuses 'compressed with gzip' report file
	: >file && refuses 'it is empty' report file
	echo 'some words' >file && refuses 'it is text' report file
	refuses 'a directory' report .
	refuses ELF report "$ACT"
	refuses 'unknown kind' report /dev/zero
	{ head -c 8 "$FIXTURE" && printf '\3' && tail -c +10 "$FIXTURE"; } >file
	refuses 'in format 3' report file
	tr -d '\r' <"$FIXTURE" >file && refuses 'treating it as text' report file
	{ head -c -500 "$FIXTURE" && printf x && tail -c 500 "$FIXTURE"; } >file
	refuses 'is damaged in the block at byte' report --export-json out.json file
	contains "$output" INCOMPLETE
	equal "$(exported .complete)" false
	cat "$FIXTURE" "$FIXTURE" >file && refuses 'after the end of its run' report file
	refuses "Did you mean 'jsonl'?" report --format json
	refuses "--time cannot be '2,1'" report --time 2,1
}

# bats test_tags=alone
@test "the example splits a recording of the whole machine by process" {
	need_root
	python3 -c 'import json' 2>/dev/null || skip 'needs python3'
	record -a -e page-faults -c 1 -- sh -c '"$1" name=few touch=300 & echo $! >few; "$1" name=many touch=900 & echo $! >many; wait' sh "$ACT"
	"$EVTOP" report --format jsonl | python3 "$SOURCES/docs/examples/split_by_pid.py" parts >summary
	grep -q "^ *$(<many) many " summary
	equal "$(jq -s 'map(.pid) | unique[]' "parts/$(<few).jsonl")" "$(<few)"
	within "$(grep -c '"comm":"few"' "parts/$(<few).jsonl")" 300 330
	within "$(grep -c '"comm":"many"' "parts/$(<many).jsonl")" 900 930
}

@test "report -w takes a name as it is, and as the report printed it" {
	local name=$'a\e[1m\xff\\z' typed
	record --in region -e page-faults -- "$WORK/inside" "begin=$name" touch=10 end= begin=other end=
	contains "$("$EVTOP" report)" "Window 'a\\x1b[1m\\xff\\z'"
	for typed in "$name" 'a\x1b[1m\xff\z'; do
		equal "$("$EVTOP" report -w "$typed" | grep -c "^# Window ")" 1
		equal "$("$EVTOP" report -w "$typed" --format jsonl | grep -c '"type":"\(window\|row\)"')" 2
	done
	run -125 "$EVTOP" report -w 'a\x1c[1m\xff\z'
}
