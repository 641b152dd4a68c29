#!/usr/bin/env bats
# What -r adds up over its runs. perf_compat.bats has the means.
# shellcheck disable=SC2016,SC2154

load inside

# Runs the workload with RUN in its steps replaced by 1, then by 2, and so on.
COUNTING=(bash -c 'echo >>runs; n=$(wc -l <runs); exec "$0" "${@//RUN/$n}"')

@test "windows and splits cover every run, and the rows stay means" {
	need_engine
	count -r 3 --in region -e "$GETPPID" --by window -- "${COUNTING[@]}" "$INSIDE" \
		begin=onlyRUN call=1 end= repeat=RUN begin=each call=RUN end=
	equal "$(calls_in each) $(calls_in only1)" '[6,14,1,3] [1,1,1,1]'
	equal "$(row each "[.events[\"$GETPPID\"].p50, .instances[].run]")" '[2,1,2,2,3,3,3]'
	equal "$(exported '[.runs, (.events[0] | .value, .sum), .splits[0].total]')" '[3,10,17,17]'
	equal "$(exported '.splits[0].rows[0] | [.key[0], .count]')" '["each",14]'
	contains "$stderr" "# Window 'each' (region): 6 instances in 3 runs"
	[[ $stderr =~ \ 6\ +$GETPPID ]]
}

@test "CSV and JSON say that the splits are sums" {
	need_engine
	count -r 2 -x, -e "$GETPPID" --by comm -- "$INSIDE" call=4
	equal "$(grep -v '^#' <<<"$stderr" | cut -d, -f1) $(grep '^#split' <<<"$stderr" | cut -d, -f6)" '4 8'
	contains "$stderr" 'The splits are sums over 2 runs.'
	count -r 2 -j -e "$GETPPID" --by comm -- "$INSIDE" call=4
	equal "$(gojq -c 'select(.split) | [.count, .runs]' <<<"$stderr")" '[8,2]'
}

@test "causes add up to the sum of the runs, with one row for each site" {
	need_engine
	count -r 3 --why -e page-faults,context-switches -- "$INSIDE" touch=100 doze=1
	equal "$(exported '.causes | map_values(map(.count) | add)')" "$(exported '.events | map({(.name): .sum}) | add')"
	equal "$(exported '[.why.events[].adds_up]')" '[true,true]'
	equal "$(exported '[.causes["page-faults"][] | select(.site == "touch_pages" and .count >= 100).count]')" '[300]'
	contains "$stderr" "# Why PAGE-FAULTS: $(event page-faults sum) in 3 runs"
}

@test "the slowest instances and the time are of all runs" {
	need_engine
	count -r 3 --why --slowest 2 --in region -e cs -- \
		sh -c 'test -e once && exec "$0" begin=a doze=1 end=; touch once; exec "$0" begin=a doze=900 end=' "$INSIDE"
	equal "$(row a '[.count, (.slowest | length), .slowest[0].run, .slowest[0].time.waits[0].site]')" '[3,2,1,"doze"]'
	equal "$(row a '[.time.waits[] | select(.cause == "sleep").count] | add')" 3
	equal "$(row a '.time | .runnable_ns + .blocked_ns == ([.waits[].ns] | add)')" true
	near "$(exported .time.total_ns)" "$(row a .wall_ns.total)" 1
	contains "$stderr" ' of run 1, in inside '
}

@test "an ordinary user's regions are summed too" {
	lose_privilege
	count -r 4 --in region -e page-faults -- "$INSIDE" repeat=5 begin=a touch=10 end=
	equal "$(row a '[.count, .events["page-faults"].min]')" '[20,10]'
}
