#!/usr/bin/env bats
# Other releases of Debian, with their own compilers, headers and libraries. Each takes minutes.
# shellcheck disable=SC2154

load install

# prepare RELEASE SET...: with those sets of .ci/packages, and the source in /source.
prepare() {
	[[ " ${RELEASES-} " == *" $1 "* ]] || skip "downloads a system, and RELEASES does not name $1"
	bootstrap "$1"
	unpack
	mv source fresh
	./enter apt-get install -y -qq --no-install-recommends make
	./enter /source/.ci/packages install "${@:2}"
}

@test "Debian 13 builds it without a warning, with gcc and with clang, and it does its job there" {
	prepare trixie build bpf install
	./enter make -C /source -j"${JOBS:-2}" WERROR=1 CC=clang CFLAGS=-O0
	./enter make -C /source -j"${JOBS:-2}" WERROR=1 install
	does_its_job "$PWD/evtop"
}

# Each of its headers and libraries is older than Ubuntu 22.04's.
@test "Debian 11 builds it with NO_BPF=1, and it counts and samples there" {
	prepare bullseye build install
	./enter make -C /source -j"${JOBS:-2}" NO_BPF=1 CFLAGS='-O0 -Werror=implicit-function-declaration' install
	EVTOP=$PWD/evtop
	count -e "page-faults,$GETPPID" -- dash -c :
	within "$(event page-faults)" 10 1000
	equal "$(event "$GETPPID")" 1
	"$EVTOP" record -g -e "$GETPPID" -c 1 -- dash -c :
	contains "$("$EVTOP" report)" getppid
}
