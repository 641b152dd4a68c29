#!/usr/bin/env bats
# The first screen of plain evtop, and the jobs that start from it.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034

load ../system/common
load ../system/known_times
load screen

TABS='1 Events +2 Tasks +3 Windows +4 Explain +5 Trace +6 Browse +7 Why'

# Leaves only that command in the pane, whatever else the machine is running.
filter_pane() {
	press Enter "\\"
	enter "$1"
}

# start_writer NAME DD-ARGUMENT...: one process of that name writes to a file without end.
start_writer() {
	cp "$(command -v dd)" "$1"
	mkfifo "$1.in"
	start "./$1" "if=$1.in" "of=$1.out" bs=4096 iflag=fullblock status=none "${@:2}"
	start bash -c 'while printf "%4096s" ""; do sleep 0.02; done >"$0"' "$1.in"
}

@test "as root, the first screen has the load, the events, an origin and the processes" {
	need_bpf
	need_tracepoint sched:sched_switch
	view -I 100
	see 'whole machine .*CPU .* [0-9]+% +runnable [0-9].* LIVE' "$TABS" 'RATE/s  HISTORY +MOSTLY' \
		'^>context-switches +[1-9].* [0-9]+%' '^ cpu-clock +busy +[0-9.]+ CPU' \
		'─ context-switches, counted in [a-z_]+ ─' 'PID COMMAND'
	hides 'OPEN|CLOSED|page_fault_user'
	press Space
	see 'GATE CLOSED' TOTAL
	press Space
	see OPEN
	press e
	eventually hides MOSTLY
	quit 0
}

@test "an ordinary user sees who switches, and one line for all that is denied" {
	at_level_2
	start "$WORK/act" "name=naps$$" nap=100000
	view -I 100
	see 'your processes .*CPU .* [0-9]+%' "$TABS" '^>context-switches .* [1-9].* [0-9]+%' \
		'▸ [0-9] (tracepoints|events) are (denied|unavailable): ' 'PID COMMAND'
	hides '[├└] sched:sched_switch'
	filter_pane "naps$$"
	see "^> *$PID naps$$ +[1-9]"
	press Escape
	eventually hides filter:
	press Escape /
	enter sched_switch
	see '^>├ sched:sched_switch'
	quit 0
}

@test "a fold opens into its events, and gives the remedy" {
	need_tracepoint sched:sched_switch
	at_level_2
	view -e sched:sched_switch,sched:sched_waking,page-faults -- sleep 60
	press End
	see '^>▸ 2 tracepoints are denied' sudo
	press Enter
	see '^>▾ 2 tracepoints' '├ sched:sched_switch' '└ sched:sched_waking'
	press Left
	eventually hides sched_waking
	quit 0
}

# bats test_tags=alone
@test "job: who switches most is on the first screen, and two keys put it in focus" {
	need_bpf
	cp "$(command -v dd)" "talk$$"
	mkfifo pipe
	start taskset -c 0 "./talk$$" if=/dev/zero of=pipe bs=1M
	start taskset -c 0 "./talk$$" if=pipe of=/dev/null bs=64k
	view -I 100
	see "^>context-switches .* talk$$ x2 [0-9]+%"
	press Enter
	see "^> +talk$$ x2 +[1-9]"
	press Up
	eventually hides "^> +talk$$"
	press Enter Enter
	see "> talk$$.* LIVE"
	quit 0
}

@test "job: who writes to disk is the writer, whether direct, synchronous or buffered" {
	need_bpf
	need_tracepoint block:block_bio_queue
	need_tracepoint writeback:writeback_dirty_folio
	need_disk
	start_writer "w$$direct" oflag=direct
	start_writer "w$$sync" oflag=dsync
	start_writer "w$$cached"
	view -I 200
	press Down Down Down Down
	see '^>block:block_bio_queue' 'PID COMMAND'
	filter_pane "w$$"
	see "w$$direct +[1-9]" "w$$sync +[1-9]" "w$$cached +0 "
	press Up Down
	see '^>writeback:writeback_dirty_folio' "w$$cached +[1-9]" "w$$direct +0 "
	quit 0
}

@test "disks and packets are among the defaults, and an interrupt's work blames no process" {
	need_bpf
	need_tracepoint block:block_bio_queue
	need_tracepoint net:netif_receive_skb
	view -I 100
	see '^ block:block_bio_queue +[0-9]' '^ net:netif_receive_skb +[0-9]' 'PID COMMAND'
	press /
	enter netif_receive
	see '^>net:netif_receive_skb' 'No process is listed'
	hides 'PID COMMAND'
	quit 0
}

@test "batch output keeps its default events" {
	need_tracepoint block:block_bio_queue
	run "$EVTOP" -x, -- true
	contains "$output" context-switches
	[[ $output != *block:* ]]
}

@test "the first screen is itself again once the gate reopens, and Help has only its marks" {
	need_bpf
	view -I 100
	press Space
	see 'GATE CLOSED'
	press Space
	see OPEN '^ cpu-clock +busy' 'RATE/s  HISTORY +MOSTLY'
	press '?'
	see '^ busy ' '^ MOSTLY '
	hides 'user-only|~1,234'
	quit 0
}

# bats test_tags=alone
@test "causes leave the processes on the screen, and the summary has no idle waits" {
	need_bpf
	need_tracepoint net:netif_receive_skb
	view -I 100 --why
	see '─ Why ─.* shares so far' 'PID COMMAND'
	quit 0
	see '^cpu-clock .* m?s  \(busy\)' '^net:netif_receive_skb +[0-9,]+$'
	hides 'kernel-idle|more events'
}

@test "a window in focus has its mean and its share, and an ended run its average rate" {
	need_bpf
	view --in syscall:clock_nanosleep -e context-switches -- sh -c 'sleep 0.2; sleep 0.2'
	see ENDED
	press 3 Enter 1
	see 'INSIDE +AVG/s +MEAN .*SHARE' '^>context-switches .* [2-4] +[1-9][0-9]? +[12]\.[05]0 .*[0-9]%'
	hides 'MOSTLY|Enter focus|PID COMMAND'
	quit 0
}

@test "a reason is shortened by whole clauses" {
	need_tracepoint sched:sched_switch
	at_level_2
	view -e sched:sched_switch,sched:sched_waking,cpu-migrations -- sleep 60
	see '2 tracepoints are denied: [a-z]'
	hides 'denied.*…'
	quit 0
	see 'denied: [a-z]'
	hides 'denied.*\.\.\.'
}

@test "Functions offers no window where there is none, and sampling a clock is no warning" {
	view --record run.evt -e task-clock -- sh -c 'while :; do :; done'
	see '^>task-clock .* CPU'
	hides Warning
	press f
	see 'Hottest in'
	hides 'next window'
	quit 0
}

@test "job: who sends on a socket is named" {
	need_bpf
	need_tracepoint sock:sock_send_length
	cp "$WORK/reasons" "send$$"
	view -I 100
	press /
	enter sock_send
	see '^>sock:sock_send_length' 'PID COMMAND'
	start bash -c 'while "$0" waits; do :; done' "./send$$"
	filter_pane "send$$"
	see "send$$[^%]* [1-9][0-9,]* +>?[0-9.]+%"
	quit 0
}
