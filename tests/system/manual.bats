#!/usr/bin/env bats
# The commands that the README and the manual show. Those of `make` are in tests/install and .ci/run,
# and those of the lab in lab.bats.
# shellcheck disable=SC2016,SC2154

load inside
load manual
load prometheus

# The folder that a reader is in: a checkout, with the tour's programs, something to make, and 4121 as a process.
set_the_scene() {
	mkdir bin
	printf '#!/bin/sh\nexec "$@"\n' >bin/sudo
	chmod +x bin/sudo
	ln -s "$EVTOP" bin/evtop
	ln -s "$BUILD" build
	cp "$BUILD"/examples/{demo,regions} "$SOURCES"/docs/examples/*.py .
	printf 'all:\n\t@cat Makefile\n' >Makefile
	start sleep 1000
	export PATH=$PWD/bin:$PATH PYTHONDONTWRITEBYTECODE=1 USER=root LC_ALL=C.UTF-8 MAKEFLAGS=
}

SAMPLES='^# Samples: [1-9]'
HOTTEST='^ +[0-9.]+% +[^ ]+ +[^ ]+ +\[[.k]\] '

# check_output COMMAND: it printed what its page says. The first pattern that matches decides.
check_output() {
	case $1 in
	# prometheus.md
	*'/machine.prom'*) within "$(PROM=machine.prom metric evtop_events_total 'run="machine",event="context-switches"')" 1 1000000000 ;;
	*'--prometheus demo.prom'*) output=$(<demo.prom) prints '^evtop_window_'{duration_seconds_count,wait_seconds_total}'\{run="demo",kind="region",window="request"' ;;

	# compare.md
	*'bs=16M count=4'*) prints '^  page-faults +[0-9,.]+ +[0-9.]+ +-[0-9.]+%  down' ;;
	*'-o old.data -- sort'* | *'new.json -- sort'*) prints '^root:' ;;
	*'diff old.data new.json'*) prints '^OLD: old.data$' '^  page-faults +[0-9]+ +[0-9]+ .*(up|down|same)$' ;;

	# budgets.md
	*"--budget 'wall <= 5ms"*) prints "^# Budget .* is broken: max " '^#   The worst of ' ' time: [a-z]+' ;;
	*"--budget 'page-faults:u"*) prints "^# Budget 'page-faults:u .* held: max 10,00" "^# Budget 'p50 .* held: p50 " ;;
	*'-o budget.data'*) prints '^# Recorded .* in budget.data' ;;
	*'report --budget'*) prints "^# Budget .* is broken: max " '^#   The worst of 5 instances had ' ;;

	# by.md
	*'--by fd -- cat'*) prints '  read +/etc/passwd$' ;;
	*'--by window -- ./regions'*) prints '^# syscall:\* by window$' ' mmap +allocate$' ;;
	*'--by id -- ls'*) prints '^# +[0-9]+ +[0-9.]+%  statx$' "^# +$(total raw_syscalls:sys_enter) +100\.0%  total$" ;;
	*'--by error,path -- cat'*) prints '^# syscall:openat by error, path$' ' [mun]s  (ok|ENOENT) +[./]' ;;
	*'--by count:log2'*) prints ' [KM]iB +4K\.\.8K  #+$' "^# +$(total syscalls:sys_enter_read) +100\.0% .* total$" ;;

	# tour.md
	*'page-faults -- ./demo requests'*) counted task-clock context-switches page-faults ;;
	*'region -- ./demo requests 30'*) prints "^# Window 'request' \(region\)" ' sleep +call_backend ' ;;
	*'--by id -- ./demo'*) prints '%  prctl$' '%  clock_nanosleep$' ;;
	*'record -q -g -- ./demo compute'*) lacks "$output" task-clock ;;
	*'compare -e page-faults '\'dd*) prints '^  page-faults +[0-9.,]+ +[0-9.,]+ +\+[0-9.]+% +up' ;;

	# live-view.md, events.md and perf-stat.md
	*'evtop -- ./demo requests 30'*) counted task-clock context-switches ;;
	'evtop list fault'*) prints '^'{page,minor,major}'-faults +sw ' ;;
	*'stat -r 3 '*) prints "for 'true' \(3 runs\)" ' page-faults .*\( \+- ' ;;

	# output.md
	*'stat -x, -e task-clock,page-faults -- true'*) prints '^[0-9.]+,msec,task-clock,' '^[1-9][0-9]*,,page-faults,' ;;
	*'--export-json run.json'*)
		equal "$(jq -r '[.format, .complete, .target, .events[0].status] | join(" ")' run.json)" '1 true true counted'
		;;
	*'--per-process -e task-clock --'*) prints '^ +sort-[0-9]+ +[0-9.]+ msec task-clock' '^# +[0-9. ]+  sort -R$' ;;

	# why.md
	*'--why -e page-faults -- ./regions'*)
		prints "^# Why PAGE-FAULTS: $(total page-faults)$" '%  first-touch: ' ' print_median  regions\.c:'{36,40}' '
		;;

	# windows.md
	*'--in func:cache_lookup'*) prints "^# Window 'cache_lookup' \(func\): [1-9]" 'inside +whole run +share' ;;
	*'list usdt:'*) prints '^libstdcxx:throw +[0-9]+ site' ;;

	# hardware.md
	*'doctor --counters'*) prints '^watchdog ' '^Nothing was checked: | 0 wrong, ' ;;

	# stacks.md
	'evtop record -g -- ./regions'*) prints '^# Recorded .* in evtop.data' ;;
	*'--callers-of compare'*) prints '%  compare$' '%  print_median' '%  main$' ;;

	# origins.md
	*'explain sched:sched_wakeup'*) prints '^  On this kernel it fires in .*(try_to_wake_up|ttwu_)' ;;
	*"--in-function '__schedule'"*) prints '^context-switches ' '^sched:sched_switch ' ;;
	*'explain cpu-migrations'*) prints '^ +cpu-migrations +finish_task_switch and set_task_cpu$' ;;
	*'signal_generate --watch'*) prints '^Its callers just now$' ' in (the )?[0-9.]+ m?s' ;;

	# recording.md
	*'-g -o time.data'*) prints '^# Recorded .* in time.data' ;;

	# README
	*'demo requests'*)
		prints "^# Window 'request' \(region\)" '^# .*futex +cache_lookup +demo\.c:[0-9]+' \
			'woken by janitor in flush_cache' '^#   Slowest: '
		;;
	'evtop  '*)
		prints "for 'system wide'"
		counted cpu-clock context-switches
		;;
	'evtop -- make'*)
		prints '^all:' "for 'make -j8'"
		counted task-clock page-faults
		;;
	*"-p 4121 -e 'sched:*'"*) prints "process id '$PID'" ' 0 +sched:sched_process_fork' '[0-9] +sched:sched_wakeup ' ;;
	*'-o log.csv'*) within "$(grep -cE '^ +[0-9]+\.[0-9]{9},[0-9.]+,msec,task-clock,' log.csv)" 1 100000 ;;
	*'--why -- make'*) prints '^# Why CONTEXT-SWITCHES: [1-9]' '^# Why PAGE-FAULTS: [1-9]' '% +file-backed' '^#   make( x[0-9]+)?: .* running ' ;;
	*'--in syscall:openat'*) prints "^# Window 'openat' \(syscall\): [1-9]" 'inside +whole run +share' ;;
	'evtop record -g -- make'*)
		prints '^# Recorded .* in evtop.data'
		counted page-faults
		RECORDED=$(total page-faults)
		;;
	'evtop report  '* | 'evtop replay '*)
		prints "$SAMPLES" "$HOTTEST"
		equal "$(total page-faults)" "$RECORDED"
		;;
	*'page-faults --prove'*)
		prints '^First touch: held' '^ +page-faults +1,000 +1,000$' '^MAP_POPULATE: ' '^SIGSEGV: ' \
			'^Fault-around: ' '^A kernel address: ' ' held, 0 failed'
		;;
	*"compare 'make -j1'"*) prints '^A: make -j1$' '^B: make -j8$' '^Medians of [0-9]+ runs' ;;
	*"--budget 'page-faults <= 1M'"*) prints "^# Budget 'page-faults <= 1M' held" ;;
	*'--prometheus evtop.prom'*) grep -q '^evtop_running{.*} 0$' evtop.prom ;;
	'evtop doctor'*) prints "^Linux $(uname -r) " '^ok +whole CPUs' '^ok +tracefs +[1-9]' '^ok +BPF ' ;;

	# perf-record.md, and the callers in recording.md
	*'record -q -g -o '*.data*) equal "$output" '' ;;
	*'script -i sort.data'*) prints '^sort +[0-9]+ +[0-9.]+: +[0-9]+ [^ ]+: $' $'^\t +[0-9a-f]+ .* \\(/.*/sort\\)$' ;;
	*'| evtop script -i -'*) prints '^ +sort +[0-9]+ +[0-9.]+: .* \(/.*\)$' ;;
	$'evtop report --callers\n') prints '^# Callers of the hottest' '%  compute$' '%  main$' ;;

	# The other pages
	*'--user "$USER"'*) prints '^uid=0\(root\)' '^# Why PAGE-FAULTS: [1-9]' ;;
	*'begin listing'*)
		prints "^# Window 'listing': 1 instance"
		counted page-faults
		;;
	*'record -g --gated -- ./demo'*)
		prints "^# Window 'compute': " '^# Recorded .* in evtop.data'
		counted task-clock
		;;
	$'evtop report\n') prints "$SAMPLES" '\[\.\] compute$' ;;
	*'report --window compute'*)
		prints "^# Only inside 'compute'" '\[\.\] compute$'
		lacks "$output" touch-memory
		;;
	*'report --time 1,3.5'*) prints '^# Only from 1.00 s up to 3.50 s' '^# +PAGE-FAULTS +[0-9]' ;;
	*'--weight wall time.data'*) prints '^worker;.*\[running\] [0-9]+$' '^worker;.*cache_lookup;.*\[blocked: futex\] [0-9]+$' ;;
	*'record -a -o machine.data'*)
		prints "for 'system wide'" '^# Recorded .* in machine.data'
		counted cpu-clock
		;;
	*split_by_pid.py*)
		prints '^ *[0-9]+ .* [0-9]+% in '
		grep -q '"type": *"sample"' parts/*.jsonl
		;;
	*'python3 regions.py'*) prints "^# Window '"{first,second}" touch' \(region\): 3 instances" ;;
	*'--in region'*)
		prints '^the median of' "^# Window '"{round,allocate,fill,sort}"' \(region\): 5 instances"
		counted page-faults
		;;
	*) fail 'check_output does not say what this command must print' ;;
	esac
}

# run_page FILE: each of its commands succeeds, in order, unless it is marked as refused.
run_page() {
	local commands shown command status
	mapfile -d '' commands < <(commands_in <"$1")
	for shown in "${commands[@]}"; do
		command=$shown status=0
		# These depend on the machine. shared_pmu.bats and the unit tests have them.
		[[ $command != *power/energy* ]] || continue
		[[ $command != *'# refused'* ]] || status=125
		[[ $command != *'# exits 123'* ]] || status=123
		# A reader ends these with q or Ctrl-C. The demo is cut short to save time.
		if [[ $command =~ evtop\ *(#|$'\n')|4121|while\  ]]; then
			[[ $command == *'evtop stat'* ]] && command=${command/stat/stat --timeout 50} ||
				command=${command/evtop/evtop --timeout 50}
		fi
		[[ $command == *' -r '* ]] || command=${command/evtop compare/evtop compare -r 10}
		command=${command/demo requests 30/demo requests 1}
		command=${command/%demo requests$'\n'/demo requests 1}
		command=${command/--gated -- .\/demo/--timeout 1500 &}
		command=${command/--prometheus \/var\/lib\/prometheus\/node-exporter/--timeout 100 --prometheus .}
		echo "$1: $command"
		run "-$status" bash -o pipefail -c "${command//4121/$PID}" </dev/null
		check_output "${shown#"${shown%%[! ]*}"}"
		RAN=$((RAN + 1))
	done
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	not_under_tsan 'takes faults of its own, which fail --prove'
	need_engine
	need_cpus 2
	need_program make
	need_program python3
	set_the_scene
	RAN=0
}

@test "each command in the README prints what it promises" {
	run_page "$SOURCES/README"
	within "$RAN" 10 1000
}

# bats test_tags=slow
@test "each command in the rest of the manual prints what it promises" {
	for page in "$SOURCES"/docs/*.md; do
		[[ $page == */lab.md ]] || run_page "$page"
	done
	within "$RAN" 10 1000
}
