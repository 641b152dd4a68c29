#!/usr/bin/env bats
# Call chains of programs in other languages, each of which spends its time below one function.
# shellcheck disable=SC2016

load ../system/common

# reach PERCENT FUNCTION OUTER COMMAND...: so many chains through FUNCTION are whole and have OUTER.
reach() {
	local all whole
	need_perf
	"$EVTOP" record -q -F 1000 -g -- "${@:4}"
	read -r all whole < <("$EVTOP" report --format jsonl | gojq -rn --arg inner "$2" --arg outer "$3" '
		def has_frame($name): any(.stack[]; .symbol | contains($name));
		[inputs | select(.type == "sample" and has_frame($inner))] |
		[length, (map(select(.chain == "whole" and has_frame($outer))) | length)] | @tsv')
	within "$all" 20 100000
	within $((100 * whole / all)) "$1" 100
}

@test "a default Rust build has whole chains, with more than 8 KiB of stack" {
	need_program rustc
	cat >deep.rs <<-'END'
		fn descend(depth: usize) -> u64 {
		    let room = [depth as u8; 2000];
		    if depth == 0 { (0..20_000_000).sum() } else { descend(depth - 1) + u64::from(room[depth]) }
		}
		fn main() { println!("{}", descend(10)); }
	END
	rustc deep.rs
	reach 98 deep::descend deep::main ./deep
}

@test "a stripped Go program has whole chains, also in a leaf and past the copy of its stack" {
	need_program go
	cat >deep.go <<-'END'
		package main
		//go:noinline
		func leaf(n int) int {
			for i := 0; i < 100; i++ { n = (n*n + i) % 1000003 } // or some CPUs never stop in it
			return n
		}
		func descend(depth int) (sum int) {
			var room [200]int
			if room[depth] = depth; depth > 0 { return descend(depth-1) + room[7] }
			for i := 0; i < 1000000; i++ { sum += leaf(i) }
			return
		}
		func main() { println(descend(60)) }
	END
	GOCACHE=$PWD/cache go build -ldflags='-s -w' deep.go
	reach 98 main.leaf main.main ./deep
	"$EVTOP" record -e cpu-clock --call-graph fp -- ./deep
	equal "$("$EVTOP" report --format jsonl | gojq -cn '[inputs | select(.symbol == "main.leaf") |
		[.chain, .stack[1, 2, -1].symbol]] | group_by(.) | max_by(length)[0]')" \
		'["whole","[unknown]","main.descend","runtime.goexit"]'
}

@test "chains pass from JavaScript through V8 to main" {
	need_program node
	reach 90 fib node::Start node --perf-basic-prof --no-logfile-per-isolate --logfile=/dev/null -e '
		function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2) }
		fib(37); require("fs").writeFileSync("pid", `${process.pid}`)'
	rm "/tmp/perf-$(<pid).map"
}

@test "a 32-bit program without frame pointers has whole chains" {
	[[ $HOSTTYPE == x86_64 ]] || skip 'needs x86'
	need_program gcc
	cat >narrow.c <<-'END'
		__attribute__((noipa)) int leaf(int n) { volatile int sum = 0; while (n--) sum += n; return sum; }
		__attribute__((noipa)) int outer(void) { return leaf(100000000) + 1; }
		__asm__(".globl _start; _start: .cfi_startproc; .cfi_undefined eip; call outer;"
			"mov $1, %eax; xor %ebx, %ebx; int $0x80; .cfi_endproc");
	END
	gcc -m32 -O2 -nostdlib -static -fno-pie narrow.c -o narrow
	./narrow || skip 'this kernel runs no 32-bit programs'
	reach 98 leaf outer ./narrow
}
