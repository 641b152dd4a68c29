#!/usr/bin/env bats
# The errors of syscalls, and --by on them.
# shellcheck disable=SC2016,SC2154

load inside

CALLS=$WORK/calls

# rows_of SYSCALL: a line for each row of its split, with the keys and then the count.
rows_of() {
	exported --arg of "syscall:$1" '.splits[] | select(.of == $of).rows[] | "\(.key | join(" ")) \(.count)"' |
		LC_ALL=C sort
}

# rows_are SYSCALL ROW...: in any order.
rows_are() {
	equal "$(rows_of "$1")" "$(printf '%s\n' "${@:2}" | LC_ALL=C sort)"
}

# Every syscall's rows have all of its calls, and unless some found no room, all of its wall time.
splits_add_up() {
	equal "$(exported '[.splits[] | [.of, ([.rows[].count] | add) + .other, .unseen, ([.rows[].wall_ns] | add)]] | sort')" \
		"$(exported '[.windows[] | select(.kind == "syscall" and .count > 0) |
			["syscall:" + .name, .count, 0, .wall_ns.total]] | sort')"
}

@test "errors are counted without --by, in the text, the export and a recording" {
	need_bpf
	run -0 "$EVTOP" record -o run.evtop --export-json out.json --in syscall:mkdirat,mmap --in region -e cs -- \
		"$CALLS" errors nest
	equal "$(exported '[.windows[] | [.name, .errors]] | sort')" \
		'[["inner",null],["mkdirat",20],["mmap",0],["outer",null]]'
	run -0 "$EVTOP" report -i run.evtop --format jsonl
	equal "$(gojq -c 'select(.type == "row" and .name == "mkdirat") | [.count, .errors]' <<<"$output")" '[21,20]'
	count -I 10000 --summary --in syscall:mkdirat -e cs -- "$CALLS" errors
	contains "$stderr" "Window 'mkdirat' (syscall): 11 instances, 11 errors"
	count --in 'syscall:*' -e cs -- "$CALLS" errors
	grep -Eq '^# +calls +errors ' <<<"$stderr"
	grep -Eq '^# +mkdirat +11 +11 ' <<<"$stderr"
}

@test "each interval has its own errors" {
	need_bpf
	count -I 20 --in syscall:mkdirat -e cs -- sh -c '"$0" errors; sleep 0.1; "$0" errors; sleep 0.1' "$CALLS"
	equal "$(awk '/ calls mkdirat / { calls += $3; errors += $NF } END { print calls, errors }' <<<"$stderr")" '22 21'
}

@test "an interrupted call is an error, and what rt_sigreturn restores is none" {
	need_bpf
	count --in syscall:rt_sigsuspend,rt_sigreturn --by error -e cs -- "$CALLS" interrupt
	equal "$(row rt_sigsuspend .errors) $(row rt_sigreturn .errors)" '3 0'
	rows_are rt_sigsuspend 'ERESTARTNOHAND 3'
	rows_are rt_sigreturn 'ok 3'
}

@test "calls split by error and path" {
	need_bpf
	count --in syscall:mkdirat --by error,path -e cs -- "$CALLS" errors
	rows_are mkdirat 'ok made 1' 'EEXIST made 3' 'ENOENT missing/child 5' 'ENOTDIR /dev/null/child 2'
	splits_add_up
}

@test "a path that is null, unreadable, empty, cut, hostile or not yet in memory has a row of its own" {
	need_bpf
	local long
	printf -v long 'x%.0s' {1..255}
	count --in syscall:mkdirat,brk --by path -e cs -- "$CALLS" odd-paths
	rows_are mkdirat '(null) 1' '(unreadable) 2' '(empty) 3' './(null) 4' 'a\x1b[2J\x0a"\xff 5' \
		'untouched 1' "$long 6" "$long... 7"
	rows_are brk "(none) $(row brk .count)"
	lacks "$stderr" $'\e'
}

@test "execve has its path, though that was not in memory and the program is gone" {
	need_bpf
	count --in syscall:execve --by error,path -e cs -- "$CALLS" exec
	rows_are execve 'ENOENT missing 1' "ok $CALLS 1"
}

@test "a descriptor reads as the file, pipe or socket behind it" {
	need_bpf
	count --in syscall:fdatasync,close --by fd -e cs -- "$CALLS" files long sockets
	local expected
	mapfile -t expected <<<"$output"
	within "${#expected[@]}" 19 25
	rows_are fdatasync "${expected[@]/%/ 1}"
	contains "$(rows_of close)" "$(pwd -P)/gone (deleted) 1"
	splits_add_up
}

@test "a relative path is shown as it was given, and fd has its directory" {
	need_bpf
	count --in syscall:statx --by fd,path,error -e cs -- "$CALLS" dirfd
	rows_are statx '/dev null ok 1' '/dev (empty) ok 1' 'AT_FDCWD missing ENOENT 1'
}

