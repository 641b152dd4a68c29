#!/usr/bin/env bats
# The flags for time and the slowest instances, and the text that they print.
# shellcheck disable=SC2016

load common

# prints PATTERN: a line of the file `text` matches.
prints() {
	grep -qE "$1" text || fail "no '$1' in:"$'\n'"$(<text)"
}

@test "--slowest refuses a number past its limit, and a run that has no windows" {
	run -125 "$EVTOP" stat --slowest 101 --gated touch ran
	contains "$output" 'from 0 to 100'
	run -125 "$EVTOP" stat --why --slowest 3 touch ran
	contains "$output" 'this run has no windows'
	[[ ! -e ran ]]
}

@test "--slowest without --why lists the instances with their own counts" {
	count -o text --slowest 2 --gated -e faults "$WORK/act" \
		'begin step' end 'begin step' touch=300 sleep=200 end 'begin step' end
	equal "$(exported '.windows[0] | [(.slowest | length), .time, .slowest[0].time]')" '[2,null,null]'
	equal "$(exported '.windows[0] | any(.slowest[]; .values | .[] >= 300)')" true
	prints '^#   typical \(p50\) '
	prints '^#   at .* 3[0-9][0-9]$'
}

@test "the slowest has its counts although it is read before the first reading" {
	need_bpf
	count --slowest 1 --in region -e syscalls:sys_enter_getppid "$WORK/inside" \
		begin=early call=7 end= doze=600
	equal "$(exported '.windows[0].slowest[0].values[]')" 7
}

@test "--why gives time, by task too, whichever events are counted" {
	need_bpf
	count -o text --why -e task-clock "$WORK/act" name=napper sleep=100
	prints '^#   napper: .* blocked [0-9]'
	prints ' sleep  pause_ms  act.c:[0-9]+ +1 '
	lacks "$(<text)" 'About causes'
	within "$(exported '.tasks[0].time.blocked_ns')" 90000000 "$(exported .elapsed_ns)"
	count -o text --why --per-thread -e "$(copies 64 cs)" "$WORK/act" name=napper sleep=20
	prints '^#   +total +running +runnable +blocked +other$'
	prints "^#   napper $(exported '.tasks[0].tid') "
	equal "$(exported '[.events[] | select(.value > 0)] | length')" 64
}

@test "the report names a planted stall, fits two screens, and --full unfolds it" {
	need_bpf
	"$EVTOP" record --no-samples --why --in region --in 'syscall:*' \
		"$WORK/requests" lock 300 200 2>text >/dev/null
	prints '^#     futex  cache_lookup  requests.c:[0-9]+ .* 0$'
	prints 'woken by janitor in flush_cache'
	prints '^#   \([0-9]+ more\) '
	prints ' --full '
	within "$(wc -l <text)" 30 100
	equal "$(grep -c '^#.\{80\}' text)" 0
	"$EVTOP" report >reported
	equal "$(grep -A999 'windows (syscall)' reported | grep '^#')" \
		"$(grep -A999 'windows (syscall)' text | grep '^#' | grep -v '^# Recorded')"
	"$EVTOP" report --full --export-json out.json >text
	equal "$(grep -c "^# Window '" text)" "$(exported '.windows | length')"
	lacks "$(<text)" ' --full '
}

@test "each interval has its own windows' percentiles, in the text layout alone" {
	need_bpf
	local steps=(begin=step doze=400 end= doze=300 repeat=3 begin=step end=)
	"$EVTOP" record --no-samples -I 50 -e cs --in region "$WORK/inside" "${steps[@]}" 2>text
	equal "$(awk '$4 == "calls" { sum += $3 } END { print sum }' text)" \
		"$(sed -n "s/^# Window 'step' (region): \([0-9]*\) .*/\1/p" text)"
	local long='calls step +p50 .* max +([4-9][0-9][0-9]\.[0-9]+ ms|[0-9.]+ s)$'
	prints " 1 $long"
	equal "$("$EVTOP" report | grep ' calls step ')" "$(grep ' calls step ' text)"
	within "$(grep -c ' calls step ' text)" 2 5
	"$EVTOP" stat -x, -o rows -I 10 -e cs --in region "$WORK/inside" begin=step doze=30 end=
	lacks "$(<rows)" step
}
