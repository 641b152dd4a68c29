#!/usr/bin/env bats
# Recordings of format 1 give the reports that the release which wrote them gave.
#
# Neither the recordings nor the expected reports are ever made again: a difference is a fault in
# today's evtop. Both come from commit 3fadba8. Each report is the output of the command that its
# test below runs, except that `jq -c` took the spaces out of causes.export.json.
# Percentiles and the costs of empty windows are the exception: the release gave the lower bound
# of a range, and they now have the value that evtop gives for that range.
#
# The recording named demo is tests/fixtures/format-1.data, a run of docs/examples/demo.c. The
# others were made as root on the console of the guest amd64-6.12, by the commands below. The
# workloads were in /usr/bin, built with -O2 -g -fno-omit-frame-pointer -ffile-prefix-map=$PWD=.
# and /loc held the locale. Between them they have every type of record that the release wrote.
#
#   LOCPATH=/loc LC_ALL=en_US.UTF-8 evtop record -o windows.data --no-samples --per-thread \
#       -e syscalls:sys_enter_getppid,page-faults,task-clock --in region \
#       --in syscall:readv,clock_nanosleep,exit_group --in func:inside:descend,leave \
#       --in tp:syscalls:sys_enter_readv..syscalls:sys_exit_readv \
#       --in tp:syscalls:sys_enter_exit_group..syscalls:sys_exit_exit_group -- sh -c '
#       inside name=pair threads=2 repeat=3 begin=outer call=500 begin=inner fill=20 end= \
#           descend=3 doze=20 end=
#       inside name=last call=7 foreign=3 begin=outer fill=5 end= begin=open descend=9 leave=11'
#
#   evtop record -o causes.data --no-samples --why -e cs,faults,migrations -- sh -c '
#       for mode in waits spawns faults rivals moves; do reasons $mode; done
#       inside threads=4 repeat=10 fill=50 shove=4 spin=2
#       read -r line </dev/ttyS0 & act sleep=200; kill $!; wait'
#
#   evtop record -o samples.data -g -F 29 -e cpu-clock,page-faults --gated --per-process \
#       -I 500 --summary --in region --in func:caller -- hot outside=50 'begin load' \
#       region=parse caller=150 region=fill touch=12000 region= 'begin deep' mangled=100 \
#       library=100 end region= end enable fork= name=child region=work jit=100 vdso=100 \
#       touch=4000 region= disable
#
#   echo 2 >/proc/sys/kernel/perf_event_paranoid
#   nobody() { setpriv --reuid 65534 --regid 65534 --clear-groups "$@"; }
#
#   nobody evtop record -o intervals.data --no-samples -I 200 -x ';' --summary --gated \
#       -e task-clock,page-faults,cs,cycles --in region -- sh -c '
#       act enable
#       inside begin=first touch=100 begin=second touch=60 doze=20 end= end= begin=rest
#       act threads=3 sleep=250 disable "begin outer" touch=100 "begin inner" touch=20 \
#           sleep=250 end "begin inner" touch=30 disable touch=500 enable end "end wrong" end \
#           name=renamed "begin open" touch=5 sleep=250 stop sleep=500'
#
#   nobody evtop record -o unprivileged.data -j --why -c 20 -e page-faults,cs -- \
#       inside touch=200 doze=20 doze=20 touch=40 die=1

load common

FIXTURES=$BATS_TEST_DIRNAME/../fixtures

# A jq program that prints where $today lacks a key or a value of $expected, both being lists of
# documents. An object may gain keys, and jsonl may gain lines of new types. Lists keep their
# length and order, so that nothing can be repeated, or slip through a narrowed report.
# shellcheck disable=SC2016
DIFFERENCES='
def differences($old; $new; $path):
	if ($old | type) != ($new | type) then
		"\($path): expected \($old | type), got \($new | type)"
	elif ($old | type) == "object" then
		($old | keys_unsorted[]) as $key
		| if $new | has($key) then differences($old[$key]; $new[$key]; "\($path).\($key)")
		  else "\($path).\($key) is missing" end
	elif ($old | type) == "array" then
		if ($old | length) != ($new | length) then
			"\($path): expected \($old | length) items, got \($new | length)"
		else range($old | length) as $i | differences($old[$i]; $new[$i]; "\($path)[\($i)]") end
	elif $old != $new then "\($path): expected \($old | tojson), got \($new | tojson)"
	else empty end;

