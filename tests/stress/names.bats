#!/usr/bin/env bats
# Stripped Go programs of the kinds that take long to build.

load ../system/names

@test "a stripped Go program is named when it is position-independent" {
	stripped_go_is_named -buildmode=pie -ldflags='-s -w'
}

@test "a stripped Go program is named when the C linker made it, as for cgo" {
	stripped_go_is_named -ldflags='-s -w -linkmode=external'
}

@test "so it is with both, when the table has no section of its own" {
	stripped_go_is_named -buildmode=pie -ldflags='-s -w -linkmode=external'
	stripped_go_has_lines -buildmode=pie -ldflags='-s -w -linkmode=external'
}