@test "every syscall adds up, one with no name too" {
	need_bpf
	count --in 'syscall:*' --by error,path,fd,comm -e cs -- "$CALLS" errors files interrupt unnamed exec
	rows_are syscall_500 'ENOSYS (unknown) (unknown) calls 1'
	contains "$(rows_of mmap)" 'ok (none) (none) calls'
	contains "$(rows_of mmap)" 'ok (none) memfd:text calls 2'
	splits_add_up
	equal "$(exported '[.splits[].rows[] | select(.key[0] != "ok").count] | add')" "$(exported '[.windows[].errors] | add')"
}

@test "32-bit calls have their errors and add up" {
	need_bpf
	[[ $HOSTTYPE == x86_64 ]] && "$CALLS" 32-bit || skip 'this machine takes no 32-bit calls'
	count --in 'syscall:*' --by error,fd -e cs -- "$CALLS" 32-bit
	equal "$(row '(32-bit)' '[.count, .errors]')" '[3,2]'
	rows_are '(32-bit)' 'ok (unknown) 1' 'EBADF (unknown) 2'
	splits_add_up
}

@test "paths that find no room are still counted" {
	need_bpf
	need_full_speed
	count --in syscall:mkdirat --by path -e cs -- "$CALLS" many
	equal "$(exported '.splits[0] | [([.rows[].count] | unique), (.rows | length) + .other, .unseen]')" '[[1],40000,0]'
	within "$(exported '.splits[0].rows | length')" 32700 32768
}

@test "--by window lists what each region and function calls" {
	need_bpf
	count --in region --in func:load_settings --in 'syscall:*' --by window -e cs -- "$CALLS" nest
	rows_are mkdirat '(none) 1' 'outer 2' 'inner 3' 'load_settings 4'
	rows_are getppid 'load_settings 1'
	rows_are fdatasync 'outer 1'
	equal "$(exported '[.splits[].rows[] | select(.key != ["(none)"]).count] | add')" 11
	splits_add_up
}

@test "a gate holds for errors and splits, and a control window is a window" {
	need_bpf
	count --gated --in syscall:mkdirat --by window,error -e cs -- bash -c '
		tell() { echo "$1" >&"$PERF_CTL_FD"; read -r -u "$PERF_CTL_ACK_FD"; }
		"$0" errors; tell "begin load"; "$0" errors; tell "begin save"; "$0" nest; tell end; tell end
		"$0" errors' "$CALLS"
	rows_are mkdirat 'load EEXIST 4' 'load ENOENT 5' 'load ENOTDIR 2' 'save ENOENT 10'
	equal "$(row mkdirat '[.count, .errors]')" '[21,21]'
	splits_add_up
}

@test "a tracepoint adds up the sizes that a descriptor was given" {
	need_engine
	count --in syscall:pwrite64 --by fd -e syscalls:sys_enter_pwrite64 --by comm --sum count -- "$CALLS" sizes
	rows_are pwrite64 '/dev/null 4'
	equal "$(exported '[.splits[].rows[].sum | values]')" "[$((1 + 16 + 256 + 4096))]"
}

# evtop starts to count inside the first execve, and does not take rt_sigreturn's register for an error.
@test "strace finds the same calls, errors, paths and files" {
	need_bpf
	need_program strace
	local command=("$CALLS" errors files dirfd sizes interrupt)
	"$CALLS" errors
	run -0 strace -C -U name,calls,errors -y -o trace "${command[@]}"
	count --in 'syscall:*' --by error,path --in syscall:close --by fd -e cs -- "${command[@]}"
	equal "$(exported '.windows[] | select(.count > 0) | "\(.name) \(.count) \(.errors)"' | sort)" \
		"$(awk '/^[a-z0-9_]+ +[0-9]/ && $1 != "total" && $1 != "execve" {
			print $1, $2, $1 == "rt_sigreturn" ? 0 : $3 + 0 }' trace | sort)"
	equal "$(exported '.splits[] | select(.of | test("mkdirat|openat")).rows[] | (.key | join(" ")) + (range(.count) | "")' | sort)" \
		"$(sed -En 's/^(mkdirat|openat)\([^"]*"([^"]*)".* = (-1 (E[A-Z]+) .*|[0-9].*)/\4 \2/p' trace | sed 's/^ /ok /' | sort)"
	equal "$(exported '.splits[] | select(.keys == ["fd"]).rows[] | .key[0] + (range(.count) | "")' | sort)" \
		"$(sed -En 's/^close\([0-9]+<(.*)>(\(deleted\))?\).*/\1 \2/p' trace | sed 's/ $//' | sort)"
}
