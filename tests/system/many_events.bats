#!/usr/bin/env bats
# The most events that the engine counts at once, and one more.
# shellcheck disable=SC2154

load inside

# Neighbours differ, so that a count which slips into the next event shows.
MOST="$(copies 32 "page-faults,$GETPPID")"

# pairs FILTER: the distinct pairs of faults and calls among the 64 numbers that FILTER gives.
pairs() {
	exported "[$1] | [length, ([range(0; length; 2) as \$i | .[\$i:\$i + 2]] | unique)]"
}

@test "64 events are each counted exactly inside windows, and a recording keeps them" {
	need_engine
	run -0 "$EVTOP" record -o run.evtop --export-json out.json --in syscall:readv --in syscall:getppid -e "$MOST" -- \
		"$INSIDE" touch=50 fill=100 call=7 fill=30
	for _ in run recording; do
		equal "$(pairs '.events[].value')" '[64,[[130,7]]]'
		equal "$(row readv '[.count, ([.events[] | [.total, .min, .max]] | length, unique)]')" '[2,64,[[0,0,0],[130,30,100]]]'
		equal "$(row getppid '[.count, ([.events[].total] | length, unique)]')" '[7,64,[0,7]]'
		nothing_lost
		"$EVTOP" report --export-json out.json run.evtop >report.txt
	done
}

@test "64 events are each counted exactly for every process" {
	need_engine
	count --per-process -e "$(copies 64 "$GETPPID")" -- "$INSIDE" processes=3 name=child call=5
	equal "$(pairs '.events[].value')" '[64,[[15,15]]]'
	equal "$(exported '[.tasks[] | select(.comm == "child") | [.values[]] | [length, unique]]')" '[[64,[5]],[64,[5]],[64,[5]]]'
	nothing_lost
}

@test "a 65th event under --in is refused by name, before the command runs" {
	need_engine
	refused 'at most 64 events' --in syscall:readv -e "$MOST,minor-faults" -- touch ran
	contains "$output" "'minor-faults' is the first too many"
	[[ ! -e ran ]]
}
