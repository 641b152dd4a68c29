# What the tests of names share.
# shellcheck shell=bash disable=SC2016,SC2034

load ../system/inside

NAMED=$WORK/named

record_samples() {
	need_perf
	rm -f evtop.data
	run -0 --separate-stderr "$EVTOP" record --export-json out.json "$@"
}

# samples_in NAME
samples_in() {
	"$EVTOP" report --format jsonl | gojq -n --arg name "$1" '[inputs | select(.type == "sample" and .symbol == $name)] | length'
}

# faults_at NAME: those that --why gives to that function.
faults_at() {
	exported --arg name "$1" '[.causes["page-faults"][] | select(.site == $name).count] | add // 0'
}

# Starts `named`, and returns once it waits for `release`.
start_named() {
	rm -f go ready
	mkfifo go
	start "$@"
	HELD=$PID
	eventually test -e ready
}

# build_go NAME FLAG...: the flags must strip it.
build_go() {
	need_program go
	GOCACHE=$BATS_FILE_TMPDIR/cache go build "${@:2}" -o "$1" "$SOURCES/tests/workloads/$1.go"
	run -1 grep -qa '\.symtab' "$1"
}

# stripped_go_is_named [FLAG...]: for `go build`.
stripped_go_is_named() {
	need_engine
	build_go goroutines "$@"
	record_samples --why -e "$GETPPID,cs" -c 1 -g --in func:main.grows,main.waits -- ./goroutines
	equal "$(calls_in main.grows) $(calls_in main.waits)" '[100,100,1,1] [100,300,3,3]'
	equal "$(exported '[.windows[].unfinished] | add')" 0
	contains "$("$EVTOP" report --format folded)" ';main.grows;main.grows;'
}

# stripped_go_has_lines FLAG...
stripped_go_has_lines() {
	need_bpf
	build_go waits "$@"
	count --why -e cs -- ./waits
	within "$(exported '[.causes.cs[] | select(.cause == "sleep" and .site == "main.doze" and
		.source == "waits.go:7" and any(.stack[]; .function == "main.often")).count] | add')" 55 60
}
