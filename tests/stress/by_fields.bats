#!/usr/bin/env bats
# --by, on every field and every type of field that this kernel has.

load ../system/by_fields

@test "every field of every tracepoint is a key, and its values differ" {
	need_tracepoints
	sweep_fields
}

@test "a field of each type can be split by" {
	need_bpf
	need_tracepoints
	distinct_fields >fields
	within "$(wc -l <fields)" 50 1000
	split_each <fields
}
