#!/usr/bin/env bats
# Sums that must hold for any program, tried on programs that are drawn from seeds.
# SEEDS picks others, as in SEEDS="$(seq 100)". A failure prints its seed and its steps.
# shellcheck disable=SC2016

load inside

: "${SEEDS:=1 2 3}"

# The same on every bash, which $RANDOM is not. Sets DRAWN to a number from 1 to $1.
draw() {
	STATE=$(((STATE * 1103515245 + 12345) % 2147483648))
	DRAWN=$((STATE / 65536 % $1 + 1))
}

# Sets STEPS for `inside`, and CALLS and MARKED to its calls of getppid in all and inside regions,
# and TOUCHED to the pages that it touches inside regions.
draw_program() {
	local copies=1 step calls
	STATE=$1 STEPS=() CALLS=0 MARKED=0 TOUCHED=0
	for step in {1..16}; do
		draw 40
		calls=$DRAWN
		draw 8
		case $DRAWN in
		1) STEPS+=("touch=$calls") ;;
		2) STEPS+=("doze=$((calls % 4))") ;;
		3) STEPS+=("fill=$calls") ;;
		4) STEPS+=("call=$calls") CALLS=$((CALLS + copies * calls)) ;;
		5 | 6)
			STEPS+=("begin=r$((calls % 3))" "touch=$step" "call=$calls" doze=1 end=)
			CALLS=$((CALLS + copies * calls)) MARKED=$((MARKED + copies * calls))
			TOUCHED=$((TOUCHED + copies * step))
			;;
		7) ((copies > 8)) || STEPS+=("threads=$((calls % 3 + 2))") copies=$((copies * (calls % 3 + 2))) ;;
		# A process with threads must not fork.
		8) [[ ${STEPS[*]} == *threads* ]] || ((copies > 8)) || STEPS+=(processes=3) copies=$((copies * 3)) ;;
		esac
	done
	STEPS+=(begin=last call=1 end=) CALLS=$((CALLS + copies)) MARKED=$((MARKED + copies))
	draw 5
	echo "seed $1, -I $DRAWN: ${STEPS[*]}"
}

EVENTS=page-faults,context-switches,$GETPPID

# What the rows of a CSV log add up to, given the field that holds the value.
logged() {
	awk -F, -v at="$1" '{ sum[$(at + 2)] += $at }
		END { printf "[%d,%d,%d]", sum["page-faults"], sum["context-switches"], sum["'"$GETPPID"'"] }' rows
}

totals() {
	exported '[.events[].value]'
}

# The faults at the line that touches a page. Their cause is `other` while another thread changes the
# mappings, so the line selects them. A child also faults on code, which is file-backed.
touches() {
	local line
	line=$(grep -nF 'memory[page * size] = 1' "$SOURCES/tests/workloads/workload.h" | cut -d: -f1)
	exported --arg source "workload.h:$line" \
		'[.causes["page-faults"][] | select(.source == $source and .cause != "file-backed").count] | add // 0'
}

# bats test_tags=slow
@test "intervals add up to totals" {
	need_tracepoints
	for seed in $SEEDS; do
		draw_program "$seed"
		count -I "$DRAWN" -x, -o rows -e "$EVENTS" -- "$INSIDE" "${STEPS[@]}"
		equal "$(logged 2) $(event "$GETPPID")" "$(totals) $CALLS"
	done
}

@test "tasks add up to totals, in each interval and in all" {
	need_engine
	for seed in $SEEDS; do
		draw_program "$seed"
		count --per-process -I "$DRAWN" -x, -o rows -e "$EVENTS" -- "$INSIDE" "${STEPS[@]}"
		equal "$(logged 3) $(event "$GETPPID")" "$(totals) $CALLS"
		equal "$(exported '[.events[].name as $name | [.tasks[].values[$name]] | add]')" "$(totals)"
	done
}

@test "windows and causes add up to counters" {
	need_engine
	for seed in $SEEDS; do
		draw_program "$seed"
		count --why --in region -e "$EVENTS" -- "$INSIDE" "${STEPS[@]}"
		equal "$(event "$GETPPID") $(event "$GETPPID" whole_run)" "$MARKED $CALLS"
		equal "$(exported '[.events[].name as $name | [.windows[].events[$name].total] | add]')" "$(totals)"
		equal "$(exported '.causes | keys')" '["context-switches","page-faults"]'
		adds_up
		equal "$(touches)" "$TOUCHED"
	done
}

@test "a recording gives again what the run printed and exported" {
	need_engine
	for seed in $SEEDS; do
		draw_program "$seed"
		"$EVTOP" record -o "$seed.data" --no-samples --export-json out.json --why --in region --per-process \
			--log-fd 9 -I "$DRAWN" -e "$EVENTS" -- "$INSIDE" "${STEPS[@]}" 9>live
		"$EVTOP" report "$seed.data" --export-json again.json >/dev/null
		cmp out.json again.json
		test -s live
		"$EVTOP" replay "$seed.data" | cmp -n "$(stat -c %s live)" live -
		equal "$(event "$GETPPID")" "$MARKED"
	done
}
