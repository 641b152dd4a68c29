#!/usr/bin/env bats
# What the clients of perf record, perf report and perf script rely on.
# shellcheck disable=SC2016,SC2154

load common
load manual

HOT=$WORK/hot
CLOCK=(-e cpu-clock:u -c 1000000)
[[ ! -v EVTOP_GUEST ]] || export HOT_STRETCH=6

record() {
	need_perf
	run -0 --separate-stderr "$EVTOP" record -q "$@"
}

script() {
	run -0 --separate-stderr --keep-empty-lines "$EVTOP" script "$@"
}

report() {
	run -0 --separate-stderr "$EVTOP" report "$@"
}

# matching PATTERN: how many lines of the output match.
matching() {
	grep -cE -- "$1" <<<"$output" || true
}

# Masks what differs between two runs, and keeps the columns. It prints each different line once.
layout() {
	sed -E -e 's/ +[0-9]+ (\[[0-9]{3}\] )? *[0-9]+\.[0-9]{6}: / TID \1TIME: /; s/\[[0-9]{3}\]/[CPU]/' \
		-e 's/ {6}[0-9a-f]{12} inside/ ADDRESS inside/' -e 's/[0-9a-f]{3} inside\+0x[0-9a-f]+/XXX inside+OFFSET/' \
		-e 's/inside\+0x[0-9a-f]+/inside+OFFSET/; s/ pid=[0-9]+/ pid=PID/' | sort -u
}

# like_perf PATTERN OPTION...: the two scripts agree on the lines that match. As root, perf mounts
# tracefs, hence the namespace.
like_perf() {
	local private=()
	((EUID != 0)) || private=(unshare -m)
	"${private[@]}" perf record -q -N --no-buildid --no-bpf-event -o perf.data "${@:2}"
	record "${@:2}"
	"${private[@]}" perf script --no-inline -i perf.data | grep -E "$1" | layout >theirs
	"$EVTOP" script --no-inline | grep -E "$1" | layout >ours
	[[ -s ours ]]
	diff theirs ours
}

@test "script prints perf's lines for a clock, with the same addresses and offsets in chains" {
	need_perf
	need_program perf
	need_full_speed
	like_perf '^hot|^$| (inside|caller)\+' "${CLOCK[@]}" --call-graph fp --sample-cpu "$HOT" caller=30
	contains "$(<ours)" "hot TID [CPU] TIME:    1000000 cpu-clock:u: "
	contains "$(<ours)" ' caller+0x'
}

@test "script prints perf's lines for samples with no chains" {
	need_perf
	need_program perf
	need_full_speed
	like_perf ' inside\+' "${CLOCK[@]}" "$HOT" inside=30
	equal "$(wc -l <ours)" 1
}

@test "script gives a tracepoint its CPU and no period, and a place only with chains" {
	need_tracepoints
	record -g -e "$GETPPID" "$HOT" call=5
	script -G
	equal "$(matching "^ {13}hot +[0-9]+ \[[0-9]{3}\] +[0-9]+\.[0-9]{6}: $GETPPID: $")" 5
	script
	equal "$(matching "^hot +[0-9]+ \[[0-9]{3}\] +[0-9]+\.[0-9]{6}: $GETPPID: ")" 5
	equal "$(matching $'^\t *[0-9a-f]+ [^ ]+ \\(/.*/libc\\.so[^ ]*\\)$')" "$(matching libc)"
	within "$(matching libc)" 5 100
}

@test "script prints a tracepoint's fields as perf does, whether or not stacks are copied" {
	need_tracepoint task:task_rename
	need_program perf
	need_full_speed
	keep_open task:task_rename
	like_perf . -e task:task_rename --filter 'newcomm == "a b"' "$HOT" 'name=a b'
	contains "$(<ours)" 'oldcomm=hot newcomm=a b'
	record -e task:task_rename,cpu-clock:u --call-graph dwarf,65528 "$HOT" inside=5 name=other
	script
	prints 'task:task_rename: .*oldcomm=hot newcomm=other ' '      cpu-clock:u: $' ' main\+0x'
}

@test "each of several events has its own table, stacks and samples" {
	record -g -e cpu-clock/period=1000000/u,page-faults/period=1/u "$HOT" inside=20 touch=300
	report
	equal "$(matching '^# Samples: ')" 2
	prints '^#   (All call chains (but [0-9]+ )?are whole|[0-9.]+% of the call chains are cut)'
	report -q -n -e page-faults
	[[ ${lines[0]} =~ \ 30[01]\ .*\ touch$ ]]
	report --format folded
	contains "$stderr" '-e picks another event, such as page-faults'
	prints ';inside [0-9]+000000$'
	report --format folded -e 'page*'
	prints ';touch 30[01]$'
	equal "$(matching '000000$')" 0
	script -G
	within "$(matching ' 1 +page-faults[^ ]*: .* touch\+')" 300 301
	report --format jsonl
	within "$(matching '"event": *"page-faults.*"address".{0,40}"touch"')" 300 301
	report --format trace -e '*'
	within "$(gojq '[.traceEvents[] | select(.cat == "sample" and (.name | startswith("page-faults")) and
		.args.symbol == "touch")] | length' <<<"$output")" 300 301
	run -125 "$EVTOP" report -e cycles
	contains "$output" 'It has samples of cpu-clock'
	record -e "page-faults:u,$(copies 9 dummy:u)" -c 1 "$HOT" touch=1
	report
	equal "$(matching '^# Samples: ')" 1
	prints '^# Events with no samples: 9;'
}

