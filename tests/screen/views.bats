#!/usr/bin/env bats
# What each view shows, and what its keys do.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034

load ../system/common
load screen

@test "the demo's phases become windows with counts of their own" {
	view --gated -I 100 -e page-faults,task-clock -- "$DEMO" 1
	see 'ENDED exit 0' 'By window +touch-memory 10,0[0-9]{2}'
	press 3
	see '>compute +1 ' 'touch-memory +1 .* 10,0[0-9]{2}' 'requests +1 ' 'sleep +1 ' 'lock-fight +1 ' \
		'an empty window: ~?[0-9]'
	see '^ compute .*▇[^▇]?▁+$' '^ touch-memory ▁+[^▁]+▁+$' '^ lock-fight +▁+[^▁]*▇' '│0 .*│[0-9]+ s'
	press Down Down Right
	see '─ page-faults of each touch-memory ─' 'p50 10,0[0-9]{2} +p99 10,0[0-9]{2} +max 10,0[0-9]{2}'
	press Right
	see '─ task-clock of each touch-memory ─' 'max [0-9.]+ [mu]?s'
	press i
	see 'Instances of touch-memory'
	see '> +1 .* 10,0[0-9]{2}'
	quit 0
}

@test "siblings sit under their software event, compared as a sum" {
	need_tracepoint exceptions:page_fault_user
	view -- sleep 0.01
	see ENDED '└ sched:sched_switch .*= equal' '├ exceptions:page_fault_user ' \
		'└ exceptions:page_fault_kernel .*(= equal|[0-9] extra|[0-9] fewer)'
	press Down Down
	see '─ context-switches ─.*counted' '__schedule'
	quit 0
}

@test "a filtered sibling is not compared" {
	need_tracepoint sched:sched_switch
	view -e cs -e sched:sched_switch --filter 'prev_pid == 0' -- sleep 0.01
	see ENDED '└ sched:sched_switch +tp +0 '
	hides 'equal|fewer'
	quit 0
}

@test "Space works the gate, and a gated event shows the reason and no zero" {
	view_puppet -e page-faults
	see CLOSED 'page-faults .*sw +gated: no window'
	press Space
	see 'OPEN control #1' 'page-faults .*sw +[0-9]'
	press Space
	see CLOSED
	tell 'begin outer' 'begin inner'
	see 'OPEN inner #1'
	tell end exit
	see 'ENDED exit 0'
	press 3 / o u t Enter
	see 'COUNT +UNFIN' '>outer +0 +1 '
	press i
	see unfinished
	quit 0
}

@test "a paused display stands still while the gate is shown as it is" {
	view_puppet -e page-faults
	press p
	see 'DISPLAY PAUSED'
	tell 'begin work'
	see 'OPEN work #1'
	shows 'page-faults .*sw +gated'
	press p
	see 'page-faults .*sw +[0-9]'
	hides PAUSED
	quit 0
}

@test "a reset changes the display and not the export" {
	view -e page-faults --export-json out.json -- true
	see ENDED 'page-faults .*sw +[1-9]'
	press z
	see 'since 00:00' 'page-faults .*sw +0 '
	press Z
	see 'page-faults .*sw +[1-9]'
	press z
	quit 0
	within "$(event page-faults)" 1 1000
}

@test "the selection follows its event through sorting, searching and filtering" {
	view -e major-faults,page-faults,task-clock -- true
	see ENDED '>major-faults'
	press '>'
	see '▼TOTAL'
	contains "$(screen | sed -n 4p)" task-clock
	shows '>major-faults'
	press I
	see '▲TOTAL'
	contains "$(screen | sed -n 4p)" '>major-faults'
	press /
	enter clock
	see '>task-clock'
	press "\\"
	enter page
	see 'filter: page' '>page-faults'
	hides 'task-clock .*sw'
	press Escape
	see 'task-clock .*sw'
	quit 0
}

@test "an event breaks down by CPU, and the interval changes" {
	need_perf
	view -e task-clock -- sleep 60
	see ' 1s'
	press - - c
	see ' 0.2s' 'CPU [0-9]+ since'
	press + c
	see ' 0.5s'
	eventually hides 'CPU [0-9]+ since'
	quit 0
}

@test "Explain has a page for an event, a tracepoint and the overview" {
	need_tracepoint sched:sched_switch
	SIZE=160x60 view -e cs,sched:sched_switch -- true
	see '>cs '
	press e
	see Topics '__schedule' 'perf_event_task_sched_out, in ' 'emulation-faults'
	press Right
	see prev_comm next_pid
	press Left Left
	see '─ Overview, topic 1 '
	press Escape
	see 'EVENT +KIND'
	quit 0
}

@test "Browse adds and removes an event" {
	view -I 50 -e task-clock -- sleep 60
	press 6 Enter
	see '▾ software' '\[x\] task-clock'
	press /
	enter minor-faults
	see '> +\[ \] minor-faults'
	press Enter
	see '\[x\] minor-faults'
	press 1
	see 'minor-faults .*sw +[0-9]'
	press 6 Enter
	see '\[ \] minor-faults'
	press 1
	see 'task-clock .*sw'
	hides minor-faults
	quit 0
}

@test "a misspelt event is refused with the right spelling" {
	view -e task-clock -- sleep 60
	press a
	enter page-fualts
	see 'page-faults'
	quit 0
}

@test "an event that is added inside a window marks that instance partial" {
	view_puppet -e task-clock
	tell 'begin work'
	see 'OPEN work #1'
	press a
	enter page-faults
	see 'page-faults .*sw .* [0-9]+\*'
	tell end
	see CLOSED
	press 3 Left
	see '>work +1 .* -$' 'No figure: no whole instance'
	press i
	see 'partial +[0-9]{1,3}\*'
	quit 0
}

@test "Help lists the keys, and Tab goes round the views" {
	view -e task-clock -- true
	press '?'
	see 'Keys and marks of Events'
	press '?' Tab
	see 'PID +USER'
	press Tab
	see 'No window has closed yet'
	press BTab BTab
	see 'EVENT +KIND'
	press F10
	ends_with 0
}

@test "with --mouse, clicks choose rows and views" {
	SCREEN_ENV+=(TERM=xterm) # whose way of reporting clicks is sent below
	view --mouse -e task-clock,page-faults -- true
	term send-keys -l $'\e[<0;5;5M\e[<0;5;5m'
	see '>page-faults'
	term send-keys -l $'\e[<64;5;5M'
	see '>task-clock'
	term send-keys -l $'\e[<0;14;2M\e[<0;14;2m'
	see 'PID +USER'
	quit 0
}

@test "an outlier does not squeeze the histogram into one bar" {
	view --gated -e page-faults -- "$ACT" empty=400 enable touch=5000 disable
	see 'ENDED exit 0'
	press 3 Right
	see '^ █ +▁ *$' 'p50 0 .* max 5,0[0-9]{2}' '─ 10 ─+ 100 ─'
	quit 0
}

@test "a run that has ended claims no threads" {
	mkfifo go
	SIZE=120x24 view -I 50 -e page-faults -- "$ACT" threads=3 await=go
	see ', 4 threads .*LIVE'
	release
	see 'ENDED exit 0'
	hides ', [0-9]+ threads'
	quit 0
}
