#!/usr/bin/env bats
# Interval logs, and the rest of what a script that was written for perf stat relies on.
# shellcheck disable=SC2016

load common

has_rows() {
	(($(grep -sc ',task-clock' "$1") >= $2))
}

@test "-I 1: the file grows, rows add up, and each tick is a row or reported as missed" {
	start_held -- spin=100 touch=500 nap=100
	start_stat -I 1 -x, -o rows -e task-clock,page-faults -p "$HELD"
	eventually has_rows rows 20
	kill -STOP "$STAT"
	sleep 0.1
	kill -CONT "$STAT"
	tell ping
	release
	wait "$STAT"
	local rows missed elapsed_ms
	rows=$(grep -c ',task-clock' rows) missed=$(exported .lost.ticks)
	elapsed_ms=$(($(exported .elapsed_ns) / 1000000))
	within "$missed" 90 100000
	equal "$(exported '.loss_sizes.ticks | [.size, .of]')" "[$missed,$((rows + missed))]"
	contains "$(tr -d , <stat.err)" "% of readings could not be taken in time ($missed of $((rows + missed)))"
	# The last row is the end of the run, and no tick.
	within $((rows - 1 + missed)) $((elapsed_ms - 1)) "$elapsed_ms"
	equal "$(awk -F, '$4 ~ /^page-faults/ { sum += $2 } END { print sum }' rows)" "$(event page-faults)"
	equal "$(awk -F, '$4 == "task-clock" { sub(/\./, "", $2); sum += $2 } END { print sum }' rows)" \
		$((($(event task-clock) + 5000) / 10000))
	awk -F, '$4 == "task-clock" { if ($1 <= last) exit 1; last = $1 }' rows
}

@test "a stalled pipe stops no tick and no ack" {
	mkfifo pipe
	exec {stalled}<>pipe
	head -c 65536 /dev/zero >&"$stalled"
	start_stat -I 1 -x, -o pipe -e task-clock -- sleep 1000
	for _ in {1..20}; do
		tell 'begin stalled'
		sleep 0.02
		tell end
	done
	tell stop
	tr -d '\0' <pipe >rows {stalled}>&- &
	wait "$STAT"
	exec {stalled}>&-
	wait $!
	equal "$(exported '.windows[] | select(.name == "stalled") | .count')" 20
	# Nothing could be written until the stop, yet there are rows from all along.
	within "$(awk -F, '$4 == "task-clock" { seen[int($1 * 10)] } END { for (s in seen) n++; print n }' rows)" 4 10000
}

# bats test_tags=alone
@test "rows go on while the gate is closed, and tell never opened from idle" {
	count --gated -I 20 -x, -o rows -e page-faults -- "$WORK/act" sleep=300 enable touch=10 disable sleep=300
	equal "$(awk -F, '/page-faults/ { print $2 }' rows | sed -n '1p;$p' | xargs)" '<not counted> 0'
}

@test "-o, --append and --log-fd" {
	need_perf
	"$EVTOP" stat -x, -e cs -o file true
	"$EVTOP" stat -x, -e cs -o file true
	equal "$(grep -c '^# started on ' file) $(sed -n 2p file)" '1 '
	"$EVTOP" stat --field-separator '\t' --event cs --output file --append true
	equal "$(grep -c '^# started on ' file) $(tail -n 1 file | cut -f3)" '2 cs'
	run -0 "$EVTOP" stat -j -e cs --log-fd 5 true 5>lines
	equal "$output $(jq -r .event lines)" ' cs'
	run -0 "$EVTOP" stat --quiet -e cs true
	equal "$output" ''
}

@test "-d adds perf's cache events, up to three times" {
	local flags count=4
	for flags in -d -dd '-d --detailed -d'; do
		# shellcheck disable=SC2086
		count $flags -e cs true
		equal "$(exported '.events | length')" $((count + 1))
		count=$((count == 4 ? 10 : 12))
	done
}

@test "options end at the command" {
	run -0 --separate-stderr "$EVTOP" stat -e cs echo -e -x
	equal "$output" -x
}

@test "every option of perf stat is in evtop's help, or is refused by name and documented" {
	need_root
	local option help
	help="$("$EVTOP" stat --help) --big-num "
	for option in $(perf stat --list-opts); do
		[[ $help != *"$option "* ]] || continue
		run -125 "$EVTOP" stat "$option" touch ran
		contains "$output" "evtop: perf stat's option $option"
		grep -qF -- "\`$option\`" "$BATS_TEST_DIRNAME/../../docs/perf-stat.md" || fail "$option is not in the docs"
	done
	[[ -n $option && ! -e ran ]]
}

@test "the tool events" {
	count -e duration_time,user_time,system_time -- "$WORK/act" spin=50
	equal "$(event duration_time)" "$(exported .elapsed_ns)"
	within $(($(event user_time) + $(event system_time))) 45000000 1000000000
}
