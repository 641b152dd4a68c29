# What the tests share that change the machine, and so may run only in a guest.
# shellcheck shell=bash

load "${BASH_SOURCE[0]%/*}/../system/common"

need_emulated_pmu() {
	[[ $HOSTTYPE == aarch64 ]] || skip 'needs the emulated PMU'
}

setup() {
	[[ -v EVTOP_GUEST ]] || skip 'runs only under make test-guests'
	cd "$BATS_TEST_TMPDIR" || return
}
