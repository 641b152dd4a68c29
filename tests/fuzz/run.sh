#!/bin/bash
# Usage: run.sh BUILD SECONDS [TARGET...]
# Runs each libFuzzer target for that long, or with 0 only on the inputs that are kept. An input
# that breaks a target is left in BUILD/fuzz: mend the fault, and keep it in tests/fuzz/inputs.
set -eu
here=$(dirname "$(realpath "$0")")
build=$(realpath "$1") seconds=$2
shift 2
(($#)) || set -- events windows keys budgets protocol export recording symbols
cd "$build/fuzz"

# Each line of TARGET.txt is an input, with printf's escapes.
seed_text() {
	local line count=0
	while IFS= read -r line; do
		count=$((count + 1))
		printf %b "$line" >"corpus/$1/seed-$count"
	done <"$here/inputs/$1.txt"
}

# Go keeps its module in the second section since 1.26.
seed_programs() {
	local section
	for section in .noptrdata .go.module; do
		cc -shared -nostdlib -s -Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=16,-z,common-page-size=16 \
			-DMODULE=$section -o "corpus/symbols/seed$section" "$here/inputs/symbols.S"
	done
}

# Short runs that between them have every kind of record. Some need root.
seed_recordings() {
	local run count=0 work=$build/workloads
	cp "$here"/inputs/*.data "$here"/../fixtures/{,*/}*.data corpus/recording 2>/dev/null || true
	((seconds)) || return 0
	while read -ra run; do
		count=$((count + 1))
		"$build/evtop" record -o /dev/fd/3 "${run[@]}" 3>"corpus/recording/seed-$count" >/dev/null 2>&1 </dev/null || true
	done <<-END
		--gated -g -I 5 -e task-clock,page-faults -- $work/act enable spin=3 disable windows=2
		--in region --in syscall:getppid --per-process -e cs -- $work/inside begin=compute call=2 doze=1 end=
		--why --no-samples -x, -e cs,page-faults -- $work/act nap=2
		--why -g -I 5 --slowest 3 --per-process --in region --in syscall:clock_nanosleep -e task-clock -- $work/inside repeat=5 begin=compute spin=1 doze=2 end=
		--why --gated -e cpu-clock -- $work/act enable nap=1 disable enable spin=2 nap=2 disable enable nap=1
		-I 5 -e syscalls:sys_enter_read --by count:log2,comm --sum count -e page-faults --by site -- $work/inside fill=2 doze=6
		-x, --in region --in syscall:* --by window,error -- $work/inside begin=compute call=2 end=
	END
}

# A machine with few events, since the nearest name is sought among them all for each bad input.
while read -r path text; do
	path=${path/PMU/sys/bus/event_source/devices}
	mkdir -p "machine/${path%/*}"
	echo "$text" >"machine/$path"
done <<-END
	PMU/software/type 1
	PMU/cpu_core/type 4
	PMU/cpu_core/cpus 0-3
	PMU/cpu_core/format/event config:0-7,32-35
	PMU/cpu_core/format/umask config:8-15
	PMU/cpu_core/events/loads event=0xcd,umask=?
	PMU/cpu_atom/type 10
	PMU/cpu_atom/cpus 4-7
	PMU/msr/type 11
	PMU/msr/events/tsc config=0
	proc/mounts none /tracing tracefs rw 0 0
	tracing/events/sched/enable 0
	tracing/events/sched/sched_switch/id 300
END

for target; do
	mkdir -p "corpus/$target"
	if [[ $target == recording ]]; then seed_recordings; else seed_text "$target"; fi
	[[ $target != symbols ]] || seed_programs
	limit=-runs=0
	((seconds == 0)) || limit=-max_total_time=$seconds
	"./$target" "$limit" -timeout=20 -artifact_prefix="$target-" "corpus/$target" >"$target.log" 2>&1 ||
		{ tail -n 60 "$target.log" && exit 1; }
	echo "ok $target: $(grep -E 'DONE' "$target.log")"
done
