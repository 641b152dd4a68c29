#!/usr/bin/env bats
# The matrix of the Windows view, the Syscalls view, and the jobs that they are for.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034

load ../system/common
load screen

calls_agree() {
	screen | awk '/^>umask/ { all = $3 } $6 == "bash" { own = $2 } END { exit !all || all != own }'
}

# The regions of other tests would be rows here too.
# bats test_tags=alone
@test "job: from plain evtop, three keys tell why the demo's slowest request was slow" {
	need_bpf
	start "$DEMO" requests 60
	view -I 100
	press 3
	see 'No window has closed yet' 'Enter +Watch for the regions' '#define EVTOP_ALWAYS'
	press Enter
	see '>request +[0-9]'
	press Enter
	see 'Slowest in request' 'worker +[0-9]+ +▒ futex +cache_lookup'
	quit 0
}

@test "job: from plain evtop, a search and s tell which file a process keeps failing to open" {
	need_bpf
	need_tracepoints
	start bash -c 'printf seeker$$ >/proc/$$/comm; exec 2>&- 9<> <(:)
		while :; do for _ in {1..50}; do : </missing/settings.conf; done; read -rt 0.01 -u 9; done'
	view -I 100
	press 2 /
	enter "seeker$PID"
	# The first scan of /proc may come after the search.
	eventually finds "^>.*seeker$PID"
	# The cursor may be there only because that row is the first for now; n ties it to the row.
	press n Enter s
	see 'What fails most' "[0-9] +ENOENT +openat +seeker$PID +/missing/settings.conf"
	quit 0
}

@test "Syscalls puts routine failures last, lists them all, and opens the slowest calls" {
	need_tracepoints
	view --in syscall:openat --by error,path,comm -e page-faults -- bash -c 'exec 2>&-
		for _ in {1..90}; do : </usr/lib/locale/missing; done
		for _ in {1..70}; do : </missing/often; done
		for name in {1..30}; do : <"/missing/once$name"; done; :'
	see ENDED
	press s
	see '>openat +[0-9]+ +[12][0-9]{2} ' ' 70 +ENOENT +openat +bash +/missing/often' 'Paths of openat' \
		' 90 +90 .*s +/usr/lib/locale/missing'
	hides 'ENOENT .*locale/missing'
	press e "\\"
	enter locale/missing
	see '^> +90 +ENOENT +openat +bash +/usr/lib/locale/missing'
	press Escape
	see /missing/often
	press e Enter
	see 'Slowest in openat' 'THIS ONE'
	press Escape
	see '>openat '
	quit 0
}

@test "the matrix scrolls to the chosen event, and has totals or means" {
	view --gated -e task-clock,cpu-clock,major-faults,minor-faults,page-faults -- \
		"$ACT" 'begin job' touch=1000 end 'begin job' touch=3000 end
	see ENDED
	press 3
	see '1 window, in total .* [0-9] more' '>job +2 '
	hides ' page-$'
	press Left
	see ' page-$' '>job +2 .* 4,0[0-9]{2}$' 'p50 1,0[0-9]{2} .* max 3,0[0-9]{2}'
	press r
	see 'per instance' ' MEAN ' '>job +2 .* 2,0[0-9]{2}\.[05]$'
	quit 0
}

@test "with 300 names, the timeline follows the selection" {
	local steps=() name
	for name in {1..300}; do
		steps+=("begin phase$name" end)
	done
	view --gated -e page-faults -- "$ACT" "${steps[@]}"
	see ENDED
	press 3 End
	see '300 windows' '>phase300 +1 ' 'Timeline, [0-9] of 300' '^ phase300 ▁+[▂▃▄▅▆▇]' 'of each phase300'
	quit 0
}

@test "Enter and d are offered for regions, and their moments are on the header's clock" {
	need_bpf
	start "$DEMO" requests 60
	view -I 100 -p "$PID"
	press 3
	see 'Enter start' 'LIVE 00:00:0[1-9]'
	press Enter
	see '>request +[0-9]' 'd stop watching' 'MAX  SPLIT'
	press i
	see ' 00:[0-9]{2}\.[0-9]{3} '
	press I Home
	see 'Instances of request'
	hides ' 00:00\.[0-9]{3} '
	press Escape d
	see 'No longer watching' 'Enter start'
	quit 0
}

@test "a syscall has as many calls as its only caller, while it runs" {
	need_bpf
	need_tracepoints
	view -I 100 --in syscall:umask --by error,path,comm -e page-faults -- \
		bash -c 'while :; do umask 22; done'
	see LIVE
	press s
	see 'Who calls umask' ' bash '
	# The terminal may be read halfway through a draw.
	for _ in {1..8}; do
		eventually calls_agree
	done
	press q
}
