#!/usr/bin/env bats
# The target, or evtop, ends or changes at the worst moment.
# shellcheck disable=SC2016,SC2034

load inside

@test "a target that is killed inside a window leaves it unfinished, with its counts" {
	need_engine
	run -137 "$EVTOP" stat --export-json out.json --in func:die --in region -e "$GETPPID" -- \
		"$INSIDE" call=2 begin=r call=3 die=5
	equal "$(exported "[.windows[] | [.name, .count, .unfinished, .events[\"$GETPPID\"].unfinished]] | sort")" \
		'[["die",0,1,5],["r",0,1,8]]'
	equal "$(event "$GETPPID")" 8
}

@test "exec leaves a function and a region unfinished, and the new program starts outside" {
	need_engine
	count --in func:become --in region -e "$GETPPID" -- "$INSIDE" begin=r call=3 become=5 call=100 begin=s call=7 end=
	equal "$(exported "[.windows[] | [.name, .count, .unfinished, (.events[\"$GETPPID\"] | .total + .unfinished)]] | sort")" \
		'[["become",0,1,5],["r",0,1,8],["s",1,0,7]]'
	equal "$(event "$GETPPID")" 15
}

@test "a control window lasts through exec, and through the target's death" {
	need_tracepoints
	run -137 "$EVTOP" stat --export-json out.json --gated -e "$GETPPID" -- \
		sh -c '"$0" "begin w"; exec "$1" call=3 become=5 die=7' "$ACT" "$INSIDE"
	equal "$(row w '[.count, .unfinished]')" '[0,1]'
	# The shell may ask for its parent too.
	within "$(event "$GETPPID")" 15 17
}

# What still carries this test's mark in its environment.
survivors() {
	grep -lsz "^MARK=$BATS_TEST_TMPDIR$" /proc/[0-9]*/environ
}

all_gone() {
	[[ -z $(survivors) ]]
}

# kernel_state PID...: mounts and probe definitions, but for those of evtops that other tests run.
kernel_state() {
	local IFS='|'
	cat /proc/self/mountinfo /sys/kernel/tracing/[uk]probe_events 2>/dev/null |
		awk -F_ -v own="^($*)\$" '$1 != "p:evtop" || $3 ~ own'
}

# kill_at_many_moments MOST_MS ARGUMENT...: the command, once it has begun, always finishes well.
kill_at_many_moments() {
	local most=$1 round before
	shift
	mkdir tmp
	before=$(kernel_state)
	for round in {0..9}; do
		start env "MARK=$BATS_TEST_TMPDIR" TMPDIR="$PWD/tmp" "$EVTOP" stat "${@//ROUND/$round}" 2>/dev/null
		sleep "$((round * round * most / 81))e-3"
		kill -KILL "$PID" 2>/dev/null || true
		wait "$PID" || true
	done
	# On a slow machine, all of those moments may have come before the command began.
	start env "MARK=$BATS_TEST_TMPDIR" TMPDIR="$PWD/tmp" "$EVTOP" stat "${@//ROUND/10}" 2>/dev/null
	eventually test -e began10
	kill -KILL "$PID" 2>/dev/null || true
	eventually all_gone
	for round in {0..10}; do
		[[ ! -e began$round || -e finished$round ]] || fail "the command of round $round did not finish"
	done
	equal "$(kernel_state "${STARTED[@]}")" "$before"
	# ThreadSanitizer has a file of its own for a moment, as it starts.
	equal "$(ls -A -I 'tsan.*' tmp)" ''
}

@test "evtop killed at any moment: a gated command finishes, and nothing stays behind" {
	kill_at_many_moments 40 --gated -e cs -- "$ACT" create=beganROUND empty=2000 create=finishedROUND
}

@test "evtop killed at any moment: a probed and marked command finishes, and nothing stays behind" {
	need_engine
	kill_at_many_moments 300 --in region --in func:descend -e page-faults -- \
		"$INSIDE" create=beganROUND begin=r doze=60 descend=2000 end= create=finishedROUND
}

@test "evtop killed at any moment: markers on the channel are answered" {
	lose_privilege
	kill_at_many_moments 40 --in region -e page-faults -- "$INSIDE" create=beganROUND regions=2000 create=finishedROUND
}

@test "with standard descriptors closed, every file is sound and the command finds them closed" {
	local closed look='for fd in 0 1 2; do [ -e /proc/$$/fd/$fd ] && open=$open$fd; done; echo "$open" >"$0"'
	for closed in '<&-' '>&-' '2>&-' '<&- >&-' '<&- 2>&-' '>&- 2>&-' '<&- >&- 2>&-'; do
		rm -f run.data
		eval 'sh -c "$look" alone' "$closed"
		eval '"$EVTOP" record -o run.data --gated -e page-faults -- sh -c "$look" recorded' "$closed"
		eval '"$EVTOP" stat -x, -o rows --export-json out.json --gated -e page-faults -- sh -c "$look" counted' "$closed"
		equal "$(<recorded) $(<counted)" "$(<alone) $(<alone)"
		run -0 "$EVTOP" report run.data
		lacks "$output" damaged
		equal "$(grep -cv -e '^# started' -e '^$' rows) $(exported .exit_status)" '1 0'
	done
	run -125 sh -c '"$0" report run.data >&-' "$EVTOP"
	contains "$output" 'cannot write'
}

@test "a command may send SIGUSR1 and SIGUSR2 to its parent" {
	run -7 "$EVTOP" stat -e page-faults -- sh -c 'kill -USR1 $PPID; kill -USR2 $PPID; exit 7'
	contains "$output" page-faults
}
