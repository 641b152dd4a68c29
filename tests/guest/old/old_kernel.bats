#!/usr/bin/env bats
# A kernel from before the BPF engine's time: what needs only perf works, and the rest says why not.
# shellcheck disable=SC2154

load ../guest

# names_the_release STATUS ARGUMENT...
names_the_release() {
	run "-$1" "$EVTOP" "${@:2}"
	contains "$(tr -s '# \n' ' ' <<<"$output")" "Linux $(uname -r) is too old"
}

@test "on Linux 5.10, events are counted, in a command, a process, a gate and on whole CPUs" {
	contains "$(uname -r)" 5.10.
	count -e "faults,$GETPPID" -- "$ACT" touch=1000 thread-call=5 fork= call=20
	within "$(event faults)" 1000 1400
	equal "$(event "$GETPPID")" 25
	count --gated -e "$GETPPID" -- "$ACT" call=1 enable call=20 disable call=300
	equal "$(event "$GETPPID")" 20
	count -a -e "$GETPPID" --filter 'comm == "evtop-known"' -- "$ACT" name=evtop-known call=7
	equal "$(event "$GETPPID")" 7
	start_held threads=2 -- thread-call=9
	start_stat -p "$HELD" -e "$GETPPID"
	release
	wait "$STAT"
	equal "$(event "$GETPPID")" 9
}

@test "on Linux 5.10, regions are counted" {
	count --in region -e "$GETPPID" -- "$WORK/inside" call=1 begin=r call=5 end=
	equal "$(exported "[.windows[] | .name, .events[\"$GETPPID\"].total]")" '["r",5]'
}

@test "on Linux 5.10, samples have whole chains" {
	run -0 "$EVTOP" record -g -e page-faults:u -c 1 -- "$WORK/signed"
	"$EVTOP" report --format jsonl >out.json
	equal "$(exported -s '[.[] | select(.type == "sample" and .stack[0].symbol == "inner") |
		[.stack[].symbol][:4]] | [length, unique]')" '[5,[["inner","middle","outer","main"]]]'
}

@test "on Linux 5.10, whatever needs BPF names the release" {
	names_the_release 125 stat --in syscall:read -- true
	names_the_release 125 stat --in func:make_calls -- "$WORK/inside" call=5
	names_the_release 125 stat -e faults --by comm -- true
	names_the_release 0 stat --why -- true
	names_the_release 0 explain page-faults
	names_the_release 0 doctor
	contains "$output" 'ok  tracefs'
}
