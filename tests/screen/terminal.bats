#!/usr/bin/env bats
# The terminal: its size, its locale, what may reach it, and getting it back.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034

load ../system/common
load screen

@test "at 38x10 with LANG=C every view keeps running, in ASCII" {
	local step
	SCREEN_ENV=(LC_ALL=C LANG=C)
	view_puppet -e task-clock,page-faults
	tell 'begin é' end 'begin work'
	resize 38x10
	eventually hides evtop
	for step in '1:page-faults .* [0-9]' '2:CPU .*COMMAND' '3:\\xc3\\xa9' '4:- task-clock, topic' \
		'6:software' '?:Keys'; do
		press "${step%%:*}"
		see "${step#*:}" 'OPEN work #1' 'q quit'
		equal "$(screen | LC_ALL=C tr -d ' -~\n')" ''
	done
	quit 0
}

@test "every view survives every size down to 1x1" {
	local size round=0
	view_puppet
	tell 'begin work' end
	for size in 1x1 2x3 200x1 1x50 12x5 25x14; do
		resize "$size"
		press 2 Down 3 Enter NPage Enter 4 End 6 / x Enter o '?' 1 a x Escape Down
		round=$((round + 1))
		tell "begin round$round"
		resize 80x24
		see "OPEN round$round"
	done
	quit 0
}

@test "there is colour, unless NO_COLOR is set" {
	local colour=$'\e''\[([0-9]+;)*[34][0-7]m'
	view -e task-clock -- true
	term capture-pane -pe | grep -qE "$colour"
	quit 0
	term kill-session \; new-session -d -x 80 -y 24 -c "$PWD" \
		"NO_COLOR=1 ${EVTOP@Q} -e task-clock -- true"
	see '\[1 Events\]' '>task-clock'
	run ! grep -E "$colour" <(term capture-pane -pe)
}

@test "hostile task and window names stay text" {
	view -I 50 --gated -e task-clock -- bash -c 'printf "\e]2;owned\a\e[2J" >/proc/$$/comm
		printf "begin \e]2;owned\a\xff\nend\n" >&$PERF_CTL_FD
		read -r <><(:)'
	press 2
	see '\\x1b\]2;owned\\x07'
	press 3
	see 'Wall time of each \\x1b\]2;owned\\x07\\xff'
	lacks "$(term display-message -p '#{pane_title}')" owned
	quit 0
}

@test "the command's output stays off the screen and is kept" {
	view -e task-clock -- sh -c 'printf "%s\tout\n" to; printf "\033[1m%s-err\n" to >&2; exit 3'
	see 'ENDED exit 3' 'o Output\*'
	hides '^to|to-err'
	press o
	see '^ to      out' '^ to-err'
	quit 3
	see '^to\s+out' '^to-err' 'task-clock'
}

@test "Output follows the end of the output" {
	mkfifo orders
	view -I 50 -e task-clock -- sh -c 'seq 100; read -r _ <orders; seq 101 200'
	press o
	see '^ 100$'
	echo >orders
	see '^ 200$'
	press Home
	see '^ 1$'
	quit 0
}

@test "Ctrl-C quits and ends the command" {
	view -e task-clock -- sh -c 'echo $$ >child; exec sleep 60'
	eventually test -s child
	press C-c
	ends_with 0
	is_gone "$(<child)"
}

@test "the terminal is restored after SIGTERM" {
	view -e task-clock -- sleep 60
	kill -TERM "$(<pid)"
	ends_with 143
}

@test "the terminal is restored after a crash" {
	not_under_tsan 'handles crashes itself'
	SCREEN_ENV+=(ASAN_OPTIONS=handle_segv=0)
	view --mouse -e task-clock -- true
	see ENDED
	kill -SEGV "$(<pid)"
	ends_with 139
}

@test "evtop ends when its terminal goes away" {
	view -e task-clock -- sleep 60
	term kill-server
	eventually is_gone "$(<pid)"
}

@test "Ctrl-Z gives the shell its terminal, and fg takes it back" {
	write_session -I 50 -e task-clock -- sleep 60
	open_terminal 'HISTFILE= bash --norc -i'
	enter 'bash session'
	see 'q quit'
	press C-z
	see Stopped
	eventually in_state "$(<pid)" T
	pane_is '#{alternate_on} #{cursor_flag}' '0 1'
	enter fg
	see 'q quit'
	press 2
	see 'CPU .*COMMAND'
	quit 0
}

@test "quitting with many tracepoints gives the terminal back" {
	need_tracepoint syscalls:sys_enter_read
	view -e 'syscalls:sys_enter_*' -- sleep 60
	press End
	see '>syscalls:sys_enter_'
	press q
	eventually pane_is '#{alternate_on} #{cursor_flag}' '0 1'
	ends_with 0
}

@test "quitting leaves an attached process alone" {
	start sleep 60
	view -e task-clock -p "$PID"
	see "pid $PID"
	quit 0
	eventually in_state "$PID" S
}

@test "a terminal that cannot show the view is refused before the command starts" {
	local type
	for type in no-such-terminal glasstty; do
		SCREEN_ENV=("TERM=$type")
		rm -f status
		write_session -e task-clock -- touch ran
		open_terminal 'bash session; exec cat'
		see "cannot draw on a terminal of type '$type'"
		ends_with 125
		[[ ! -e ran ]]
		term kill-session
		eventually eval '! term has-session'
	done
}

@test "on a terminal, CSV names --export-json for the causes that it leaves out" {
	write_session stat -x, --why -e page-faults -- true
	open_terminal 'bash session; exec cat'
	see '^# evtop: -x has no place for causes; --export-json'
}

@test "output that cannot be kept fails no write of the command's" {
	write_session -e task-clock -- sh -c 'seq 100000 && echo last >/dev/stdout && exit 3'
	open_terminal 'ulimit -f 1; bash session; exec cat'
	see 'ENDED exit 3'
	quit 3
	see "the last 588.*B of the command's output could not be kept"
}

@test "a command goes on writing after the view has been killed" {
	mkfifo orders
	view -e task-clock -- sh -c 'read -r _ <orders; seq 1000000 && touch finished'
	kill -KILL "$(<pid)"
	eventually test -s status
	echo >orders
	eventually test -e finished
}

@test "sh can name the descriptors of --gated, however many files evtop writes" {
	view --gated -e task-clock -o log --export-json out.json --record run.data -- \
		sh -c 'echo begin w >&$PERF_CTL_FD && read -r _ <&$PERF_CTL_ACK_FD && exit 3'
	see 'ENDED exit 3'
	quit 3
}

@test "a screen that does not fit in memory is refused before the command starts" {
	need_memory_limits
	SCREEN_ENV+=(LINES=30000 COLUMNS=30000)
	write_session -e task-clock -- touch ran
	open_terminal 'ulimit -v 1000000; bash session; exec cat'
	see 'not enough memory for a screen of 30000x30000'
	ends_with 125
	[[ ! -e ran ]]
}

@test "in the background, the view waits for the terminal before it starts the command" {
	write_session -e task-clock -- touch ran
	open_terminal 'HISTFILE= bash --norc -i'
	enter 'bash session &'
	eventually test -s pid
	eventually in_state "$(<pid)" T
	[[ ! -e ran ]]
	enter fg
	see 'ENDED exit 0'
	[[ -e ran ]]
}

@test "--why names a limit on descriptors that leaves no room for the engine" {
	need_bpf
	write_session --why -e cs -- touch ran
	open_terminal 'ulimit -n 42; bash session; exec cat'
	see 'the hard limit is 42'
	ends_with 125
	[[ ! -e ran ]]
}
