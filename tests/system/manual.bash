# What the tests of the manual's pages share.
# shellcheck shell=bash disable=SC2154

# Prints the commands of the page on its input, each ended by a NUL. One goes on for as long as a quote
# or a here-document is open, and after a backslash.
commands_in() {
	local line command='' fenced=''
	while IFS= read -r line; do
		case $line in
		'```sh') fenced=1 && continue ;;
		'```') fenced='' && continue ;;
		esac
		[[ $command || $fenced || ($line =~ ^\ {4}(sudo\ )?(build/)?evtop(\ |$) && $line != *' ['[A-Z]*) ]] || continue
		command+=$line$'\n'
		[[ $command != *"<<'END'"* || $line == END ]] || continue
		[[ $line != *\\ ]] || continue
		bash -n <<<"$command" 2>/dev/null || continue
		printf '%s\0' "$command"
		command=
	done
}

# prints PATTERN...: a line of the output matches each extended regular expression.
prints() {
	local pattern
	for pattern; do
		grep -qE -- "$pattern" <<<"$output" || fail "no line matches '$pattern'" || return
	done
}

# total EVENT: the whole part of its count in perf's layout, in which an ordinary user's may end in :u.
total() {
	awk -v name="$1" '/^ +[0-9]/ && $($2 == "msec" ? 3 : 2) ~ "^" name "(:u)?$" { print int($1); exit }' <<<"$output"
}

# counted EVENT...: each has a count above 0.
counted() {
	local name
	for name; do
		within "$(total "$name")" 1 1000000000 || fail "for $name" || return
	done
}

# keep_open EVENTS: holds these tracepoints until the test ends. The last close of one takes the kernel
# tens of milliseconds, during which it opens no other.
keep_open() {
	start sleep 1000
	start "$EVTOP" stat -e "$1" -p "$PID" 2>/dev/null
}
