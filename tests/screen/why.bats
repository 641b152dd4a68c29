#!/usr/bin/env bats
# Causes below the Events table, and the Why view.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034

load ../system/common
load screen

@test "the demo's switches have bars, which open into sites and a stack" {
	need_event context-switches
	view --why -I 100 -e context-switches,page-faults -- "$DEMO" 1
	see 'ENDED exit 0' '─ Why ─' '^ sleep +[0-9,]+ +[0-9.]+% .*demo\.c:[0-9]+'
	hides 'shares (since|so far)'
	press w c /
	enter sleep
	see '> +▸ sleep +asked to sleep'
	press Enter Down Enter
	see '> +▾ .*demo\.c:[0-9]+' '[0-9]+ with this stack' 'kernel .*nanosleep'
	press Down Left Left
	eventually hides 'with this stack'
	press Escape
	press "\\"
	enter 'user mode'
	see 'first-touch' '▸ .*demo\.c:[0-9]+ +\(minor, user mode\) +10,0[0-9]{2} '
	press w
	see '>page-faults' '^ first-touch +10,[0-9]{3} '
	quit 0
}

@test "w gathers causes from then on, and says since when" {
	need_event context-switches
	view -I 50 -e context-switches --export-json out.json -- sh -c 'while sleep 0.02; do :; done'
	hides '─ Why ─'
	press w
	see '─ Time since 00:' '▒ child '
	press w
	see '─ Why ─.* shares since 00:' '^ sleep +[1-9]' '^ child +[1-9]'
	quit 0
	equal "$(exported '.why | .since_ns > 0 and (.events[].adds_up | not)')" true
}

@test "w after the end says that it is too late" {
	view -e page-faults -- true
	see ENDED
	press w
	see 'The run ended before that was asked for'
	quit 0
}

@test "level 2: switches are voluntary or preempted" {
	at_level_2
	view --why -I 100 -e context-switches -- "$DEMO" 1
	see 'ENDED exit 0' '^ voluntary +[0-9,]{3,} '
	press w c
	see '^ +voluntary +waited for something' 'root'
	quit 0
}
