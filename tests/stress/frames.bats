#!/usr/bin/env bats
# Sites and names in real runtimes.
# shellcheck disable=SC2016,SC2154

load ../system/common
load ../system/frames

# expect_dozes FILE PREFIX: both callers of the file's function doze have their own row.
expect_dozes() {
	local site
	site=".site == \"${2}doze\" and .source == \"$(line_of "$1" 'site of doze')\""
	within "$(sleeps "$site and callers[0].function == \"${2}often\"")" 48 60
	within "$(sleeps "$site and callers[0].function == \"${2}seldom\"")" 16 20
}

@test "a site in Go is the program's own line" {
	need_bpf
	need_program go
	GOCACHE=$PWD/cache go build -o waits "$SOURCES/waits.go"
	count --why -e cs -- ./waits
	expect_dozes waits.go main.
}

@test "a site in Rust is the program's own line, or without debug information its own function" {
	need_bpf
	need_program rustc
	for level in 0 2; do
		rustc -g -C opt-level=$level -D warnings -o waits "$SOURCES/waits.rs"
		count --why -e cs -- ./waits
		expect_dozes waits.rs waits::
	done
	rustc -O -C strip=debuginfo -o waits "$SOURCES/waits.rs"
	count --why -e cs -- ./waits
	within "$(sleeps '.site == "waits::often"')" 48 60
}

@test "a site in Node is the JavaScript function, and its callers are told apart" {
	need_bpf
	need_program node
	count --why -e cs -- node --perf-basic-prof --interpreted-frames-native-stack -e '
		const cell = new Int32Array(new SharedArrayBuffer(4));
		function doze() { Atomics.wait(cell, 0, 0, 1); }
		function often() { for (let i = 0; i < 60; i++) doze(); }
		function seldom() { for (let i = 0; i < 20; i++) doze(); }
		often(); seldom(); console.log(process.pid);'
	rm "/tmp/perf-$output.map"
	within "$(hits_at futex '(.site // "" | test("doze")) and any(.stack[]; .function // "" | test("often"))')" 48 60
	within "$(hits_at futex '(.site // "" | test("doze")) and any(.stack[]; .function // "" | test("seldom"))')" 16 20
}

@test "a JVM's map, which is written at its exit, names the whole run" {
	need_perf
	need_program javac
	echo 'class Spin {
		static long churn(long x) { for (int i = 0; i < 100000; i++) x = x * 31 + (x >>> 7); return x; }
		public static void main(String[] none) {
			long sum = 1, end = System.nanoTime() + 1500000000L;
			while (System.nanoTime() < end) sum += churn(sum);
			System.out.println(sum == 0 ? 0 : ProcessHandle.current().pid());
		} }' >Spin.java
	javac Spin.java
	run -0 --separate-stderr "$EVTOP" record -- java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit Spin
	rm "/tmp/perf-$output.map"
	within "$("$EVTOP" report --format jsonl | percent_named 'Spin\.')" 90 100
}

@test "a map that is written at the exit is found in a container's own /tmp" {
	need_root
	need_perf
	unshare -mpf true || skip "namespaces are not allowed"
	cp "$WORK/jitted" .
	run -0 "$EVTOP" record -e cpu-clock -c 1000000 -- unshare -mpf sh -c \
		'mount -t tmpfs none /tmp && exec ./jitted spin=60 pause=600 list=inside_'
	equal "$("$EVTOP" report --format jsonl | percent_named '^inside_loop$')" 100
}
