# How often evtop compare raises a false alarm, and how often it finds a change that is there.
# TRIALS scales the number of comparisons.
# shellcheck shell=bash

# verdict_rate TITLE GOAL TRIALS FILTER ARGUMENT...: in how many comparisons a row passes the filter.
verdict_rate() {
	local trial hits=0
	wanted "$1" || return 0
	seq 1000000 | head -c 1000000 >less.txt
	seq 1000000 | head -c 1100000 >more.txt
	for ((trial = 0; trial < $3; trial++)); do
		evtop compare -q --export-json changes.json "${@:5}"
		! gojq -e "any(.changes[]; $4)" changes.json >/dev/null || hits=$((hits + 1))
	done
	printf '%-46s %3d of %-3d %22s %s\n' "$1" "$hits" "$3" "$2" \
		"$(gojq -r '"(\(.changes | length) rows, \(.runs) runs)"' changes.json)"
}

TRIALS=${TRIALS:-60}
ALARM='.verdict == "up" or .verdict == "down"'

verdict_rate 'compare: false alarms, ls' 5% $((TRIALS * 3)) "$ALARM" 'ls -l /usr/share' 'ls -l /usr/share'
verdict_rate 'compare: false alarms, ls by syscall' 5% "$TRIALS" "$ALARM" -r 10 --in 'syscall:*' \
	'ls -l /usr/share' 'ls -l /usr/share'
verdict_rate 'compare: finds 1 more syscall in 1,000' 100% $((TRIALS / 3)) \
	'.window == "parse" and .event == "raw_syscalls:sys_enter" and .verdict == "up"' \
	-r 10 --in region -e task-clock,cs,faults,raw_syscalls:sys_enter \
	'inside begin=parse call=1000 end=' 'inside begin=parse call=1001 end='
verdict_rate 'compare: finds 2% more faults' 100% $((TRIALS / 3)) \
	'.event == "page-faults" and .verdict == "up"' -r 10 'act touch=2000' 'act touch=2041'
verdict_rate 'compare: finds 10% more CPU time, gzip' 90% $((TRIALS / 3)) \
	'.event == "task-clock" and .verdict == "up"' 'gzip -c less.txt' 'gzip -c more.txt'
