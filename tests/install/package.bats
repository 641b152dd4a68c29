#!/usr/bin/env bats
# The Debian package, once its source is gone. It is never installed on this machine.
# shellcheck disable=SC2016,SC2154

load install

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	unpack
	build deb
	mv source/build/evtop_"$VERSION"_*.deb evtop.deb
	rm -r source
	export VERSION PACKAGE=$PWD/evtop.deb
}

@test "the package depends on the libraries that are linked, and on those loaded later" {
	local libraries library package
	dpkg-deb -x "$PACKAGE" root
	# The name of either kind is a string in the program.
	libraries=$(strings -a root/usr/bin/evtop | grep -oP '\blib[\w+-]+\.so(\.\d+)+$' | sort -u)
	for library in libc.so libtracefs.so libbpf.so libdw.so libpfm.so libZydis.so; do
		contains "$libraries" "$library"
	done
	for library in $libraries; do
		package=$(dpkg-query -S "*/$(cc -print-multiarch)/$library" | head -n 1)
		contains ", $(dpkg-deb -f "$PACKAGE" Depends)" ", ${package%%:*} (>= "
	done
	equal "$(dpkg-deb -f "$PACKAGE" Version)" "$VERSION"
}

@test "the package's program is hardened, and runs" {
	dpkg-deb -x "$PACKAGE" root
	contains "$(readelf -d root/usr/bin/evtop)" BIND_NOW
	contains "$(nm -D root/usr/bin/evtop)" __stack_chk_fail
	contains "$(nm -D root/usr/bin/evtop)" printf_chk
	ls root/usr/{include/evtop.h,share/{evtop/evtop.{py,rs,go},man/man1/evtop.1.gz,zsh/vendor-completions/_evtop}}
	does_its_job "$PWD/root/usr/bin/evtop"
}

@test "the package works in a fresh Debian 12, with only what it depends on" {
	[[ ${FRESH-} ]] || skip 'downloads a system: make test-install FRESH=1'
	bootstrap bookworm
	cp "$PACKAGE" fresh/evtop.deb
	./enter apt-get install -y -qq --no-install-recommends /evtop.deb
	does_its_job "$PWD/evtop"
	./enter dpkg --purge evtop
	equal "$(find fresh/usr -name '*evtop*')" ''
	lacks "$(</proc/self/mountinfo)" "$PWD/fresh"
}
