#!/usr/bin/env bats
# Time namespaces shift the clocks of evtop or its target, and change no result.
# shellcheck disable=SC2016,SC2154

load inside

# shifted SECONDS COMMAND...
shifted() {
	unshare -T --fork --monotonic "$1" --boottime $(($1 * 2)) "${@:2}"
}

need_time_namespaces() {
	need_engine
	shifted 1 true || skip 'needs time namespaces'
}

# holds_with SECONDS WRAPPER...: with evtop's clocks shifted so far, and the target in the wrapper.
holds_with() {
	local began=$SECONDS
	rm -f evtop.data
	run -0 --separate-stderr shifted "$1" "$EVTOP" record --export-json out.json --in region --why \
		-e "$GETPPID,page-faults" -- "${@:2}" "$INSIDE" doze=50 begin=r call=30 touch=20 end=
	local longest=$(((SECONDS - began + 1) * 1000000000))
	within "$(row r '.instances[0].start_ns')" 50000000 "$longest"
	"$EVTOP" report --format jsonl >all.jsonl
	equal "$(gojq -n "[inputs | select(.type == \"sample\" and .time_ns > 50000000 and .time_ns < $longest and
		.comm == \"inside\" and (.object | test(\"libc\")))] | length" all.jsonl)" 30
	within "$(exported '[.causes["page-faults"][] | select(.stack | tostring | test("touch_pages")).count] | add')" 20 25
	nothing_lost
}

@test "samples, regions and causes hold with evtop's clock ahead or behind" {
	need_time_namespaces
	holds_with 1000 env
	holds_with -1 env
}

@test "they hold when the target has a clock of its own" {
	need_time_namespaces
	holds_with 0 unshare -T --fork --monotonic 5000
	holds_with 1000 unshare -T --fork --monotonic 5000
}

@test "intervals and time limits keep their length" {
	need_time_namespaces
	run -0 --separate-stderr shifted 1000 "$EVTOP" stat --export-json out.json -I 50 -x, --timeout 300 -e task-clock -- sleep 20
	within "$(grep -c task-clock <<<"$stderr")" 2 7
	within "$(exported .elapsed_ns)" 300000000 10000000000
}
