#!/usr/bin/env bats
# evtop explain --experiment, --predict and --program.
# shellcheck disable=SC2016,SC2154

load common
load manual

names() {
	"$EVTOP" explain --list-experiments "$@" | grep -oE '^[a-z-]+'
}

# predict INPUT NAME
predict() {
	run -0 "$EVTOP" explain --experiment "$2" --predict < <(printf '%b' "$1")
}

@test "one experiment runs by its name, which the list, a misspelling and completion give" {
	not_under_tsan 'takes faults of its own'
	need_perf
	run -0 "$EVTOP" explain --experiment copy-on-write
	prints '^Copy on write: held' '^  Name +copy-on-write$' '^Experiments: 1 held, 0 failed, 0 skipped'
	equal "$(names migrations | xargs)" 'move-self move-child'
	equal "$(names | sort | uniq -d)" ''
	equal "$("$EVTOP" complete explain --experiment '' | tail -n +2 | cut -f1)" "$(names)"
	run -125 "$EVTOP" explain --experiment 'Copy on write'
	prints "no experiment 'Copy on write'" 'copy-on-write' ' --list-experiments'
}

@test "options that contradict each other are refused" {
	run -125 "$EVTOP" explain --program
	contains "$output" '--program needs --experiment NAME'
	run -125 "$EVTOP" explain --experiment mlock --program --predict
	contains "$output" 'does not go with --predict'
	run -125 "$EVTOP" explain --experiment mlock cs
	contains "$output" 'Give only one'
}

@test "guesses stand beside the results, whatever is typed, and a wrong one is no failure" {
	not_under_tsan 'takes faults of its own'
	need_perf
	predict ' 1,000\r\n950\n7' first-touch
	prints '^ +page-faults +1,000 +1,000 right$' '^ +minor-faults +950 +1,000 close$' \
		'^ +major-faults +7 +0 off$' '^ +getrusage: faults +- +1,000$' '^  Lesson '
	predict '\n1,5\n0\n' first-touch
	prints '^ +page-faults +- ' '^ +minor-faults +- ' 'not a count' '^ +major-faults +0 +0 right$'
	predict '\033[2J\n-1\n99999999999999999999\n1\0\n' first-touch
	equal "$(grep -c 'not a count' <<<"$output")" 4
	lacks "$output" $'\033'
	predict '12.5\n300 us\n' compute
	prints '^ +task-clock +12\.50 ms .* off$' '^ +cpu-clock +300\.00 us .* off$'
	run -0 "$EVTOP" explain --experiment first-touch --predict </dev/zero
	prints '^ +page-faults +- +1,000$'
}

@test "nothing is given away before the guesses, and nothing is asked of an experiment that cannot run" {
	not_under_tsan 'takes faults of its own'
	need_perf
	mkfifo guesses
	exec {GUESSES}<>guesses
	start sh -c 'exec "$0" explain --experiment read-then-write --predict <guesses >asked' "$EVTOP"
	eventually grep -qs 'page-faults?' asked
	lacks "$(<asked)" 2,000
	lacks "$(<asked)" Lesson
	seq 7 >&"$GUESSES"
	wait "$PID"
	contains "$(<asked)" '2,000 off'
	without_perf
	predict '' first-touch
	prints '^First touch: skipped$'
	lacks "$output" '?'
}

