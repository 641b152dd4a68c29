#!/usr/bin/env bats
# PMUs that a socket shares, and levels. In a mount namespace, sysfs gives such names to the kernel's
# software events, whose counts are known.

load common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	need_root
	(($(nproc) > 1)) || skip 'needs two CPUs'
	mkdir -p pmus/{power,sensor}/events
	echo 1 | tee pmus/{power,sensor}/type pmus/sensor/events/faults.snapshot >/dev/null
	echo 0 >pmus/power/cpumask
	echo config=0 >pmus/power/events/energy-pkg
	echo 1e-6 >pmus/power/events/energy-pkg.scale
	echo Joules >pmus/power/events/energy-pkg.unit
	echo config=2 | tee pmus/sensor/events/{faults,halves} >/dev/null
	echo 0.5 >pmus/sensor/events/halves.scale
}

# Runs evtop stat -x, with those PMUs. The rows are in rows.csv, and the export is in run.json.
stat_there() {
	# shellcheck disable=SC2016
	LC_ALL=C unshare -m sh -c 'mount --bind pmus /sys/bus/event_source/devices && exec "$@"' sh \
		"$EVTOP" stat -x, -o rows.csv --export-json run.json "$@"
}

# The percentage of the run that the event's clocks add up to.
coverage() {
	jq ".events[$1].value * 100 / .elapsed_ns | round" run.json
}

@test "a socket's PMU counts from any of its CPUs, once" {
	stat_there -C 1 -e power/energy-pkg/ -- "$WORK/act" sleep=200
	within "$(coverage 0)" 50 150
	contains "$(jq -r '.events[0].note' run.json)" 'share its PMU'
}

@test "a command with only a socket's events means the whole machine" {
	stat_there -e power/energy-pkg/,duration_time -- "$WORK/act" sleep=200
	within "$(coverage 0)" 50 150
}

@test "a group with a socket's event still counts the others on every CPU" {
	stat_there -C 0,1 -e '{power/energy-pkg/,cpu-clock}' -- "$WORK/act" sleep=200
	within "$(coverage 1)" 150 250
	contains "$(jq -r '.events[1].note' run.json)" 'was split'
}

@test "a rate is of the scaled count, and a level has none" {
	stat_there -e task-clock,page-faults,sensor/halves/,sensor/faults/ -- "$WORK/act" touch=500
	near "$(awk -F, 'function rate() { return $6 * ($7 ~ /^K/ ? 1e3 : $7 ~ /^M/ ? 1e6 : 1) }
		/page-faults/ { whole = rate() } /halves/ { printf "%d", 1000 * rate() / whole }' rows.csv)" 500 1
	equal "$(grep sensor/faults/ rows.csv | cut -d, -f6,7)" ,
}

@test "each interval shows a level, and not its rise" {
	stat_there -I 50 -e sensor/faults/ -- "$WORK/act" touch=500 sleep=200
	equal "$(tail -n 1 rows.csv | cut -d, -f2)" "$(jq '.events[0].value' run.json)"
	within "$(jq '.events[0].value' run.json)" 500 5000
}
