#!/usr/bin/env bats
# docs/lab.md, run from its own text. tests/screen/explain.bats has its steps in the live view.
# shellcheck disable=SC2016,SC2154

load inside
load manual

LAB=$SOURCES/docs/lab.md
MIB_PAGES=$((1048576 / $(getconf PAGESIZE)))

# steps TRACK: the numbers of that track's steps, such as 4 and 5A.
steps() {
	sed -nE "s/^### ([0-9]+$1?)\. .*/\1/p" "$LAB"
}

# section TITLE: the text under the heading that starts so.
section() {
	sed -nE "/^### $1(\. |\$)/,/^##/p" "$LAB"
}

# in_window NAME ROW COLUMN: a count in a window's table, where the total is column 1.
in_window() {
	sed -n "/^# Window '$1'/,/^#\$/p" <<<"$output" | awk -v row="$2" -v column="$3" '$2 == row { print $(2 + column); exit }'
}

# longest NAME: the wall time of its longest instance, in whole milliseconds.
longest() {
	sed -n "/^# Window '$1'/,/^#\$/p" <<<"$output" |
		awk '$2 == "wall" { print int($(NF - 1) * ($NF == "s" ? 1000 : $NF == "ms")); exit }'
}

# share NAME PART: the whole percentage of that thread name's time.
share() {
	sed -n "/^#   $1[: ].* running /{N; s/\n#  //; p}" <<<"$output" | grep -oE "$2 [<>]?[0-9]+" | grep -om1 '[0-9]*$'
}

# about VALUE EXPECTED: as near as the start of a program allows.
about() {
	within "$(($1 + 20))" "$2" $(($2 + 40))
}

# The janitor's 200 ms begin before the request does, by as long as the server waits for a CPU.
is_stalled() {
	within "$(longest "$1")" 100 100000
}

