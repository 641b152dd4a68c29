#!/usr/bin/env bats
# Time in the Why, Tasks and Windows views, and the slowest instances.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2154

load ../system/common
load screen

# One request of 200 waits about 450 ms for a lock that the janitor holds.
STALLED=("$WORK/requests" lock 450 200)
LONG='([4-9][0-9]{2}(\.[0-9]+)? ms|[0-9.]+ s)'
LOCK='▒ futex +cache_lookup'

@test "Why names a stall's site and waker, and opens the stacks of both" {
	need_bpf
	view --why -I 100 -e context-switches -- "${STALLED[@]}"
	see ENDED
	press w "\\"
	see '─ Where the time went ─ █ running  ▓ runnable  ▒ blocked' '1 Events  2 Tasks  3 Windows'
	enter cache_lookup
	see '>▾ worker .* █ +[<>0-9]+% +▓ +[<>0-9]+% +▒ +[<>0-9]+%' "$LOCK .* $LONG .* $LONG\$" \
		'└ woken by janitor in flush_cache'
	press Down Enter
	see 'with this stack' 'kernel .*futex' 'user +cache_lookup'
	press End
	see 'user +flush_cache'
	press Escape
	resize 200x55
	see "$LOCK .*woken by janitor in flush_cache" 'Its stack.* Stack of its waker, janitor' \
		'user +cache_lookup' 'user +flush_cache'
	press c
	see '─ Causes of counts ─' '▾ context-switches'
	press c z
	see 'since 00:'
	eventually hides cache_lookup.*janitor
	press Z
	see "$LOCK"
	quit 0
}

@test "the slowest request stands beside a typical one, live and at any time of a replay" {
	need_bpf
	view --why --in region --record evtop.data -I 50 -e context-switches -- "${STALLED[@]}"
	see ENDED
	press 3
	see 'P50 +P99 +MAX  SPLIT' ">request +200 .* $LONG +[█▓▒·]+ " '─ Time in request ─' \
		'[▁▂▃▄▅▆▇]![▁▂▃▄▅▆▇]' '! a stall' "max $LONG"
	press Enter
	see '─ Slowest in request, of 200 ─' "^> *$LONG .* worker +[0-9]+ +$LOCK" 'spent most of' "$LOCK .* $LONG +0 ns" \
		"wall time +$LONG +~?[0-9.]+ [mun]s" 'context-switches +[1-9]'
	press Enter
	see "^>$LOCK" 'woken by janitor in flush_cache'
	screen | grep -E 'futex +cache_lookup|wall time' >live
	quit 0
	term set -g exit-empty off \; kill-session
	rm status

	view replay
	see 'AT END'
	press 3 Enter Enter
	see "^>$LOCK"
	screen | grep -E 'futex +cache_lookup|wall time' | diff live -
	press Enter
	see 'with this stack'
	press 0
	see 'No window has closed yet'
	press w
	see 'No time has been counted|gathered only later|No event with causes'
	hides cache_lookup
	press '$'
	see "$LOCK .* $LONG"
	quit 0
}

@test "a function that waits for everything opens into its callers, each with its own stacks" {
	need_bpf
	view --why --in 'syscall:*nanosleep' -e context-switches -- "$WORK/reasons" branches
	see ENDED
	press w
	see '▒ sleep +wait_for_anything .* 4 ' 'from await_row .* 1 ' 'from await_client .* 3 '
	press Down Down Down Enter
	see '─ sleep +wait_for_anything .*, from await_client' 'blocked in 3 waits' 'user +await_client'
	hides await_row
	press Escape
	resize 140x40
	press 3 Enter
	see 'sleep +wait_for_anything from await_row' 'sleep +wait_for_anything from await_client'
	press Enter Down Enter
	see '─ sleep +wait_for_anything .*, from await_row' 'blocked in 1 wait$' 'user +await_row'
	quit 0

	count --why --in 'syscall:*nanosleep' -e context-switches -- "$WORK/reasons" branches
	grep -A2 'Slowest:' <<<"$stderr" | grep -E '^# +from await_row .* m?s +-$'
}

@test "a pane with room for one wait names the largest" {
	local height
	need_bpf
	view --why --in region -e context-switches -- "${STALLED[@]}"
	see ENDED
	press 3
	for height in 24 26 28 30; do
		resize "80x$height"
		see "$LOCK"
		hides ' more .* 100\.0%'
	done
	quit 0
}

@test "the slowest are kept before w, with their counters" {
	view --gated -I 100 -e page-faults -- "$ACT" 'begin job' end 'begin job' touch=700 sleep=400 end \
		'begin job' end
	see ENDED
	press 3
	see 'WALL TIME' ">job +3 .* $LONG"
	hides SPLIT
	press Enter
	see "^> *$LONG .* 7[0-9]{2}\$" 'page-faults +7[0-9]{2} +[0-9]{1,2}$'
	press Escape Right
	see '─ page-faults of each job ─' 'job +3 .* 7[0-9]{2}'
	quit 0
}

@test "Tasks has each task's parts, and sorts by them" {
	need_bpf
	view --why -I 100 -e task-clock -- sh -c '"$0" name=spinner spin=200; exec "$0" name=sleeper sleep=400' "$ACT"
	see ENDED
	press 2
	see '▼CPU +RUNNABLE +BLOCKED' '^> .* [0-9.]+ ms .* spinner'
	press '>' '>'
	see '▼BLOCKED' '^> .* sleeper'
	quit 0
}

@test "without root, time has its parts and a note, in ASCII too" {
	at_level_2
	SCREEN_ENV=(LC_ALL=C)
	view --why --gated -I 100 -e task-clock -- "$ACT" 'begin nap' sleep=400 end
	see ENDED
	press w
	see '# running  \+ runnable  \. blocked' "\\. blocked +waited for something +$LONG" 'BPF would add'
	press 3
	see ">nap +1 .* $LONG +[#+?]*\\.+" 'BPF would add'
	quit 0
}

@test "tabs keep their names beside the badges at 80 columns" {
	need_bpf
	view --why --in syscall:exit_group -e task-clock -- true
	see ENDED
	press w
	see '1 Events +2 Tasks +3 Windows +4 Explain +5 Trace +6 Browse +7 Why .*--in'
	press z
	see '1 Events +2 Tasks +3 Windows .* 7 Why .*since 00:'
	quit 0
}

@test "a histogram has no gaps where the kernel's buckets are wider than its bars" {
	need_bpf
	local steps=() pages
	for pages in {256..319}; do
		steps+=(begin=job "touch=$pages" end=)
	done
	SIZE=160x45 view --in region -e page-faults -- "$WORK/inside" "${steps[@]}"
	see ENDED
	press 3 Right
	see 'page-faults of each job' 'max 3[12][0-9]' '^ +█{6,} '
	# The timeline above it has gaps wherever the workload was preempted between windows.
	equal "$(screen | sed -n '/page-faults of each job/,$p' | LC_ALL=C.UTF-8 grep -cE '^ +█+ +█')" 0
	quit 0
}
