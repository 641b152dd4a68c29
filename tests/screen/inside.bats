#!/usr/bin/env bats
# The views with --in.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034

load ../system/common
load screen

@test "with --in, Events has the whole run and Windows a row for each syscall" {
	need_tracepoints
	view --in 'syscall:*' -e "$GETPPID,page-faults" -- "$ACT" call=250 sleep=200
	see ENDED 'only inside --in' 'INSIDE .* WHOLE RUN +SHARE' 'getppid +250 .* 250 +100.0%'
	press 3
	see '▼COUNT +ERRORS' '>getppid +250 '
	press "\\"
	enter nanosleep
	see '>(clock_)?nanosleep +1 +0 .* m?s ' 'Wall time of each (clock_)?nanosleep' 'an empty window: ~?[0-9]'
	quit 0
}

@test "after the end, Syscalls does not claim that none was made, and its advice works" {
	need_tracepoints
	view -e page-faults -- "$ACT" call=250
	see ENDED
	press s
	see 'The run has ended' "evtop --in 'syscall:\*' --by error,path,comm -- COMMAND"
	hides 'has returned yet|e errors'
	quit 0
	term set -g exit-empty off \; kill-session
	rm status

	view --in 'syscall:*' --by error,path,comm -e page-faults -- "$ACT" call=250
	see ENDED 'getppid .* 250 '
	hides RATE/s
	press s
	see '>getppid +250 ' 'What fails most'
	quit 0
}

@test "a region's instances have their thread and no number" {
	need_root
	view --in region -e page-faults -- "$WORK/inside" begin=fill touch=100 end= begin=open
	press 3 / f i l l Enter
	see ENDED '>fill +1 +0 .* 10[0-9]$' 'open +! +0 +1 '
	press i
	see 'Instances of fill' ' TID +START'
	hides '# +TID|whole target'
	quit 0
}

@test "without privilege, a region says that it covers the whole target" {
	local inside=$WORK/inside
	become_nobody
	cp "$inside" inside
	view --in region -e page-faults -- ./inside begin=fill touch=100 end=
	press 3
	see ENDED 'fill\* +1 ' '\* This region covers the whole target'
	quit 0
}
