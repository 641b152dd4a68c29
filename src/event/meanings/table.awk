# Turns the files beside it into rows of C. docs/extending.md has their format.
# -v part=lines prints the lines of meaning, part=common the common events, and part=details the rest.

function refuse(why) {
	printf "%s:%d: %s\n", FILENAME, FNR, why >"/dev/stderr"
	exit 1
}

function quoted(text) {
	gsub(/["?]/, "\\\\&", text)
	return "\"" text "\""
}

# The line without its first `count` words.
function after(count, text) {
	text = $0
	while (count--)
		sub(/^[ \t]*[^ \t]+[ \t]*/, "", text)
	if (text == "")
		refuse("the text is missing")
	return text
}

function detail(kind, field, unit, text, i) {
	for (i = 1; part == "details" && i <= name_count; i++)
		printf "{ %s, %s, %s, %s, %s },\n", kind, quoted(names[i]), quoted(field),
			quoted(unit), quoted(text)
}

function need_one_name() {
	if (name_count != 1 || names[1] ~ /[*?[(]/)
		refuse("`" $1 "` needs one event above it, and no glob")
}

{ sub(/[ \t\r]+$/, "") }
FNR == 1 { name_count = 0 }
/^[ \t]*(#|$)/ { next }
/[^\t -~]|\\/ { refuse("only ASCII is allowed, and no backslash") }
/^[^ \t]/ { name_count = split($0, names); next }
!name_count { refuse("no event stands above this line") }

$1 == "is" {
	need_one_name()
	if (described[names[1]]++)
		refuse(names[1] " already has a meaning")
	if (length(after(1)) > 100)
		refuse("a meaning has at most 100 characters")
	if (part == "lines")
		printf "{ %s, %s },\n", quoted(names[1]), quoted(after(1))
	next
}
$1 == "common" {
	need_one_name()
	if (part == "common")
		print quoted(names[1]) ","
	next
}
$1 == "pair" { need_one_name(); detail("PAIR", "", "", after(1)); next }
$1 == "note" { detail("NOTE", "", "", after(1)); next }
$1 == "note-if" { detail("NOTE_IF", $2, "", after(2)); next }
$1 == "note-unless" { detail("NOTE_UNLESS", $2, "", after(2)); next }
$1 == "field" {
	text = after(2)
	unit = match(text, /^\[[^]]+\] +/) ? substr(text, 2, index(text, "]") - 2) : ""
	detail("FIELD", $2, unit, substr(text, unit == "" ? 1 : RLENGTH + 1))
	next
}
{ refuse("`" $1 "` is none of is, common, pair, note, note-if, note-unless and field") }
