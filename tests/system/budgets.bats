#!/usr/bin/env bats
# --budget, in stat, record and report.
# shellcheck disable=SC2016,SC2154

load inside

# judge STATUS ARGUMENT...: evtop stat, with an export, exits with that status.
judge() {
	rm -f out.json
	run "-$1" "$EVTOP" stat --export-json out.json "${@:2}"
}

results() {
	exported '.budgets | map([.value, .held])'
}

@test "a budget holds up to its limit, and its event needs no -e" {
	need_tracepoints
	judge 0 --budget "$GETPPID <= 7" --budget 'wall <= 1000s' -- "$INSIDE" call=7
	contains "$output" "# Budget '$GETPPID <= 7' held: total 7"
	equal "$(exported '.budgets[0] | [.budget, .value, .held]')" "[\"$GETPPID <= 7\",7,true]"
	equal "$(exported '.budgets[1].value == .elapsed_ns')" true
	equal "$(event task-clock status)" counted
	judge 123 --budget "$GETPPID<=6" --budget 'cs <= 1M' -e context-switches -- "$INSIDE" call=7
	equal "$(exported '[.budgets[].held, .events[].name]')" "[false,true,\"context-switches\",\"$GETPPID\"]"
}

@test "a command's own failure comes before a broken budget" {
	judge 7 --budget 'wall <= 1ns' -- sh -c 'exit 7'
	contains "$output" 'is broken'
}

@test "each statistic is taken over the window's own instances" {
	need_engine
	judge 123 --in region -e "$GETPPID" --budget "$GETPPID <= 8 in a" --budget "total $GETPPID <= 13 in region:a" \
		--budget "p50 $GETPPID <= 2 in a" --budget "p99 $GETPPID <= 8 in a" --budget "$GETPPID <= 0 in b c" -- \
		"$INSIDE" call=50 begin=a call=2 end= begin=a call=9 end= begin=a call=2 end= 'begin=b c' end=
	equal "$(results)" '[[9,false],[13,true],[2,true],[9,false],[0,true]]'
	equal "$(exported '.budgets[0].worst | [.start_ns, .tid, .value]')" "$(row a '.instances[1] | [.start_ns, .tid, 9]')"
	contains "$output" 'The worst of 3 instances had 9.'
}

@test "with --why, a broken budget names the line in its own window, not the run's largest" {
	need_engine
	judge 123 --why --in region --budget 'page-faults <= 0 in small' --budget "$GETPPID <= 0 in small" -- \
		"$INSIDE" touch=1 call=1 begin=large fill=500 end= begin=small touch=30 call=4 end=
	[[ $(exported '.budgets[0].causes[0]') =~ ' 30 came from: '[a-z-]+'  touch_pages  workload.h:'[0-9]+$ ]]
	[[ $(exported '.budgets[1].causes[0]') =~ ^'Of the 4 in all its instances, 4 came from: make_calls  inside.c:'[0-9]+$ ]]
}

@test "a budget on time names the wait, and one on a split event its largest row" {
	need_engine
	judge 123 --why --in "func:$INSIDE:doze" --budget 'wall <= 5ms in doze' -- "$INSIDE" doze=200
	contains "$(exported '.budgets[0].causes[0]')" 'sleep  doze  inside.c:'
	equal "$(exported '.budgets[0].worst.wall_ns')" "$(row doze .wall_ns.max)"
	judge 123 -e "$GETPPID" --by comm --budget "$GETPPID <= 1" -- "$INSIDE" call=2 name=culprit call=5
	contains "$output" 'Of the 7 in the run, 5 came from: comm=culprit.'
}

@test "a budget whose number is missing is broken, and says why" {
	need_engine
	judge 123 --in region --budget 'cs <= 1M in prase' --budget 'wall <= 1000s in open' -- \
		"$INSIDE" begin=parse end= begin=open end= begin=open
	equal "$(results)" '[[null,false],[null,false]]'
	contains "$output" "No window opened with the name 'prase'; the nearest name is 'parse'."
	contains "$output" '1 instance did not finish.'
	judge 123 --in region --budget 'cs <= 1M' -- true
	contains "$output" 'no window has opened'
	judge 123 --gated --budget 'total cs <= 1M in control' --budget 'max cs <= 1M in control' -- "$ACT" enable
	equal "$(exported '.budgets | map(.held)')" '[true,false]'
	judge 123 --gated --budget 'cs <= 1M' -- true
	contains "$output" 'The event has no count (gated)'
}