# check_step STEP COMMAND: it printed what the step and its answer say. The first match decides.
check_step() {
	case "$1 $2" in
	*' cat >'* | *' cc '* | *' sed '* | *'--program >'*) equal "$output" '' ;;
	'1 evtop doctor'*) prints 'perf_event_paranoid' '^ok +own processes' ;;
	'2 '*true*)
		within "$(total page-faults)" 24 200
		[[ $WHO != user ]] || prints ' page-faults:u' 'user-only'
		;;
	'2 '*sleep*)
		within "$(total task-clock)" 0 100
		prints '^ +(0\.[2-9]|[1-9])[0-9.]* seconds time elapsed'
		;;
	'3 '*'pages 0'* | '3 '*bs=1k*) FEWER=$(total page-faults) ;;
	'3 '*'pages 256'*) about $(($(total page-faults) - FEWER)) 256 ;;
	'3 '*bs=1M*) about $(($(total page-faults) - FEWER)) "$([[ $WHO == user ]] && echo 0 || echo "$MIB_PAGES")" ;;
	'4 '*cycles*)
		prints '(<not supported>|[0-9]) +([a-z_]+/)?cycles'
		counted context-switches
		if [[ $WHO == root ]]; then
			equal "$(total sched:sched_switch)" "$(total context-switches)"
		else
			prints '> +sched:sched_switch' '^#   denied: '
		fi
		;;
	'4 evtop list'*) equal "$(grep -cE '^[a-z-]+ +sw ' <<<"$output")" 12 ;;
	'5A evtop explain'*) prints '^ +prev_state ' '\bS = 1\b' prev_comm ;;
	'5A '*prev_comm*) equal "$(total sched:sched_switch)" 3 ;;
	'5A '*refused*) prints 'a software event has no fields' ;;
	'5A '*) equal "$(total sched:sched_switch)" 1 ;;
	'5B evtop explain'*) prints ': held' 'Sleeps 20 times' '^ +context-switches:u +0 +0$' ;;
	'5B '*)
		within "$(total context-switches)" 3 1000
		prints '[0-9] voluntary, [0-9]+ preempted; counted from the kernel.s switch records'
		;;
	6?' evtop explain context-switches'*)
		prints 'trace_sched_switch .* sched:sched_switch$' 'perf_event_task_sched_out .* context-switches$'
		[[ $1 == 6B ]] || prints '^Its hooks on this kernel' 'belong to no tracepoint' '^Its callers just now'
		[[ $1 == 6A ]] || prints 'as written for Linux'
		;;
	'6A evtop list'*) prints '^sched:sched_switch ' ;;
	'6A '*fork*) prints '\bkernel_clone\b' ;;
	'6B '*page-faults*) contains "$(grep -A1 'perf_sw_event .* page-faults$' <<<"$output")" 'minor-faults or major-faults' ;;
	'7A evtop explain'*) prints 'in the task that does the moving' 'later, in the moved task' ;;
	'7A '*' -a '*) within "$(total sched:sched_migrate_task)" 2 1000 ;;
	'7A '*)
		within "$(total cpu-migrations)" 2 10
		# Beside other tests the command moves their tasks too, any number of times.
		run -0 bash -c "${2/sched_migrate_task/& --filter \'comm == \"taskset\"\'}"
		within "$(total sched:sched_migrate_task)" 0 $(($(total cpu-migrations) - 1))
		;;
	'7B '*populate*) prints '^ +page-faults +0 +0$' '^ +getrusage: faults +1,000 +1,000$' ;;
	'7B '*sigsegv*) prints '^ +page-faults +1,000 +1,000$' '^ +getrusage: faults +0 +0$' ;;
	'8 '*read-then-write*) prints '^ +page-faults\? ' '^ +page-faults +1,000 +2,000 off$' ;;
	'8 '*fault-around*) ((MIB_PAGES != 256)) || prints '^ +page-faults +1,000 +6[2-4] off$' ;;
	'8 '*--list*) prints '^copy-on-write +Fills' ;;
	'10 '*)
		local small large
		small=$(in_window small PAGE-FAULTS 1) large=$(in_window large PAGE-FAULTS 1)
		about $((large - small)) 200
		about "$(total page-faults)" $((small + large))
		[[ $2 != *both* ]] || equal "$(in_window both PAGE-FAULTS 1)" "$(total page-faults)"
		;;
	'11 '*first-touch*) equal "$(total page-faults)" 1000 ;;
	'11 '*quarter*) equal "$(total page-faults)" 250 ;;
	'12 '*)
		prints "^# Window 'request' .*: 100 instances" ' p50 +p99 +max$' 'whole run' '^# An empty .*window costs'
		is_stalled request
		MARKED=$(awk '$2 == "CONTEXT-SWITCHES" && NF == 5 { print $4; exit }' <<<"$output")
		;;
	'13A '*func:*)
		prints "^# Window 'ask_database' \(func\): 100 instances"
		equal "$(in_window ask_database CONTEXT-SWITCHES 3)" 1
		;;
	'13A '*syscall:read*) about "$(total page-faults)" "$MIB_PAGES" ;;
	'13B '*) within "$(total context-switches)" 95 $((MARKED - 1)) ;;
	'14 '*cat*)
		prints '^#   sleep: .* blocked ' '^#   cat: .* blocked ' '^#   sh( x[0-9])?: .* blocked '
		within "$(share sleep running)" 0 20
		[[ $WHO != root ]] || prints '%  sleep ' '%  pipe ' '%  child '
		;;
	'14 '*yes*)
		within "$(share yes running)" 0 65
		within "$(share yes runnable)" 25 100
		;;
	'15 '*)
		is_stalled request
		prints '^#   Slowest: .* this one +typical$' '^#   Next slowest'
		if [[ $WHO == root ]]; then
			prints '^#     futex +look_up +server\.c:[0-9]+ ' 'woken by server in tidy_up' ' sleep +ask_database '
		else
			prints '^#     blocked +[0-9.]+ m?s '
		fi
		;;
	'16A '*)
		prints "^# Window 'request' .*: 100 instances"
		equal "$(grep -cE '(1[5-9]|[2-9][0-9])[0-9]\.[0-9]+ ms .* futex ' <<<"$output")" 0
		;;
	'16B '*)
		prints "^# Window '"{request,look_up,ask_database}"' .*: 100 instances"
		is_stalled look_up
		;;
	'17A '*'--by id'*) prints '^# +5[0-9]{2} .*%  '{read,write}'$' "^# +$(total raw_syscalls:sys_enter) +100\.0%  total$" ;;
	'17B '*refused*) prints ' --by needs BPF' ;;
	17?' '*)
		prints '^# +25[4-6] .* main +pages\.c:10\b'
		[[ $1 == 17A ]] || prints '%  file-backed: '
		;;
	'18A '*refused*) prints 'page-faults' "'error'" ;;
	'18A '*) prints '  ENOENT +missing$' '^# +2 .*  ok +.*/libc\.so\.6$' ;;
	'18B '*)
		within "$(awk '/page-faults/ { print $2; exit }' <<<"$output")" 1 399
		within "$(awk '/page-faults/ && $1 > 0.25 { sum += $2 } END { print sum }' <<<"$output")" 400 1000
		;;
	'19A '*hello*) prints '^# +1000 .* 5\.86 KiB +4\.\.8  #+$' '^# +1001 +100\.0% ' ;;
	'19A '*) within "$(total syscalls:sys_enter_write)" 1 1000 && prints ' [0-9]+K\.\.[0-9]+K  #+$' ;;
	'19B '*)
		prints "^# Window 'size-100': 4 instances" "^# Window 'size-300': 2 instances"
		about $(($(in_window size-300 PAGE-FAULTS 3) - $(in_window size-100 PAGE-FAULTS 3))) 200
		within "$(in_window size-100 PAGE-FAULTS 3)" 124 300
		;;
	*) fail 'check_step does not say what this command must print' ;;
	esac
}

