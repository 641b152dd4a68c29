#!/usr/bin/env bats
# Vendor events, --topdown and doctor --counters, as far as they go without counting. A forced model
# makes libpfm behave alike on every x86 machine.
# shellcheck disable=SC2016,SC2154

load common

force_model() {
	[[ $HOSTTYPE == x86_64 ]] || skip "libpfm has x86's models only on x86"
	export LIBPFM_FORCE_PMU=$1
}

@test "list and explain give a vendor event's meaning and code" {
	force_model skl
	run -0 "$EVTOP" list frontend_retired
	grep -qE '^frontend_retired\.dsb_miss +pfm ' <<<"$output"
	run -0 "$EVTOP" explain FRONTEND_RETIRED:DSB_MISS:u
	contains "$output" 'vendor event'
	contains "$output" 'Intel Skylake'
	contains "$output" 'config=0x1c6'
	contains "$output" 'config1=0x11'
}

@test "libpfm is loaded only for a name that needs it" {
	local words
	for words in 'stat -e cs,cycles,r1a8,sched:sched_switch true' 'stat -e contxt-switches true' 'list software'; do
		# shellcheck disable=SC2086 # several words
		LD_DEBUG=files run "$EVTOP" $words
		[[ $output == *libc.so* && $output != *libpfm* ]] || fail "$words"
	done
	LD_DEBUG=files run "$EVTOP" stat -e no_such.event true
	contains "$output" libpfm.so.4
}

@test "a CPU that libpfm does not know is named as the reason" {
	force_model none
	run -125 "$EVTOP" stat -e uops_issued.any true
	contains "$output" 'libpfm does not know this CPU'
	contains "$output" '-e r01c2'
	run -125 "$EVTOP" list vendor
	contains "$output" 'libpfm does not know this CPU'
	run -125 "$EVTOP" stat -e context_switches true
	contains "$output" "Did you mean 'context-switches'?"
}

@test "a libpfm that cannot be loaded is named as the reason" {
	: >"$BATS_TEST_TMPDIR/libpfm.so.4"
	LD_LIBRARY_PATH=$BATS_TEST_TMPDIR run -125 "$EVTOP" stat -e uops_issued.any true
	contains "$output" 'vendor events need libpfm'
	contains "$output" '-e r01c2'
}

@test "--pfm-events takes libpfm's names for the kernel's events" {
	need_root
	count -e page-faults:u --pfm-events PERF_COUNT_SW_PAGE_FAULTS:u=1:k=0 -- "$WORK/act" touch=500
	equal "$(exported '[.events[].value] | unique | length')" 1
	within "$(event page-faults:u)" 500 1000
}

@test "without a PMU, --topdown and doctor --counters say so" {
	! grep -qsx 4 /sys/bus/event_source/devices/*/type || skip 'this machine has a PMU'
	! grep -qs . /sys/bus/event_source/devices/*/cpus || skip 'this machine has a PMU'
	run -125 "$EVTOP" stat --topdown true
	contains "$output" '--topdown needs hardware counters'
	run -0 "$EVTOP" doctor --counters
	contains "$output" "Linux $(uname -r)"
	contains "$output" 'Nothing was checked: '
}

@test "the known loop opens one window in each way that doctor counts it" {
	need_root
	count --gated -e task-clock -- "$EVTOP" known-loop --cpu="$(cut -d' ' -f39 /proc/self/stat)" --gate
	equal "$(exported '[.windows[].count]')" '[1]'
	count --in region -e task-clock -- "$EVTOP" known-loop --cpu="$(cut -d' ' -f39 /proc/self/stat)"
	equal "$(exported '[.windows[] | .name, .count]')" '["loop",1]'
}

# A folder for sysfs's PMUs in which the top-down events are tracepoints, whose counts are known.
describe_topdown() {
	mkdir -p pmus/cpu/events
	echo 2 >pmus/cpu/type
	unshare -m sh -c 'mkdir tracefs && mount -t tracefs none tracefs && for pair; do
		echo "config=$(cat "tracefs/events/syscalls/${pair#*=}/id")" >"pmus/cpu/events/${pair%=*}"; done' sh \
		{slots,topdown-retiring,topdown-fe-bound,topdown-be-bound}=sys_enter_getppid topdown-bad-spec=sys_enter_reboot
}

with_pmus() {
	unshare -m sh -c 'mount --bind pmus /sys/bus/event_source/devices && exec "$@"' sh "$@"
}

@test "--topdown puts its shares in every layout" {
	need_tracepoints
	cd "$BATS_TEST_TMPDIR"
	describe_topdown
	run -0 with_pmus "$EVTOP" stat --topdown --export-json out.json -- "$WORK/act" call=100
	grep -qE '^ +100 +topdown-retiring +# +33\.3 ?% +Retiring' <<<"$output"
	equal "$(exported '[.events[].topdown | values | .category, (.percent | floor)]')" \
		'["retiring",33,"bad_speculation",0,"frontend_bound",33,"backend_bound",33]'
	run -0 with_pmus "$EVTOP" stat --topdown -x, -- "$WORK/act" call=100
	contains "$output" ',33.3,Backend Bound'
	run -0 with_pmus "$EVTOP" stat --topdown -j -- "$WORK/act" call=100
	equal "$(jq -r 'select(.event == "topdown-fe-bound") | .["metric-unit"]' <<<"$output")" 'Frontend Bound'
}
