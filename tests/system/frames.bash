# What the tests of frames share, in the system and the stress suite.
# shellcheck disable=SC2016,SC2154

SOURCES=$BATS_TEST_DIRNAME/../workloads

# hits_at CAUSE CONDITION: the switches whose row meets it. `callers` are the user's frames past the site.
hits_at() {
	exported "def callers: . as \$row | [.stack[] | select(.kernel | not)] |
			.[(map(.function == \$row.site) | index(true)) + 1:];
		[.causes.cs[] | select(.cause == \"$1\" and ($2)) | .count] | add // 0"
}

sleeps() {
	hits_at sleep "$1"
}

# line_of FILE COMMENT: as a site gives it.
line_of() {
	echo "$1:$(grep -nF "$2" "$SOURCES/$1" | cut -d: -f1)"
}

# percent_named PATTERN: of the samples in generated code, from JSON lines on standard input.
percent_named() {
	gojq -n --arg name "$1" '[inputs | select(.type == "sample" and .object == "[jit]")] |
		if length < 8 then -1 else 100 * (map(select(.symbol | test($name))) | length) / length | floor end'
}
