#!/usr/bin/env bats
# The Splits view, live and in a replay.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034

load ../system/common
load screen

WRITE=syscalls:sys_enter_write

# Starts the live view on a shell that runs what `tell` says.
view_shell() {
	mkfifo orders
	view -I 50 "$@" -- bash -c 'exec 9<>orders
		while read -r -u 9 order; do eval "$order"; done'
}

# calls NAME TIMES: a task of that name calls getppid.
calls() {
	tell "${ACT@Q} name=${1@Q} call=$2"
}

# choose KEY [PRESS]: in the list of keys. Waits until the split counts.
choose() {
	see 'KEY +MEANING'
	press Home /
	enter "$1"
	see "^>[● ] $1( |\$)"
	press "${2-Enter}"
	see 'Nothing has been counted yet'
}

rows() {
	screen | sed -n '/RATE\/s/,/^ all /p' | sed '1d; $d' | cut -c 2- | awk '{ print $1 }' | xargs
}

@test "b splits an event, which obeys the gate, pause and reset, and counts nothing once ended" {
	need_tracepoints
	view_shell -e "page-faults,$GETPPID" --export-json export.json
	tell "${ACT@Q} name=before call=7; : >before"
	eventually test -e before
	press Down b
	see "Split $GETPPID by" 'pid +[a-z]'
	choose comm
	see "$GETPPID by comm .* since 00:"
	calls many 300
	calls few 100
	see '>many .* 300 +75\.0% █' ' few .* 100 +25\.0% █' ' all .* 400 100\.0%'
	hides before
	press Space
	see CLOSED
	tell "${ACT@Q} name=gated call=9; : >gated"
	eventually test -e gated
	press Space p
	see OPEN PAUSED
	tell "${ACT@Q} name=few call=20; : >paused"
	eventually test -e paused
	see ' few .* 100 '
	press p
	see ' few .* 120 '
	press z
	see 'Nothing has been counted yet'
	calls few 5
	see '>few .* 5 100\.0%'
	press Z Escape
	see '● by comm +since' '^>  comm '
	press Enter d
	see ', ended' ' few +- +125 '
	calls late 11
	tell exit
	see ENDED
	hides 'late|gated'
	press Escape
	see 'KEY +MEANING'
	press Escape
	see ">$GETPPID"
	quit 0
	equal "$(jq -c '[.splits[] | .of, (.rows[] | .key[0], .count)]' export.json)" \
		"[\"$GETPPID\",\"many\",300,\"few\",125]"
}

@test "an added event is split, and gains a histogram and a sum" {
	need_tracepoints
	SIZE=120x35 view_shell -e page-faults
	press a
	enter "$WRITE"
	see "$WRITE +tp"
	press End b
	choose comm
	press b
	choose count L
	press b
	see "Add to $WRITE by comm, count:log2" '● count' '● comm'
	choose count S
	tell 'dd if=/dev/zero of=/dev/null status=none '{'bs=5000 count=3','bs=100 count=8','bs=70 count=2'}
	see '>dd +64\.\.128 .* 10 +940 +94 +76\.9%' ' dd +4K\.\.8K .* 3 +15,000 +5,000 +23\.1%' 'SUM count' '3 of 3'
	press B
	see 'All splits' "● $WRITE by comm, count:log2, sum of count"
	press Enter
	see '>dd .* 13 100\.0%' '1 of 3'
	tell exit
	see ENDED
	quit 0
}

@test "rows hold still under the cursor, sort, filter, and stay text" {
	need_tracepoints
	view_shell -e "$GETPPID" --by comm
	calls ready 1
	see 'by comm .* since the start' ready
	press z
	see 'by comm .* since 00:' 'Nothing has been counted yet'
	calls c 30
	calls a 20
	calls b 10
	see ' b .* 10 '
	press Down
	see '>a '
	calls b 90
	calls d 500
	see ' d .* 500 ' 'the order is held'
	equal "$(rows)" 'c a b d'
	press Home
	see '>d '
	equal "$(rows)" 'd b c a'
	press '<' '<'
	see 'comm▲'
	equal "$(rows)" 'a b c d'
	calls $'\e[2Jx' 1
	see '\\x1b\[2Jx .* 1 '
	press "\\"
	enter b
	see '>b .* 100 ' 'Row 1 of 1' ' all .* 651 '
	tell exit
	see ENDED
	quit 0
}

@test "from its errors, a syscall is split to the path that is missing" {
	local path
	need_tracepoints
	path=/$(printf 'folder%s/' {1..12})missing.conf
	view_shell --in 'syscall:*' -e page-faults
	tell ': <>orders'
	press 3
	see 'COUNT +ERRORS'
	press "\\"
	enter openat
	see '>openat '
	press b
	see 'Split syscall:openat by'
	choose path
	press b
	choose error
	tell "for _ in {1..437}; do : <$path; done"
	see '>….*/folder12/missing\.conf ENOENT .* 437 +[0-9.]+ [mu]?s' 'CALLS +WALL TIME' \
		'^ /folder1/folder2/'
	tell 'exit 0'
	see ENDED
	press 3
	see '>openat +[0-9]+ +4[3-9][0-9] '
	quit 0
}

@test "values that find no room are a row of their own" {
	need_tracepoints
	view --in syscall:openat --by path -e page-faults -- \
		bash -c 'exec 2>&-; for name in {1..33000}; do : <"/missing/$name"; done; :'
	see ENDED '\(other\) .* [0-9]{3} ' 'Row 1 of 32,768' ' all .* 33,[0-9]{3} '
	press End
	see 'Row 32,768 of 32,768' '\(other\)'
	quit 0
}

@test "a replay shows a split that was started live, at any time" {
	need_tracepoints
	view_shell --record evtop.data --no-samples -e "$GETPPID"
	press b
	choose comm
	calls first 30
	see '>first .* 30 '
	calls second 70
	see '>second .* 70 '
	tell exit
	see ENDED
	screen | sed -n '/by comm/,$p' | grep -v -e '^$' -e 'q quit' >live
	quit 0
	term set -g exit-empty off \; kill-session
	rm status
	view replay --paused
	press B
	see 'Nothing was split up to here'
	press '$' B
	see 'AT END' '>second .* 70 '
	screen | sed -n '/by comm/,$p' | grep -v -e '^$' -e 'q quit' | diff live -
	step_back_to '>first .* 30 100\.0%'
	hides second
	press '^'
	see 'started later in the recording'
	press '$' 1 b
	see "Splits of $GETPPID" '>● by comm'
	press Enter
	see '>second .* 70 '
	quit 0
}

# Two steps can show the same position, so a prompt tells that each has been taken.
step_back_to() {
	until shows "$1"; do
		hides 'started later' || return
		press S /
		see 'Search:' || return
		press Enter
		see 'q quit' || return
	done
}

@test "without BPF, b says what would permit it" {
	become_nobody
	view -I 50 -e page-faults -- sleep 60
	press b
	see 'splitting needs BPF' 'sudo|Build it again'
	hides Splits
	press q
	eventually test -s status
}