($today | map(select(.type | IN(null, "reading", "window", "sample", "row", "end")))) as $known
| limit(20; if $expected == $known then empty else differences($expected; $known; "") end)'

# matches FILE: compares a report in the current folder with the expected one of that name.
matches() {
	local expected=$FIXTURES/format-1/$1 differences
	if [[ $1 == *.json || $1 == *.jsonl ]]; then
		differences=$(jq -nr --slurpfile expected "$expected" --slurpfile today "$1" "$DIFFERENCES")
		[[ -z $differences ]] || fail "$1 differs:"$'\n'"$differences"
	else
		diff -u "$expected" "$1"
	fi
}

# Picks the recording that the rest of the test reads.
use() {
	NAME=$1 RECORDING=${2:-$FIXTURES/format-1/$1.data}
}

# reports VARIANT OPTION...: the report with those options is NAME.VARIANT.
reports() {
	"$EVTOP" report "${@:2}" "$RECORDING" >"$NAME.$1"
	matches "$NAME.$1"
}

# The whole run, in the formats that every recording has.
reports_whole_run() {
	reports whole.txt --export-json "$NAME.export.json"
	matches "$NAME.export.json"
	reports whole.jsonl --format jsonl
	reports whole.trace.json --format trace
}

@test "format 1: control windows, causes and samples, all without BPF" {
	use demo "$FIXTURES/format-1.data"
	reports_whole_run
	reports whole.folded --format folded
	reports window.txt --window touch-memory
	reports window.folded --window lock-fight --format folded
	reports pid.txt --pid 10629
	reports time.txt --time 1,3.5
	reports time.trace.json --time 1,3.5 --format trace
}

@test "format 1: rows of each kind of window, unfinished ones, threads, losses and grouped digits" {
	use windows
	reports_whole_run
	reports syscall.txt --window readv
	reports func.txt --window leave
	reports tp.txt --window sys_enter_readv..sys_exit_readv
	reports region.txt --window outer
	reports region.jsonl --window inner --format jsonl
	reports region.trace.json --window inner --format trace
	reports pid.txt --pid 172
	reports pid.jsonl --pid 175 --format jsonl
	reports time.txt --time 0.1,0.35
}

@test "format 1: causes of switches, faults and migrations, with sites and stacks" {
	use causes
	reports_whole_run
	reports time.txt --time 1,3
}

@test "format 1: call chains inside nested windows, and intervals for each process" {
	use samples
	reports_whole_run
	reports whole.folded --format folded
	reports control.txt --window load
	reports control.jsonl --window deep --format jsonl
	reports region.txt --window parse
	reports region.folded --window fill --format folded
	reports func.folded --window caller --format folded
	reports pid.txt --pid 229
	reports pid.folded --pid 229 --format folded
	reports time.txt --time 0.3,1.2
	reports combined.jsonl --window parse --pid 225 --time ,0.4 --format jsonl
}

@test "format 1: intervals as CSV, nested control windows, and regions without BPF" {
	use intervals
	reports_whole_run
	reports control.txt --window inner
	reports region.txt --window second
	reports time.txt --time 0.4,
	reports time.jsonl --time 0.4,0.9 --format jsonl
}

@test "format 1: perf's JSON layout, samples by period, and a command that was killed" {
	use unprivileged
	reports_whole_run
	reports whole.folded --format folded
}

@test "format 1: a report is the same from standard input, in any locale, time zone and width" {
	local name
	for name in windows causes samples intervals unprivileged; do
		LC_ALL=C.UTF-8 TZ=XYZ-13 COLUMNS=30 TERM=dumb "$EVTOP" report - \
			<"$FIXTURES/format-1/$name.data" >"$name.whole.txt"
		matches "$name.whole.txt"
	done
}

@test "the abbreviations of the first release outlast newer options" {
	run -0 "$EVTOP" report --in "$BATS_TEST_DIRNAME/../fixtures/format-1.data" --fo jsonl --st
	contains "${lines[0]}" '"type"'
	need_perf
	run -0 "$EVTOP" record --o run.data --ex out.json --no-b -e page-faults -- true
	[[ -s run.data && -s out.json ]]
}
