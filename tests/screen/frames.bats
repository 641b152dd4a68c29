#!/usr/bin/env bats
# Inlined frames and names that come late, in the live view and in a replay.
# shellcheck disable=SC2016

load ../system/common
load screen

@test "generated code gets its name on the screen once the map is written" {
	need_perf
	mkfifo go
	view --record evtop.data -I 50 -e cpu-clock:u -c 1000000 -g -- \
		sh -c 'echo $$ >jit.pid; exec "$0" spin=60 hold=go list=late_' "$WORK/jitted"
	press f
	see '(100|[89][0-9])\.[0-9]% .*\[unknown\] +\[jit\]'
	release
	see 'ENDED exit 0' '(100|[89][0-9])\.[0-9]% .* late_loop +\[jit\]'
	quit 0
	rm "/tmp/perf-$(<jit.pid).map"
	term set -g exit-empty off \; kill-session
	rm status
	view replay
	see 'AT END'
	press f
	see '(100|[89][0-9])\.[0-9]% .* late_loop +\[jit\]'
	quit 0
}

@test "a wait's stack marks the functions that were inlined" {
	need_bpf
	grep -q '\.debug_info' "$WORK/inlines" || skip "the workloads have no debug information"
	SIZE=120x40 view -I 50 --why -e cs -- "$WORK/inlines"
	see 'ENDED exit 0'
	press w Enter
	see 'app::doze\(\)  inlines.cc:[0-9]+  \(inlined\)' 'app::rest.* in inlines'
	quit 0
}