@test "a mistake is refused before the command runs" {
	local budget words
	while IFS='|' read -r budget words; do
		refused "$words" --budget "$budget" -- touch ran
	done <<-'END'
		page-fault <= 1|Did you mean 'page-faults'?
		wal <= 1s|write wall
		task-clock <= 5|needs a unit
		cs <= 5ms|that event is not
		cs,faults <= 1|limits one event
		cs:u <= 0|always gives 0
		cs < 4|it has no <=
		cs <= 1 in parse|opens a window named 'parse'
	END
	refused "Did you mean 'ab'?" --in region:ab --budget 'cs <= 1 in abb' -- touch ran
	[[ ! -e ran ]]
}

@test "CSV, JSON and -q keep their layouts, and standard error says what broke" {
	local budgets=(-e task-clock --budget 'task-clock <= 0' --budget 'wall <= 1000s')
	run -123 "$EVTOP" stat -x, "${budgets[@]}" true
	equal "$(grep -v '^#' <<<"$output" | cut -d, -f3)" task-clock
	run -123 "$EVTOP" stat -j -o rows "${budgets[@]}" true
	equal "$(gojq -r .event rows)" task-clock
	contains "$output" "evtop: budget 'task-clock <= 0' is broken: total "
	lacks "$output" 1000s
	run -123 "$EVTOP" stat -o text "${budgets[@]}" true
	contains "$output" 'is broken'
	equal "$(grep -c '^# Budget' text)" 2
	need_perf
	run -0 "$EVTOP" stat -q -e task-clock --budget 'wall <= 1000s' true
	equal "$output" ''
}

@test "with -r every run must hold, whatever the mean and the last run" {
	need_tracepoints
	judge 123 -r 3 --budget "$GETPPID <= 50" -- \
		sh -c 'echo >>runs; [ "$(wc -l <runs)" != 2 ] || exec "$0" call=90' "$INSIDE"
	equal "$(exported '.budgets[0] | [.held, .run, .broken_runs]')" '[false,2,1]'
	contains "$output" 'is broken in 1 of 3 runs'
}

@test "a report judges a recording as its run did, and never passes a part of one" {
	need_engine
	local budgets=(--budget "$GETPPID <= 2 in a" --budget 'p99 wall <= 1000s in a')
	run -123 "$EVTOP" record -n -I 10 --export-json live.json --in region "${budgets[@]}" -- \
		"$INSIDE" begin=a call=3 end= doze=100
	run -123 "$EVTOP" report --export-json out.json "${budgets[@]}"
	equal "$(exported .budgets)" "$(gojq -c .budgets live.json)"
	run -0 "$EVTOP" report --budget "$GETPPID <= 3 in a"
	run -123 --separate-stderr "$EVTOP" report --format jsonl --budget 'major-faults <= 9'
	contains "$stderr" "did not count 'major-faults'"
	gojq . <<<"$output" >/dev/null
	run -125 "$EVTOP" report --window a "${budgets[@]}"
	# Where a new recording has its blocks depends on timing.
	head -c -8 "$BATS_TEST_DIRNAME/../fixtures/format-1/causes.data" >evtop.data
	run -123 "$EVTOP" report --budget 'page-faults <= 1M'
	contains "$output" 'The recording is incomplete'
}

@test "an ordinary user can hold a region to a budget, but not on the kernel's share" {
	lose_privilege
	judge 123 --in region --budget 'page-faults:u <= 45 in a' --budget 'page-faults:u <= 39 in a' \
		--budget 'page-faults <= 1M in a' --budget 'p99 wall <= 1000s in a' --budget 'cs <= 1M in a' -- \
		"$INSIDE" begin=a touch=40 end=
	equal "$(exported '.budgets | map(.held)')" '[true,false,false,true,true]'
	equal "$(exported '[.events[].name | select(test("faults"))]')" '["page-faults"]'
	contains "$(exported '.budgets[2].reason')" 'Write page-faults:u'
}

@test "where perf is refused, the faults from /proc bound those of user mode" {
	without_perf
	judge 123 --budget 'page-faults:u <= 1M' --budget 'page-faults:u <= 100' -- "$ACT" touch=200
	equal "$(exported '.budgets | map([.held, .value == null])')" '[[true,false],[false,true]]'
}
