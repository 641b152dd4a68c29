# What the tests of frames share, in the system and the stress suite.
# shellcheck disable=SC2016,SC2154

SOURCES=$BATS_TEST_DIRNAME/../workloads

# sleeps CONDITION: the sleeps whose row meets it. `callers` are the user's frames past the site.
sleeps() {
	exported "def callers: . as \$row | [.stack[] | select(.kernel | not)] |
			.[(map(.function == \$row.site) | index(true)) + 1:];
		[.causes.cs[] | select(.cause == \"sleep\" and ($1)) | .count] | add // 0"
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
