#!/usr/bin/env bats
# evtop compare and evtop diff. A row that moved is always asserted on; that another did not move is
# asserted only of constants, since noise may raise a false alarm. make bench measures how often.
# shellcheck disable=SC2016,SC2154

load inside

FIXTURES=$BATS_TEST_DIRNAME/../fixtures

compared() {
	rm -f out.json
	run -0 --separate-stderr "$EVTOP" "$1" --export-json out.json "${@:2}"
}

# change WINDOW EVENT FILTER: asks jq about that row. An empty WINDOW is the whole run.
change() {
	exported --arg window "$1" --arg event "$2" \
		".changes[] | select((.window // \"\") == \$window and .event == \$event) | $3"
}

@test "compare finds one more syscall in a region, and a region that only one side has" {
	need_engine
	compared compare -r 7 --warmup 0 --in region -e "$GETPPID" \
		"$INSIDE begin=parse call=1000 end= begin=emit call=5 end=" \
		"$INSIDE begin=parse call=1001 end= begin=emit call=5 end= begin=extra end="
	equal "$(change parse "$GETPPID" '[.old, .new, .low, .high, .verdict]')" '[1000,1001,1,1,"up"]'
	equal "$(change emit "$GETPPID" '[.old, .new, .verdict]')" '[5,5,"same"]'
	equal "$(change extra count '[.old, .new, .verdict, .only_in]')" '[0,1,"up","new"]'
	grep -qE "^    $GETPPID +1,000 +1,001 +\+1  up$" <<<"$output"
}

@test "compare names the cause and the line of more faults, in each side's own program" {
	need_engine
	cp "$INSIDE" other
	compared compare -r 8 --warmup 0 --why -e faults "$INSIDE touch=100" './other touch=600'
	equal "$(change '' 'page-faults: first-touch' '[.verdict, .site, .site_change]')" '["up","touch_pages",500]'
	grep -qE '^    \+500 in touch_pages  workload\.h:[0-9]+$' <<<"$output"
	compared compare -r 1 --warmup 0 --in func:make_calls -e "$GETPPID" "$INSIDE call=3" './other call=4'
	equal "$(change make_calls "$GETPPID" '[.old, .new, .verdict]')" '[3,4,"unclear"]'
	contains "$output" 'So few runs cannot tell a change from noise'
}

@test "compare finds 2% more faults without root" {
	at_level_2
	compared compare -r 10 --gated -e faults "$ACT enable touch=2000 disable" "$ACT enable touch=2040 disable"
	equal "$(change control page-faults .verdict)" up
	within "$(change control page-faults '.new - .old | floor')" 38 42
}

@test "compare runs the sides in turn, after the warm-up, with no input and their output kept back" {
	compared compare -r 6 --warmup 2 'printf a >>order; cat >>input; echo chatter' 'printf b >>order; echo chatter >&2' <<<'typed'
	[[ $(<order) =~ ^abab(abba|baab){3}$ ]] || fail "the order was $(<order)"
	equal "$(<input)" ''
	equal "$(grep -c '^chatter' <<<"$output$stderr")" 0
	equal "$(exported .runs)" 6
}

@test "compare uses a shell only if a command needs one" {
	compared compare -r 1 "sh -c 'cat /proc/\$PPID/comm >parent' 'one word'" true
	[[ $(<parent) != sh ]]
	compared compare -r 1 'WORD=set printenv WORD' 'cd /'
	equal "$(exported .old)" 'WORD=set printenv WORD'
}

@test "a command that fails stops compare, with its status and output, and loses no file" {
	echo kept >out.json
	run -7 "$EVTOP" compare --export-json out.json true 'echo ran >>runs; echo why; echo not >&2; exit 7'
	contains "$output" 'in warm-up 1, command B exited with status 7'
	contains "$output" $'why\nnot'
	equal "$(<runs) $(<out.json)" 'ran kept'
	run -139 "$EVTOP" compare --warmup 0 'kill -SEGV $$' true
	contains "$output" 'in run 1, command A '
	run -127 "$EVTOP" compare true ./missing
	contains "$output" "cannot run './missing'"
}

@test "an interrupted compare gives the rounds that it finished" {
	start "$EVTOP" compare -r 100 --warmup 0 --export-json out.json true \
		'echo >>runs; [ "$(wc -l <runs)" -lt 4 ] || { touch stuck; exec sleep 100; }' >table
	eventually test -e stuck
	kill -TERM "$PID"
	wait "$PID" || status=$?
	equal "$status $(exported .runs)" '130 3'
	contains "$(<table)" 'was interrupted'
}