@test "cut chains are told in the report, in its tree, and beside script and folded stacks" {
	record "${CLOCK[@]}" --call-graph dwarf,8 "$WORK/stacks" busy=40
	report --callers
	prints '^#   [0-9.]+% of the call chains are cut.* because' '\(the chain is cut here\)$'
	script
	contains "$stderr" 'of the call chains are cut'
	report --format folded
	contains "$stderr" 'of the call chains are cut'
}

@test "script's options choose fields, frames and times" {
	record "${CLOCK[@]}" -g -k 1 -m 1M "$HOT" caller=20
	script -F +pid,+cpu,-period --ns
	prints '^hot +([0-9]+)/\1 +\[[0-9]{3}\] +[0-9]+\.[0-9]{9}: cpu-clock:u: $'
	script -F comm,ip,sym --max-stack 1 --force --no-inline
	prints '^hot $' $'^\t +[0-9a-f]+ inside$'
	lacks "$output" caller
	script -F time --reltime
	equal "${lines[0]}" '    0.000000: '
	script -F time --ns
	local second=${lines[1]//[ :]/} third=${lines[2]//[ :]/}
	script -F time --ns --time "$second,$third"
	equal "$(tr -d ' :' <<<"$output" | xargs)" "$second $third"
	script --header-only
	prints '^# ========$' '^# cmdline : .*/hot caller=20$' '^# event : name = cpu-clock:u, sample_period = 1000000$'
	equal "$(matching '^[^#]')" 0
	run -125 "$EVTOP" script -F +brstack
	contains "$output" "no field 'brstack'"
}

@test "script's times are those of CLOCK_MONOTONIC" {
	need_program python3
	local now=(python3 -ISc 'import time; print(time.monotonic_ns())') before after
	before=$("${now[@]}")
	record "${CLOCK[@]}" -k monotonic "$HOT" inside=10
	after=$("${now[@]}")
	script -F time --ns
	within "${lines[0]//[ :.]/}" "$before" "$after"
}

@test "no name can pass for a comment, a frame or another line of script" {
	mkdir 'two words'
	cp "$HOT" 'two words'
	record "${CLOCK[@]}" -g 'two words/hot' $'name=#a\nb\e' inside=20
	script
	prints '^\\x23a\\x0ab\\x1b +[0-9]+ ' 'inside\+0x[0-9a-f]+ \([^ ]*/two\\x20words/hot\)$'
	equal "$(matching '^#')" 0
}

@test "script makes up no address for a recording of format 1" {
	script "$BATS_TEST_DIRNAME/../fixtures/format-1/samples.data"
	prints $'^\t +unknown inside \\(/usr/bin/hot\\)$'
	equal "$(matching $'^\t')" "$(matching $'^\t +unknown [^+]*$')"
}

@test "0x, a reader of perf script, finds the stacks that evtop folds itself" {
	local reader='require("0x/lib/trace-stacks-to-ticks")'
	need_program node
	node -e "$reader" 2>/dev/null || skip 'needs 0x from npm, in NODE_PATH; Debian has no reader of perf script'
	record '-F 997' -g -e cpu-clock:u -- "$HOT" caller=30 outside=15
	"$EVTOP" script >script.txt
	node -e "for (const stack of $reader('script.txt')) console.log(stack.map(frame => frame.name).join(';'))" |
		grep -oE 'main;(caller;in|out)side$' | sort | uniq -c | awk '{ print $2, $1 }' >theirs
	"$EVTOP" report --format folded | grep -oE 'main;(caller;in|out)side [0-9]+$' |
		awk '{ sum[$1] += $2 } END { for (stack in sum) printf "%s %.0f\n", stack, sum[stack] * 997 / 1e9 }' | sort >ours
	equal "$(wc -l <ours)" 2
	diff theirs ours
}

@test "through a link named perf, cargo-flamegraph's commands work, on perf.data" {
	need_perf
	ln -s "$EVTOP" perf
	printf 'PERFILE2 and so on' >perf.data
	run -0 ./perf record -F 997 --call-graph dwarf,64000 -g "$HOT" caller=30
	[[ ! -e evtop.data ]]
	equal "$(<perf.data.old)" 'PERFILE2 and so on'
	run -0 ./perf script --force --no-inline < <(:)
	prints ' inside\+0x' ' caller\+0x'
	run -0 ./perf report -f --stdio --no-children </dev/null
	prints '\[\.\] inside$'
	run -0 bash -o pipefail -c './perf record -q -o - "$0" outside=20 | ./perf script' "$HOT"
	prints ' outside\+0x'
	run -0 ./perf version
	equal "$output" "$("$EVTOP" --version)"
}

@test "a recording on standard output holds none of the command's output" {
	need_perf
	local name
	for name in - /dev/stdout; do
		run -0 --separate-stderr bash -o pipefail -c '"$0" record -q -e cpu-clock:u -o "$2" sh -c "echo said; $1 inside=20" |
			"$0" report -q -i -' "$EVTOP" "$HOT" "$name"
		equal "$stderr" said
		prints '\[\.\] inside$'
	done
	"$EVTOP" record -q -o - echo said >redirected 2>messages
	report redirected
	lacks "$output" INCOMPLETE
	run -125 "$EVTOP" record -o - touch ran
	contains "$output" 'standard error goes there too'
	run -125 --separate-stderr "$EVTOP" record -o - --export-json - touch ran
	contains "$stderr" 'cannot share standard output'
	run -125 bash -c '"$0" record -o - touch ran >>redirected' "$EVTOP"
	contains "$output" 'not empty'
	[[ ! -e ran ]]
}

@test "record -q says nothing, and bad clocks and ring sizes are refused" {
	record '-F 99' "$HOT" inside=1
	equal "$output$stderr" ''
	run -125 "$EVTOP" record -k realtime true
	contains "$output" 'Use -k monotonic'
	local size
	for size in 0 '' 4X 2G -1 99999999999999999999 1,1; do
		run -125 "$EVTOP" record -m "$size" true
		contains "$output" "--mmap-pages cannot be '$size'"
	done
}

@test "each flag of perf's record, report and script is taken, or refused by name" {
	need_program perf
	need_full_speed
	local command
	for command in record report script; do
		perf "$command" -h 2>&1 | grep -oE '^ {4}(-., | {4})--[a-zA-Z0-9-]+|^ {4}-[a-zA-Z]\b' |
			grep -oE -- '-[a-zA-Z0-9-]+' >flags
		within "$(wc -l <flags)" 60 1000
		xargs -I FLAG "$EVTOP" "$command" FLAG --help --help <flags >/dev/null 2>said || true
		within "$(grep -c "perf $command's option .* is not supported" said)" 40 1000
		run -1 grep -E "(unknown|ambiguous) option|is an option of|perf stat's" said
	done
	run -125 "$EVTOP" record --off-cpu true
	contains "$output" 'Use --why'
}

@test "a report's rows follow --sort, --children, -n and --percent-limit" {
	record "${CLOCK[@]}" -g "$HOT" caller=40 outside=10
	report -q --sort sym,comm -n
	[[ ${lines[0]} =~ ^\ +[0-9.]+%\ +[0-9]+\ \ \[\.\]\ inside\ +hot$ ]]
	equal "$(matching '^#')" 0
	report -q -s comm
	equal "$output" '   100.00%  hot'
	report --children --sort symbol
	prints '^# Children +Self +Symbol$' '^ +(100|[89][0-9])\.[0-9]+% +[0-9]\.[0-9]+%  \[\.\] main$'
	report -q --percent-limit 50
	equal "${#lines[@]}" 2
	prints '^ +[0-9.]+%  \([0-9]+ more rows? below --percent-limit\)$'
	run -125 "$EVTOP" report --sort srcline
	contains "$output" 'comm, dso and symbol'
}

@test "a tree of callers gives each its exact number of samples" {
	record "${CLOCK[@]}" -g "$HOT" caller=40 inside=15
	local stacks all through
	stacks=$("$EVTOP" report --format folded)
	all=$(awk '/;inside [0-9]+$/ { n += $NF } END { print n / 1000000 }' <<<"$stacks")
	through=$(awk '/;caller;inside [0-9]+$/ { n += $NF } END { print n / 1000000 }' <<<"$stacks")
	report --callers -n
	prints "% +$all  inside$" "% +$through  \|- caller$" "% +$through  \|  main$" "% +$((all - through))  \`- main$"
	report --callers-of caller
	prints '^# Callers of caller in hot, which has [0-9.]+% itself and [5-8][0-9]\.[0-9]+% with' '%  main$'
	lacks "$output" inside
	run -125 "$EVTOP" report --callers-of insid
	contains "$output" "'inside'"
	record "${CLOCK[@]}" "$HOT" inside=5
	run -125 "$EVTOP" report --callers
	contains "$output" 'record -g'
}