# Reads the rows "FIGURE  PREDICTION" of a program's first comment, and the lines "VALUE,UNIT,FIGURE" that
# were measured, in the same order. The gate may add SLACK to a count that is not of faults.
COMPARE='
function amount(text) { gsub(/,/, "", text); return text * (text ~ / us$/ ? 0.001 : 1) }
NR == FNR { split($0, row, /   */); figure[++rows] = row[1]; predicted[rows] = row[2]; next }
{ split($0, field, ","); value[++seen] = field[1]; of[figure[seen]] = field[1] }
END {
	if (seen != rows) { print "expected " rows " figures, got " seen; exit 1 }
	of["voluntary"] = of["getrusage: voluntary"]; of["blocks"] = of["blocks of 64 KiB"]
	of["runtime"] = of["sched_stat_runtime, its own pid"]
	for (i = 1; i <= rows; i++) {
		text = predicted[i]; n = split(text, word, " "); low = 0; high = 1e18
		if (text ~ /^at least /) low = amount(substr(text, 10))
		else if (word[2] == "to") { low = amount(word[1]); high = amount(word[3]) }
		else if (text ~ /^[0-9,]+$/) low = high = amount(text)
		else if (word[1] == "=") low = high = of[word[2]]
		else if (word[1] == "<=") high = of[word[2]] + word[4]
		else if (word[1] == ">=") low = of[word[n]] * word[2] / 100
		else if (word[2] == "+-") {
			margin = word[3] ~ /%/ ? of[word[1]] * word[3] / 100 : word[3]
			low = of[word[1]] - margin; high = of[word[1]] + margin
		} else if (text != "(for comparison)") low = high + 1
		slack = figure[i] ~ /fault|migrat|:u$/ || figure[i] ~ /^getrusage/ && text ~ /^[0-9]/ ? 0 : SLACK
		if (value[i] !~ /^[0-9.]+$/ || value[i] + slack < low || value[i] - slack > high) {
			print figure[i] ": expected " text ", got " value[i]; wrong = 1
		}
	}
	exit wrong
}'

# yields_predictions NAME: runs the commands at the top of its program, those with sudo only for root.
# Where a figure is compared with another, they must be from one run, so root joins the first two commands.
yields_predictions() {
	local line command commands=() skipping=''
	: >expected
	: >measured
	while IFS= read -r line; do
		case $line in
		' *     sudo '*'--no-inherit'*)
			skipping=$AS_USER command=${line#*sudo }
			if [[ $skipping ]]; then :; elif ((${#commands[@]})); then
				commands[0]="${commands[0]% ./*}${command#*--no-inherit}"
			else commands+=("$command"); fi
			;;
		' *     sudo '*) skipping=$AS_USER && [[ $skipping ]] || commands+=("${line#*sudo }") ;;
		' *     evtop '*) skipping='' commands+=("${line:7}") ;;
		' * The program itself'*) skipping='' ;;
		' *         '*) [[ $skipping ]] || echo "${line:11}" >>expected ;;
		esac
	done <"$1.c"
	((${#commands[@]})) || return 0
	for command in "${commands[@]}"; do
		eval "\"\$EVTOP\" stat -x, ${command#evtop stat}" >printed 2>counts || { cat counts && return 1; }
		grep -E '^[^#].*,.*,' counts >>measured
		[[ $command != "${commands[0]}" ]] || sed 's/ /,,/' printed >own
	done
	cat own >>measured
	awk -v SLACK=3 "$COMPARE" expected measured
}

# As with --prove, others can disturb a count, but rarely thrice.
check_program() {
	echo "$1"
	yields_predictions "$1" || yields_predictions "$1" || yields_predictions "$1" ||
		"$EVTOP" explain --experiment "$1" | grep -q ': skipped$'
}

# build NAME...: prints their programs, and builds them by the command at the top of each, with more warnings.
build() {
	local name
	for name; do
		"$EVTOP" explain --experiment "$name" --program >"$name.c"
		sed -n 's/^ \*     \(cc .*\)/\1 -Wextra -Werror/p' "$name.c"
	done | xargs -d '\n' -n 1 -P 2 sh -c
}

# bats test_tags=slow
@test "every printed program builds without a warning, and gives root the numbers at its top" {
	need_program cc
	need_tracepoints
	local name all
	mapfile -t all < <(names)
	within "${#all[@]}" 26 100
	build "${all[@]}"
	keep_open "$(grep -ohE -- '-e [a-z]+:[a-z_]+' ./*.c | cut -c4- | sort -u | paste -sd,)"
	for name in "${all[@]}"; do
		AS_USER='' TMPDIR=$PWD check_program "$name"
	done
}

# bats test_tags=slow
@test "printed programs give an ordinary user the numbers at their top" {
	need_program cc
	at_level_2
	local name some=(copy-on-write populate sigbus fault-around user-only yield-to-rival move-self compute)
	build "${some[@]}"
	for name in "${some[@]}"; do
		grep -q '^ \*     evtop ' "$name.c"
		AS_USER=1 check_program "$name"
	done
}