# run_steps STEP...: the commands of each step and then of its answer, by a student who always guesses 1,000.
run_steps() {
	local step commands command status
	mkdir bin
	ln -s "$EVTOP" bin/evtop
	export PATH=$PWD/bin:$PATH CPATH=$SOURCES/src/include LC_ALL=C.UTF-8
	for step; do
		mapfile -d '' commands < <({ section "$step" && section "Answer $step"; } | commands_in)
		for command in "${commands[@]}"; do
			[[ $command != 'cd '* && $command != 'evtop -e '* ]] || continue
			[[ $command == *'# refused'* ]] && status=125 || status=0
			echo "step $step: $command"
			run "-$status" bash -c "$command" <<<1,000
			check_step "$step" "$command"
		done
	done
}

need_lab() {
	not_under_tsan 'takes faults of its own'
	need_program cc
	need_cpus 1
}

@test "each track takes 90 minutes, as the table of parts says, and each exercise has its answer" {
	local track step heading
	for track in A B; do
		equal "$(steps $track | tr -d AB)" "$(seq "$(steps $track | wc -l)")"
		equal "$(awk -v other="^### [0-9]+[^0-9.$track]" '
			/^## / { part = substr($0, 4) }
			/^### [0-9]/ && $0 !~ other { if (!minutes[part]) order[n++] = part; minutes[part] += $(NF - 1); all += $(NF - 1) }
			END { for (i = 0; i < n; i++) print order[i], minutes[order[i]]; print all }' "$LAB")" \
			"$(sed -nE 's/^\| (.*) \| [0-9 to]+ \| ([0-9]+) \|$/\1 \2/p' "$LAB" && echo 90)"
	done
	while read -r _ step heading; do
		[[ $step == *A. ]] && contains "$heading" '(needs root, ' || contains "$heading" '(no root needed, '
	done < <(grep '^### [0-9]' "$LAB")
	equal "$(sed -n 's/^### Answer //p' "$LAB")" "$(sed -nE 's/^\*\*Exercise (\w+)\..*/\1/p' "$LAB")"
}

# bats test_tags=slow
@test "the track for root does what its steps and answers say" {
	need_lab
	need_engine
	need_cpus 2
	keep_open sched:sched_switch,sched:sched_migrate_task,syscalls:sys_enter_write
	WHO=root
	# shellcheck disable=SC2046 # a list
	run_steps $(steps A)
}

# bats test_tags=slow
@test "the track without root does what its steps and answers say" {
	need_lab
	at_level_2
	WHO=user
	# shellcheck disable=SC2046
	run_steps $(steps B)
}

# bats test_tags=slow
@test "the steps that are promised without perf work without it" {
	need_lab
	without_perf
	WHO=shut-out
	# shellcheck disable=SC2046
	run_steps $(tr '\n' ' ' <"$LAB" | sed -E 's/.*You can then still do steps ([^.]*)\..*/\1/; s/,| and//g')
}

@test "the reference of software events is what the tables say" {
	"$BUILD/reference" | diff "$SOURCES/docs/software-events.md" - || fail 'it is stale: run make reference'
}
