#!/bin/bash
# Usage: initrd.sh ROOT PROGRAM...
# Prints a cpio archive of ROOT's programs, and of the libraries that they and each PROGRAM need.
set -euo pipefail
root=$(realpath "$1")
shift
mapfile -t wanting < <(realpath "$@" && find "$root"/usr/{bin,sbin} -type f)
cd "$root"

needed_by() {
	# Some of the programs are scripts.
	{ readelf -d "$@" 2>/dev/null || true; } | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | sort -u
}

list_libraries() {
	local -A seen
	local name path
	# These are loaded at run time: the first by the C library, the others by evtop.
	local names=(libgcc_s.so.1 libbpf.so.1 libdw.so.1 libpfm.so.4 libZydis.so.4.0)
	while ((${#wanting[@]})); do
		mapfile -t -O "${#names[@]}" names < <(needed_by "${wanting[@]}")
		wanting=()
		for name in "${names[@]}"; do
			[[ ! -v seen[$name] ]] || continue
			seen[$name]=1
			path=$(find usr/lib/*-linux-gnu -name "$name" -print -quit)
			[[ $path ]] || { echo "no package in fetch.sh provides $name" >&2 && return 1; }
			wanting+=("$path")
			echo "$path"
			realpath --relative-to=. "$path"
		done
	done
}

{
	# perf brings Python along, which is of no use without its library.
	find bin sbin lib lib64 usr/{bin,sbin,lib64} usr/lib/{bats-core,locale,terminfo} usr/libexec/bats-core \
		! -name 'python3*'
	find usr/lib -maxdepth 1 -name 'ld-*'
	list_libraries
} | awk '{ do print; while (sub("/[^/]*$", "")) }' | LC_ALL=C sort -u | cpio --quiet -o -H newc -R 0:0
