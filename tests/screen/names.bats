#!/usr/bin/env bats
# Processes have the names and titles that ps shows.
# shellcheck disable=SC2016

load ../system/common
load screen

@test "processes of one program are told apart by the titles that they set" {
	need_bpf
	ln -s "$WORK/named" server
	mkfifo go
	echo './server title "server: checkpointer" & ./server title queue-7 & ./server title "pool: idle" & wait' >start
	SIZE=100x24 view -I 50 -e task-clock -- sh start
	press 2
	see 'server x3'
	press "\\"
	enter server
	press Right
	see ' server checkpointer$' ' server queue-7$' ' server pool: idle$'
	release
	see ENDED
	quit 0
}
