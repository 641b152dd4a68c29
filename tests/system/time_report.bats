#!/usr/bin/env bats
# What evtop report makes of the time and the slowest instances in a recording.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load inside

report() {
	run -0 --separate-stderr "$EVTOP" report "$@"
}

refuses() {
	run -125 --separate-stderr "$EVTOP" report "${@:2}"
	contains "$stderr" "$1"
	equal "$output" ''
}

# Records with --why, and expects the report and its export to be those of the run.
record_time() {
	run -0 --separate-stderr "$EVTOP" record --why --log-fd 9 --export-json live.json "$@" 9>live
	"$EVTOP" report --export-json out.json >reported
	test -s live
	cmp -n "$(stat -c %s live)" live reported
	cmp live.json out.json
}

# weighs [PATTERN]: the sum of the last report's folded lines that match.
weighs() {
	local line sum=0
	for line in "${lines[@]}"; do
		[[ ! $line =~ ${1-.} ]] || sum=$((sum + ${line##* }))
	done
	echo "$sum"
}

sliced() {
	gojq -cr "[.traceEvents[] | select(.cat)] | $1" <<<"$output"
}

@test "flame graphs of time add up to the run's split, or to a window's" {
	need_engine
	record_time -g --in region --in "func:$INSIDE:doze" -- "$INSIDE" repeat=4 begin=work spin=10 doze=10 end=
	report --format folded --weight wall
	equal "$(weighs '^inside;')" "$(exported .time.total_ns)"
	equal "$(weighs '^inside;.+;\[running\] ')" "$(exported .time.running_ns)"
	report --format folded --weight off-cpu
	equal "$(weighs)" "$(exported '.time | .runnable_ns + .blocked_ns')"
	equal "$(weighs ';doze;.*nanosleep.*;\[blocked: sleep\] ')" "$(exported '[.time.waits[] | select(.cause == "sleep").ns] | add')"
	report --format folded --weight wall --window doze
	equal "$(weighs '^doze;')" "$(row doze .time.total_ns)"
	lacks "$output" ';spin;'
}

@test "without privilege, a flame graph still has the parts" {
	become_nobody
	record_time -- "$ACT" spin=20 sleep=50
	report --format folded --weight wall
	equal "$(weighs)" "$(exported .time.total_ns)"
	equal "$(weighs ';\[blocked')" "$(exported .time.blocked_ns)"
	within "$(weighs ';\[blocked')" 40000000 60000000000
}

@test "the slowest of each kind are slices, once, and their waits nest inside" {
	need_engine
	record_time --no-samples --slowest 2 --in region --in syscall:clock_nanosleep --in "func:$INSIDE:doze" -- \
		"$INSIDE" repeat=5 begin=work doze=5 end=
	report --format trace
	equal "$(sliced 'map(select(.cat != "wait")) | group_by(.name) | map([.[0].name, length, map(.args["(slowest)"] // empty)] | .[2] |= sort)')" \
		'[["clock_nanosleep",2,[1,2]],["doze",2,[1,2]],["work",5,[1,2]]]'
	equal "$(sliced 'map([.ph, .tid]) | unique')" "[[\"X\",$(row work '.slowest[0].tid')]]"
	local spans='map(. + {from: (.ts * 1000 | round), to: ((.ts + .dur) * 1000 | round)}) | . as $all'
	equal "$(sliced "$spans"' | map(. as $a | $all[] | select($a.from < .from and .from < $a.to and $a.to < .to))')" '[]'
	equal "$(sliced "$spans"' | map(select(.args["(slowest)"]) | . as $a |
		$all | map(select(.name == "blocked: sleep" and .from >= $a.from and .to <= $a.to).args | [.count, .site])) | unique')" '[[[1,"doze"]]]'
	equal "$(gojq .metadata.windows_without_slice <<<"$output")" 6
	report --format jsonl
	equal "$(gojq -cs 'map(select(.name == "work").type) | sort' <<<"$output")" '["row","slow","slow","window","window","window","window","window"]'
}

@test "a filter that time cannot obey gives its reason" {
	need_engine
	record_time --no-samples --per-process -e cs -- "$ACT" nap=3
	local pid
	pid=$(exported '.tasks[0].pid')
	refuses 'kept by thread name' --format folded --weight wall --pid "$pid"
	refuses 'summed over the whole run' --format folded --weight off-cpu --time 0.001,
	refuses 'Use --format folded' --weight wall
	report --pid "$pid"
	contains "$output" 'Where the time of the threads of act went'
	contains "$output" 'No waits: '
	report --time 0.001,
	contains "$output" 'No split of time: '
}

@test "a recording without time says how to make one with it" {
	refuses 'evtop record --why' --format folded --weight wall "$SOURCES/tests/fixtures/format-1.data"
}
