#!/usr/bin/env bats
# Where names come from, alike in samples, causes and func:.
# shellcheck disable=SC2016,SC2154

load names

FAULTS=(--why -e page-faults -c 1)

@test "Rust's methods are named as they were written, in both of its schemes" {
	need_bpf
	need_program rustc
	local scheme push
	for scheme in '' v0; do
		rustc ${scheme:+-C "symbol-mangling-version=$scheme"} "$SOURCES/tests/workloads/methods.rs"
		record_samples "${FAULTS[@]}" -- ./methods
		push=$(exported '.causes["page-faults"][].site | select(. != null and endswith("::push"))' | sort -u)
		[[ $push == '<methods::Stack<u8>>::push' || $scheme$push == 'methods::Stack<T>::push' ]] || fail "$push"
		within "$(samples_in "$push")" 100 105
		within "$(faults_at '<methods::Stack<u8> as methods::Fill>::fill')" 100 105
	done
}

@test "a stripped Go program is named from its own table" {
	stripped_go_is_named -ldflags='-s -w'
}

@test "that table gives its lines and its inlined functions too" {
	stripped_go_has_lines -ldflags='-s -w'
}

@test "MiniDebugInfo names samples and serves func:" {
	need_bpf
	need_program objcopy
	need_program xz
	objcopy --only-keep-debug "$WORK/hot" symbols
	objcopy --strip-debug symbols
	xz -0 symbols
	objcopy --strip-all --add-section .gnu_debugdata=symbols.xz "$WORK/hot" bare
	record_samples "${FAULTS[@]}" --in func:touch -- ./bare touch=100
	equal "$(row touch .count)" 1
	within "$(samples_in touch)" 100 105
}

@test "samples in a PLT stub are NAME@plt, and func: does not take the stub for the function" {
	need_bpf
	record_samples -e faults:u -c 1 -- "$NAMED" stubs 50
	equal "$(samples_in pthread_testcancel@plt)" 50
	count -e cs --in func:pthread_testcancel -- "$NAMED" stubs 10
	equal "$(row pthread_testcancel .count)" 10
	refused 'no function' --in "func:$NAMED:pthread_testcancel" -- "$NAMED" stubs 1
}

has_described() {
	"$EVTOP" report --export-json so_far.json &>/dev/null || true
	grep -qs "\"command_line\".*$1" so_far.json
}

@test "a process whose first thread has exited can be attached to, and has its names" {
	need_bpf
	start_named "$NAMED" orphan
	FRONT=record start_stat "${FAULTS[@]}" --per-process --in func:outlive -p "$HELD"
	# Another thread of evtop's reads the command line, which goes when the process does.
	eventually has_described orphan
	release
	wait "$HELD" "$STAT"
	equal "$(row outlive .count) $(exported '.processes[].command_line')" "1 $NAMED orphan"
	within "$(samples_in outlive)" 100 105
	within "$(faults_at outlive)" 100 105
}

@test "a chroot and a container have their own debug files" {
	need_bpf
	need_program objcopy
	local id
	id=$(readelf -n "$NAMED" | sed -n 's,.*Build ID: \(..\),\1/,p')
	mkdir -p "root/usr/lib/debug/.build-id/${id%/*}" mounted
	objcopy --only-keep-debug "$NAMED" named.debug
	objcopy --strip-all --add-gnu-debuglink=named.debug "$NAMED" root/named
	mv named.debug "root/usr/lib/debug/.build-id/$id.debug"
	cp "$WORK/libc.so.6" root
	LD_LIBRARY_PATH='' ldd root/named | grep -o '/[^ ]*' | xargs cp -L --parents -t root
	cp "$(cc -print-file-name=libgcc_s.so.1)" root
	touch root/go
	record_samples "${FAULTS[@]}" -- env LD_LIBRARY_PATH=/ chroot root /named orphan
	within "$(samples_in outlive)" 100 105
	within "$(faults_at outlive)" 100 105

	start_named unshare -m sh -c 'mount -t tmpfs none mounted && cp root/named mounted &&
		cp "$0" mounted/named.debug && exec mounted/named orphan' "root/usr/lib/debug/.build-id/$id.debug"
	rm evtop.data
	FRONT=record start_stat "${FAULTS[@]}" --in func:outlive -p "$HELD"
	release
	wait "$HELD" "$STAT"
	equal "$(row outlive .count)" 1
}

@test "a process that was started through a link has the link's name" {
	need_bpf
	ln -s "$WORK/hot" alias
	record_samples -e page-faults -c 1 --per-process -- ./alias touch=10
	equal "$(exported '.processes[] | [.comm, .command_line]')" '["alias","./alias touch=10"]'
	contains "$("$EVTOP" report --format folded)" 'alias;touch '
}
