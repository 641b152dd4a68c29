# What the tests of building and installing share. They build from the tarball, never in the clone.
# shellcheck shell=bash disable=SC2034,SC2154

CLONE=$(realpath "$BATS_TEST_DIRNAME/../..")
BUILD=$BATS_RUN_TMPDIR EVTOP=$BATS_RUN_TMPDIR/evtop

load ../system/common
load ../screen/screen

unset BUILD MAKEFLAGS MAKELEVEL CC CFLAGS CPPFLAGS LDFLAGS NO_BPF DESTDIR prefix

# Unpacks the tarball as the folder `source`, and sets VERSION from its name.
unpack() {
	local tarball
	make -s -C "$CLONE" BUILD="$PWD" dist
	tarball=$(echo evtop-*.tar.gz)
	VERSION=${tarball#evtop-} VERSION=${VERSION%.tar.gz}
	tar xf "$tarball"
	mv "evtop-$VERSION" source
}

# Runs make there, and takes a warning from any tool as a failure.
build() {
	run make --no-print-directory -C source -j"${JOBS:-2}" WERROR=1 "$@"
	((status == 0)) || fail "$output"
	lacks "$output" 'warning:'
}

# bootstrap RELEASE: makes that release of Debian in the folder `fresh`, from the archive that this
# machine's apt uses. ./enter runs a command there.
bootstrap() {
	local archive
	need_root
	archive=$("$CLONE/tests/debian-archive") || skip "this machine's apt has no source for Debian"
	/usr/lib/apt/apt-helper download-file "${archive%/}/dists/$1/InRelease" InRelease &>/dev/null ||
		skip "$archive does not serve $1"
	# Every mount is in a namespace of its own, so none is left under the folder.
	unshare -m debootstrap --variant=minbase "$1" fresh "$archive"
	echo force-unsafe-io >fresh/etc/dpkg/dpkg.cfg.d/throwaway
	cat >enter <<-END
		#!/bin/bash
		exec unshare -m sh -ec 'cd "\$0"; mount -t proc proc proc; mount -t sysfs sysfs sys
			exec chroot . "\$@"' ${PWD@Q}/fresh "\$@"
	END
	# It writes the export in there. A test removes the link to that before each run.
	cat >evtop <<-END
		#!/bin/bash
		cd ${PWD@Q}
		[[ -L out.json ]] || { rm -f fresh/out.json && ln -s fresh/out.json out.json; }
		exec ./enter evtop "\$@"
	END
	chmod +x enter evtop
	./enter apt-get update -qq
}

# Counting, the live view and, for root, a window and causes. dash makes one call of getppid.
does_its_job() {
	EVTOP=$1
	equal "$("$EVTOP" --version)" "evtop $VERSION"
	count -e page-faults -- true
	within "$(event page-faults)" 10 1000
	view -I 100 -- sleep 60
	see '^ page-faults +[0-9]'
	quit 0
	((EUID == 0)) || return 0
	count --in syscall:getppid -e task-clock -- dash -c :
	equal "$(exported '.windows[] | [.name, .count]')" '["getppid",1]'
	count --why -e cs -- sleep 0.1
	contains "$(exported '[.causes.cs[].cause]')" sleep
}
