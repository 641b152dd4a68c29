#!/usr/bin/env bats
# Hot functions and their callers, on a terminal.
# shellcheck disable=SC2034

load ../system/common
load screen

@test "Enter shows a function's callers, and the summary has the hottest" {
	need_perf
	view -I 50 -e cpu-clock:u,page-faults:u -c 1000000 -g -- "$WORK/hot" caller=60 inside=20
	see 'ENDED exit 0'
	press f
	see '^> *(100|[89][0-9])\.[0-9]% .* inside +hot' 'callers'
	press Enter
	see 'Callers in the whole run' '[5-8][0-9]\.[0-9]% .* ├ caller +hot' '│ main +hot' '[1-4][0-9]\.[0-9]% .* └ main +hot'
	press Escape
	see 'Hottest in the whole run'
	see 'samples of cpu-clock:u.*event 1 of 2'
	press e
	see '0 samples of page-faults:u.*event 2 of 2'
	quit 0
	see '^HOTTEST FUNCTION' '^inside +cpu-clock:u +[0-9.]+%$'
}

@test "a report on a terminal sums up all but its top rows" {
	need_perf
	local names=() i rows
	for i in {1..30}; do
		names+=("name=thread$i" inside=2)
	done
	"$EVTOP" record -q -e cpu-clock:u -c 500000 "$WORK/hot" "${names[@]}"
	rows=$("$EVTOP" report -q | wc -l)
	within "$rows" 25 1000
	SIZE=80x200
	open_terminal "${EVTOP@Q} report -q; ${EVTOP@Q} report -q --full; echo done; exec cat"
	see "^ +[0-9.]+%  \($((rows - 20)) more rows; --full shows all\)$" '^done$'
	equal "$(screen | grep -c %)" $((21 + rows))
}
