#!/usr/bin/env bats
# What an address becomes: inlined frames, the names of generated code, and a cause's own site.
# shellcheck disable=SC2016,SC2154

load common
load frames

# record_jit STEP...
record_jit() {
	need_perf
	run -0 --separate-stderr "$EVTOP" record -e cpu-clock -c 1000000 -- "$WORK/jitted" "$@"
	rm -f "$output"
}

need_debug_information() {
	grep -q '\.debug_info' "$WORK/inlines" || skip "the workloads have no debug information"
}

@test "a map that is written long after its code ran names it in every format" {
	record_jit spin=60 pause=500 list=late_
	equal "$("$EVTOP" report --format jsonl | percent_named '^late_loop$')" 100
	equal "$("$EVTOP" script -i - < <(cat evtop.data))" "$("$EVTOP" script)"
	equal "$("$EVTOP" report --format folded - < <(cat evtop.data))" "$("$EVTOP" report --format folded)"
	equal "$("$EVTOP" report - < <(cat evtop.data) | grep -F '[jit]')" "$("$EVTOP" report | grep -F '[jit]')"
	equal "$("$EVTOP" report --format jsonl - < <(cat evtop.data) 2>warnings | percent_named unknown)" 100
	equal "$(grep -c 'too late in the pipe' warnings)" 1
	equal "$("$EVTOP" report | grep -cF '[jit]')" 1
	contains "$("$EVTOP" report | grep -F '[jit]')" late_loop
	contains "$("$EVTOP" report --time 0,100 | grep -F '[jit]')" late_loop
	equal "$("$EVTOP" report --format folded | grep -c 'late_loop\|jit]')" 1
	run -0 "$EVTOP" script
	equal "$(grep -F '[jit]' <<<"$output" | grep -cvE ' 100000000([0-9a-f]) late_loop\+0x\1 ')" 0
	contains "$output" late_loop+0x
}

@test "a map names nothing in the program before an exec, or in the one after it" {
	record_jit spin=40 exec list=second_
	equal "$("$EVTOP" report --format jsonl | percent_named unknown)" 100
	record_jit list=first_ pause=60 exec spin=40
	equal "$("$EVTOP" report --format jsonl | percent_named unknown)" 100
}

has_recorded() {
	"$EVTOP" report --format jsonl 2>/dev/null | grep "$1" >/dev/null
}

@test "code that a JIT replaces later keeps its own name" {
	need_perf
	mkfifo go
	start "$EVTOP" record -e cpu-clock -c 1000000 -- "$WORK/jitted" list=old_ spin=40 hold=go list=new_ >path
	eventually has_recorded old_loop
	release
	wait "$PID"
	rm "$(<path)"
	equal "$("$EVTOP" report --format jsonl | percent_named '^old_loop$')" 100
}

@test "a wait in generated code gets its function and its callers from a late map" {
	need_bpf
	count --why -e cs -- "$WORK/jitted" left=60 right=20 left=60 list=js_
	rm "$output"
	within "$(sleeps '.site == "js_nap" and callers[0].function == "js_left"')" 96 120
	within "$(sleeps '.site == "js_nap" and callers[0].function == "js_right"')" 16 20
}

@test "a chain has its inlined frames, and the sample counts for the function that holds them" {
	need_perf
	need_debug_information
	run -0 "$EVTOP" record -g -e cpu-clock -c 1000000 -- "$WORK/inlines" spin
	"$EVTOP" report --format jsonl >all.jsonl
	equal "$(gojq -cn '[inputs | select(.symbol == "app::work()") | .stack[:3] | map([.symbol, .inlined])] |
		group_by(.) | max_by(length)[0]' all.jsonl)" \
		'[["app::count_down(long)",true],["app::churn()",true],["app::work()",null]]'
	"$EVTOP" script | grep -qE 'app::churn.*\+0x[0-9a-f]+ \(inlined\)'
	contains "$("$EVTOP" report --format folded)" 'app::work();app::churn();app::count_down(long) '
}

@test "a site in C++ is the program's own line, through inlined frames and the standard library" {
	need_bpf
	need_debug_information
	count --why -e cs -- "$WORK/inlines"
	local site
	site=".site == \"app::doze()\" and .source == \"$(line_of inlines.cc 'site of doze')\"
		and any(.stack[]; .function == \"app::doze()\" and .inlined)"
	within "$(sleeps "$site and callers[0].source == \"$(line_of inlines.cc 'first caller')\"")" 24 30
	within "$(sleeps "$site and callers[0].source == \"$(line_of inlines.cc 'second caller')\"")" 8 10
	equal "$(exported '[.causes.cs[] | select(.cause == "futex")] | max_by(.count) | .source')" \
		"$(line_of inlines.cc 'site of await_nobody')"
}

@test "a tree marks inlined callers, and takes a short name" {
	need_perf
	need_debug_information
	run -0 "$EVTOP" record -g -e cpu-clock -c 1000000 -- "$WORK/inlines" spin
	run -0 "$EVTOP" report --callers-of count_down
	contains "$output" '%  app::count_down(long) (inlined)'
	contains "$output" ' app::churn() (inlined)'
	lacks "$output" 'app::work() (inlined)'
	"$EVTOP" script | grep -qF ' app::work+0x'
	run -125 "$EVTOP" report --callers-of chrun
	contains "$output" "'app::churn'"
}