@test "compare and diff refuse bad words with the remedy" {
	run -125 "$EVTOP" compare true
	contains "$output" 'Quote each command whole'
	run -125 "$EVTOP" compare ls / true
	contains "$output" "'true' is a third"
	run -125 "$EVTOP" compare true ' '
	contains "$output" 'the second command is empty'
	run -125 "$EVTOP" compare -I 5 true true
	contains "$output" '-I is an option of'
	cp "$FIXTURES/format-1/demo.export.json" old.json
	run -125 "$EVTOP" diff --export-json old.json old.json old.json
	contains "$output" 'would be overwritten'
}

@test "diff finds every recording of the first release the same as its export of that time" {
	local name recording
	for name in causes demo intervals samples unprivileged windows; do
		recording=$FIXTURES/format-1/$name.data
		[[ $name != demo ]] || recording=$FIXTURES/format-1.data
		compared diff "$recording" "$FIXTURES/format-1/$name.export.json"
		within "$(exported '[.changes[] | select(.verdict == "same")] | length')" 3 1000
		equal "$(exported '[.changes[] | select(.old != .new)]')" '[]'
		contains "$output" 'The machines may differ'
	done
}

@test "diff shows rows of one side, and flags unlike events" {
	need_engine
	"$EVTOP" record -q -n -o old.data --in region -e "$GETPPID,faults" -- "$INSIDE" begin=parse call=10 end= begin=gone end=
	"$EVTOP" stat -q --export-json new.json --in region -e "$GETPPID,cs" -- "$INSIDE" begin=parse call=4 end= begin=added end=
	compared diff old.data new.json
	equal "$(change parse "$GETPPID" '[.old, .new, .verdict, .p, .low]')" '[10,4,"down",null,null]'
	equal "$(change gone count '[.old, .new, .only_in]')" '[1,null,"old"]'
	equal "$(change added count '[.old, .new, .only_in]')" '[null,1,"new"]'
	equal "$(exported .warnings)" \
		"[\"The events differ: only OLD has 'page-faults'.\",\"The events differ: only NEW has 'context-switches'.\"]"
	grep -A1 '^  gone$' <<<"$output" | grep -qE 'count +1 +- +OLD only$'
	gojq '.machine.kernel = "6.1.0"' new.json >far.json
	compared diff old.data - <far.json
	contains "$(exported '.warnings[0]')" "The machines differ: OLD has Linux $(uname -r) on $(uname -m)"
}

@test "diff sets the means of -r beside a single run" {
	need_engine
	"$EVTOP" stat -q -r 3 --export-json old.json --in region -e "$GETPPID" -- "$INSIDE" begin=parse call=10 end=
	"$EVTOP" stat -q --export-json new.json --in region -e "$GETPPID" -- "$INSIDE" begin=parse call=10 end=
	compared diff old.json new.json
	equal "$(exported '[.changes[] | select(.unit == "" and .old > 0) | [.old, .verdict]]')" \
		'[[10,"same"],[1,"same"],[10,"same"]]'
	contains "$(exported .warnings)" 'In OLD: totals are means'
}

@test "diff reads an export as an editor saves it, and names what else it is given" {
	local export=$FIXTURES/format-1/windows.export.json
	{ printf '\xef\xbb\xbf' && sed 's/$/\r/' "$export"; } >saved.json
	compared diff "$export" saved.json
	equal "$(exported '[.changes[] | select(.old != .new)]')" '[]'
	head -c 900 "$export" >cut.json
	cat "$export" "$export" >twice.json
	gzip <"$export" >packed.json
	"$EVTOP" stat -j -o lines.json true
	for case in 'cut:ends in the middle' 'twice:goes on after its export' 'packed:gunzip' \
		'out:the result of a comparison' 'lines:--export-json' 'missing:No such file'; do
		run -125 "$EVTOP" diff "$export" "${case%%:*}.json"
		contains "$output" "${case#*:}"
	done
}

@test "a long table folds many gains, and still shows the one small loss" {
	local windows='.windows = [range(40) as $i | .windows[0] | .name = "w\($i)" | .events = {} | .count = '
	gojq "$windows 1000]" "$FIXTURES/format-1/windows.export.json" >old.json
	gojq "$windows (if \$i == 39 then 1001 else \$i + 2 end)]" old.json >new.json
	compared diff old.json new.json
	grep -qE 'count +1,000 +1,001 +\+1  up$' <<<"$output"
	contains "$output" '(also 29 down, '
	compared diff --full old.json new.json
	equal "$(grep -c '  down$' <<<"$output")" 39
}

@test "names in an export stay text" {
	gojq '.windows[0].name = "\u001b[2J\nup"' "$FIXTURES/format-1/windows.export.json" >new.json
	compared diff "$FIXTURES/format-1/windows.export.json" new.json
	contains "$output" '\x1b[2J\x0aup'
	lacks "$output$(<out.json)" $'\e'
}
