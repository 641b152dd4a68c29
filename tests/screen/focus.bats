#!/usr/bin/env bats
# Narrowing the views with Enter, and the side runs that keys start for what is in focus.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034

load ../system/common
load screen

# From the first screen, puts the process of that name in focus.
focus_on() {
	see ' COMMAND +▼'
	press Enter "\\"
	enter "$1"
	see "^>[ 0-9]*$1"
	press Enter
	see "> $1.*(LIVE|ENDED|REPLAY)"
}

descriptors() {
	find "/proc/$(<pid)/fd" -mindepth 1 | wc -l
}

has_descriptors() {
	(($(descriptors) == $1))
}

@test "a focus has exactly its own counts, from before it was chosen, and Esc comes back" {
	need_bpf
	need_tracepoints
	view -e "$GETPPID" -- sh -c '"$0" name=few call=11 && "$0" name=many call=300' "$ACT"
	see ENDED 'getppid +(tp +)?31[1-9] '
	focus_on few
	see 'getppid +(tp +)?11 '
	press 2
	see ' few '
	hides ' many '
	press w
	see 'The run ended before'
	press Escape
	see '^> *[0-9]+ few' 'filter: few' 'getppid +(tp +)?31[1-9] '
	quit 0
}

@test "job: why a process switches is three keys away, and no other process is watched" {
	need_bpf
	start "$ACT" "name=nap$$" nap=100000
	start "$ACT" "name=not$$" nap=100000
	view -I 100
	focus_on "nap$$"
	press w
	see 'since 00:00:' "▾ nap$$ " '▒ sleep +[a-z_]+ +(act.c|workload.h):[0-9]+'
	hides "[▾▸] not$$"
	press c
	see '▾ context-switches' '▸ sleep +asked to sleep.* (100.0|[5-9][0-9].[0-9])%'
	quit 0
}

@test "job: a process's hottest function is three keys away" {
	need_bpf
	start "$WORK/hot" "name=hot$$" inside=100000
	view -I 100
	focus_on "hot$$"
	press f
	see "Hottest in hot$$" '^> *(100.0|[5-9][0-9].[0-9])% .* inside +hot'
	quit 0
}

@test "an ordinary user gets a process's functions and time, and the remedy for its syscalls" {
	cp "$WORK/hot" hot
	at_level_2
	cp "$BATS_TEST_TMPDIR/hot" hot
	start setpriv --reuid 65534 --regid 65534 --clear-groups ./hot "name=hot$$" inside=100000
	view -I 100
	focus_on "hot$$"
	press f
	see '^> *(100.0|[5-9][0-9].[0-9])% .* inside +hot'
	press w
	see "▾ hot$$ " '█ running'
	press s
	see 'This cannot be counted: .*needs BPF' sudo
	quit 0
}

@test "side runs end with their focus, and leave no descriptor and no figure in the export" {
	need_bpf
	start "$ACT" "name=nap$$" nap=100000
	view -I 100 -e context-switches --export-json out.json -p "$PID"
	see "^>context-switches"
	focus_on "nap$$"
	press Escape
	eventually hides "> nap$$"
	local before
	before=$(descriptors)
	press Enter w
	see '▒ sleep'
	press s
	see clock_nanosleep
	press 1 b Enter
	see "^> ?nap$$ +[0-9]"
	press 1 Escape
	eventually hides "> nap$$"
	eventually has_descriptors "$before"
	quit 0
	equal "$(exported '[.time, (.windows + .splits)[]?]')" '[null]'
}

@test "a side run follows Space, and is still there after the end" {
	need_bpf
	start_held "name=held$$" -- call=7 await=go call=50
	view -I 50 -p "$HELD"
	press 2
	see "^> *$HELD .*held$$"
	press Enter s
	see 'since 00:00:'
	press Space
	see CLOSED
	release
	eventually grep -q fifo_open "/proc/$HELD/wchan" "/proc/$HELD/stack"
	press Space
	see OPEN
	release
	see ENDED '^>getppid +50 '
	press 1 f
	see 'the run ended before'
	quit 0
}

@test "a process that has exited keeps its figures, and can have no new side run" {
	need_bpf
	mkfifo go
	SCREEN_ENV+=(NAME=brief) # so that only its own command line has it
	view -I 50 -- sh -c '"$0" "name=$NAME" await=go call=50; exec sleep 60' "$ACT"
	press 2 "\\"
	enter 'brief'
	see '^> *[0-9]+ .* brief'
	press Enter s
	see '> brief [0-9]+ .*since 00:00:'
	release
	see 'has exited' '^>getppid +[0-9,]* +50 '
	press 1
	see '> brief [0-9]+ .*has exited' EVENT
	press f
	see 'process [0-9]+ has exited'
	quit 0
}

@test "a side run ends with the main run, and leaves out the children that -p does" {
	need_bpf
	mkfifo go
	start sh -c '"$0" nap=100000 & echo $! >child; exec "$0" await=go call=9 sleep=100000' "$ACT"
	eventually test -s child
	view -I 50 -p "$PID" -- sh -c 'until [ -e done ]; do sleep 0.05; done'
	press s
	see 'No syscall has returned'
	release
	see 'getppid +[0-9,]* +9 '
	touch "done"
	see ENDED
	press 1 s
	see 'getppid +9 '
	hides 'clock_nanosleep +[1-9]'
	kill "$(<child)"
	quit 0
}

@test "without BPF, a focus says where its counts come from, and that they ignore the gate" {
	at_level_2
	view -I 50 -- "$ACT" name=napper nap=100000
	focus_on napper
	see 'misses brief tasks|from /proc +LIVE'
	press Space
	see 'ignores the gate'
	quit 0
}

# bats test_tags=alone
@test "on the whole machine, w costs nothing more once its view is left" {
	need_bpf
	start "$ACT" "name=nap$$" nap=100000
	view -I 100
	see ' COMMAND +▼'
	press w "\\"
	enter "nap$$"
	see 'since 00:00:' "nap$$ .*▒"
	grep -qx evtop-why "/proc/$(<pid)"/task/*/comm
	press 1
	see MOSTLY
	lacks "$(cat "/proc/$(<pid)"/task/*/comm)" evtop-why
	press BTab
	see 'Press Enter to start'
	quit 0
}

@test "a window in focus has its own counts and its own time" {
	need_bpf
	need_tracepoints
	cp "$WORK/inside" inside
	view -e "$GETPPID" --why --in region -- ./inside begin=small call=3 end= begin=large call=40 end=
	see ENDED 'getppid +(tp +)?43 '
	press 3 "\\"
	enter small
	press Enter 1
	see '> small' 'getppid +(tp +)?3 '
	press w
	see '▾ small ' '█ running'
	press 2
	see 'all windows'
	press Escape
	see 'filter: small'
	quit 0
}

@test "a replay narrows its counts, and its time by thread name" {
	need_bpf
	need_tracepoints
	"$EVTOP" record --quiet --why -e "$GETPPID" -o run.data -- \
		sh -c '"$0" name=few call=11 nap=5 && "$0" name=many call=300 nap=5' "$ACT"
	view replay run.data
	press '$'
	see 'getppid +(tp +)?31[1-9] '
	focus_on few
	see 'getppid +(tp +)?11 '
	press w
	see 'by thread name' '▾ few '
	hides '▾ many '
	quit 0
}
