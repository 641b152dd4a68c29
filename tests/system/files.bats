#!/usr/bin/env bats
# Code is named from the very file that was mapped, or not at all.
# shellcheck disable=SC2016,SC2154

load inside

# build NAME [FLAG...]: a program of that name, whose function of that name takes 200 faults and
# then sleeps for as many milliseconds as its argument says.
build() {
	need_program cc
	cc -O0 -DNAME="$1" "${@:2}" -o "$1" -x c - <<-'END'
		#include <stdlib.h>
		#include <unistd.h>
		static volatile char pages[200][65536];
		void NAME(void) { for (int i = 0; i < 200; i++) pages[i][30000] = 1; }
		int main(int argc, char **argv) { NAME(); return argc > 1 && usleep(1000 * atoi(argv[1])); }
	END
}

record_faults() {
	need_perf
	rm -f evtop.data
	run -0 --separate-stderr "$EVTOP" record --export-json out.json -e page-faults:u -c 1 "$@"
}

# For each process that ran ./program, in turn: the function that took most of its faults.
names() {
	"$EVTOP" report --format jsonl | gojq -rn '[inputs | select(.type == "sample" and (.object | test("/program")))] |
		group_by(.pid) | sort_by(.[0].time_ns) | map(group_by(.symbol) | max_by(length)[0].symbol) | join(" ")'
}

# Both are alike in size and, from GNU ld, in build id. evtop has 150 ms to come to each.
rebuilt_by() {
	rm -f program
	record_faults "${@:2}" -- sh -c "cp first program; ./program 150; $1; ./program 150; rm program"
	equal "$(names)" 'first other'
}

# bats test_tags=alone
@test "each run of a program that is replaced in between has its own names" {
	local flags
	for flags in -Wl,--build-id -Wl,--build-id=none; do
		build first "$flags"
		build other "$flags"
		touch -d '1 hour ago' other
		rebuilt_by 'cp other program'
		rebuilt_by 'cp -p other program'
		rebuilt_by 'rm program; cp other program'
	done
}

# bats test_tags=alone
@test "so have its causes" {
	need_bpf
	build first
	build other
	rebuilt_by 'cp other program' --why -e page-faults
	equal "$(exported '[.causes["page-faults"][] | select(.count == 200).stack[0] | tostring | scan("first|other")] | sort')" \
		'["first","other"]'
}

# evtop is stopped while the script runs, so it comes to each file too late.
behind_its_back() {
	record_faults -- sh -c "kill -STOP \$PPID; $1; kill -CONT \$PPID"
}

@test "a file that was replaced before evtop came to it gives no names, rather than wrong ones" {
	build first
	build other
	local way
	for way in 'cp other program' 'cp -p other program' 'rm program; cp other program'; do
		behind_its_back "cp first program; ./program 30; $way; ./program"
		equal "$(names)" '[unknown] other'
	done
}

@test "a program that is deleted or renamed while it runs keeps its names" {
	build first
	local way
	for way in 'rm program' 'mv program moved' 'chmod 700 program'; do
		cp first program
		record_faults -- sh -c "kill -STOP \$PPID; ./program 600 & until grep -qs program /proc/\$!/maps; do :; done
			sleep 0.02; $way; kill -CONT \$PPID; wait"
		equal "$(names)" first
	done
}

@test "a short command in a chroot is named" {
	need_root
	build first -static || skip 'needs a static libc'
	mkdir root
	cp first root/program
	record_faults -- chroot root /program 100
	equal "$(names)" first
	[[ $(stat -fc %T .) =~ ext2|xfs ]] || skip 'this file system cannot open a file by its inode'
	behind_its_back 'chroot root /program'
	equal "$(names)" first
}
