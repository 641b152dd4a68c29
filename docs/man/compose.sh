#!/bin/bash
# Usage: compose.sh DOCDIR EVTOP...
# Prints evtop.1.scd with the commands, options and keys that the program itself reports.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C
docdir=$1
shift
evtop=("$@")

# Keeps scdoc from reading markup into text, and turns `this` into bold.
escape() {
	# shellcheck disable=SC2016 # backquotes, not a command
	sed -E 's/[\\*_]/\\&/g; s/`([^`]*)`/*\1*/g; s/^[-.#;[|]/\\&/'
}

# Headings start at the margin. A key takes the first 20 columns of its line.
keys() {
	local line
	"${evtop[@]}" help keys | while IFS= read -r line; do
		case $line in
		' '*) printf '*%s*\n\t%s\n' "$(escape <<<"${line:2:18}" | sed 's/ *$//')" "$(escape <<<"${line:20}")" ;;
		?*) printf '\n## %s\n\n' "$(escape <<<"$line")" ;;
		esac
	done
}

version=$("${evtop[@]}" --version)

while IFS= read -r line; do
	case $line in
	@SYNOPSIS@) "${evtop[@]}" man-source synopsis ;;
	@OPTIONS@) "${evtop[@]}" man-source options ;;
	@COMMANDS@) "${evtop[@]}" man-source commands ;;
	@KEYS@) keys ;;
	@DOCDIR@) escape <<<"$docdir" ;;
	*) printf '%s\n' "${line/@VERSION@/${version#* }}" ;;
	esac
done <"$(dirname "$0")/evtop.1.scd" | cat -s
