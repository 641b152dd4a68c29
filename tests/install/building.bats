#!/usr/bin/env bats
# Compilers, flags, and the names of packages.
# shellcheck disable=SC2016,SC2154

load install

@test "make demo builds it and opens the live view" {
	unpack
	open_terminal 'make -C source CFLAGS=-O0 demo; echo $? >status; exec cat'
	PATIENCE=600 see 'q quit'
	press 3
	see 'request +[1-9][0-9,]* .*s .*[█▓▒#+.]'
	press q
	eventually test -s status
	equal "$(<status)" 0
}

@test "gcc builds it at -O3 with link-time optimisation" {
	unpack
	build CC=gcc CFLAGS='-O3 -flto=auto -ffat-lto-objects'
	does_its_job "$PWD/source/build/evtop"
}

@test "NO_BPF=1 needs no clang, says what it lacks, and can be switched in one folder" {
	unpack
	local flags=(CFLAGS=-O0 "CPPFLAGS=-DQUOTED='a,b'" 'LDFLAGS=-Wl,--build-id=0x0123abcd')
	EVTOP=$PWD/source/build/evtop
	lacks_bpf() {
		count -e page-faults -- true
		run -125 "$EVTOP" stat --in syscall:read -- true
		contains "$output" 'built without BPF'
	}
	build "${flags[@]}" NO_BPF=1 CLANG=absent V=1
	contains "$output" "-DQUOTED='a,b' -O0"
	contains "$(readelf -n "$EVTOP")" 0123abcd
	lacks_bpf
	build "${flags[@]}"
	does_its_job "$EVTOP"
	build "${flags[@]}" NO_BPF=1
	lacks_bpf
	build "${flags[@]}" NO_BPF=1
	lacks "$output" LINK
	build "${flags[@]}" NO_BPF=1 CFLAGS=-O1 build/src/cli/main.o
	contains "$output" main.c
}

@test "make names the missing packages as each distribution does, and so does the manual" {
	unpack
	local system package
	for system in 'ID=debian/apt-get install.* libdw-dev' 'ID=ubuntu/apt-get install.* libdw-dev' \
		'ID=fedora/dnf install.* elfutils-devel' 'ID_LIKE="arch"/pacman -S.* libelf'; do
		echo "${system%/*}" >release
		export OS_RELEASE=$PWD/release
		run -2 make -C source PKG_CONFIG=false
		grep -q "${system#*/}" <<<"$output"
		for package in $(source/.ci/packages list build bpf install); do
			grep -q "[\` ]${package}[\` ]" source/docs/install.md || fail "the manual lacks $package"
		done
	done
}

@test "the tarball makes the same tarball again" {
	unpack
	build dist
	cmp evtop-*.tar.gz source/build/evtop-*.tar.gz
}
