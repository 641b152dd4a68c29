#!/usr/bin/env bats
# --by and --sum: the command line, known answers, and every layout.
# shellcheck disable=SC2016,SC2154

load inside

SEEK=syscalls:sys_enter_lseek

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	need_engine
}

# rows [N]: the rows of the export's split N, or of its first, as KEY,KEY=COUNT[/SUM] in sorted order.
rows() {
	exported ".splits[${1:-0}].rows | map((.key | join(\",\")) + \"=\(.count)\" +
		if .sum then \"/\(.sum)\" else \"\" end) | sort | join(\" \")"
}

# In each split of an event, the rows and the rest come to its count.
splits_add_up() {
	within "$(exported '.splits | length')" 1 100
	equal "$(exported '.splits | map((.rows | map(.count) | add // 0) + .other)')" \
		"$(exported '(.events | map({(.name): .value}) | add) as $counts | .splits | map($counts[.of])')"
}

# shows PATTERN...: a line of the counts matches each extended regular expression.
shows() {
	local pattern
	for pattern; do
		grep -qE -- "$pattern" <<<"$stderr" || fail "no line matches '$pattern' in: $stderr" || return
	done
}

@test "a tracepoint splits by one field or several, with sums and histograms" {
	count -e "$SEEK" --by fd --sum offset --by fd,whence --by offset:log2 -- "$ACT" seek=101
	equal "$(rows 0)" '900=51/2550 901=50/2500'
	equal "$(exported '.splits[1] | [.keys, (.rows[] | .key[0], .count, .sum)]')" \
		'[["fd","whence"],"900",51,null,"901",50,null]'
	equal "$(exported '.splits[2].rows | map(.count)')" '[1,1,2,4,8,16,32,37]'
	splits_add_up
	shows '^# SYSCALLS:SYS_ENTER_LSEEK by fd, with the sum of offset$' '^# +51 +50\.5% +2,?550  900$' \
		'^# +101 +100\.0% +5,?050  total$' '^# +37 +36\.6% +64\.\.128  #{40}$'
}

@test "--by and --sum belong to the last item before them, in either order" {
	count -e "$GETPPID,$SEEK" --sum offset --by fd --sum fd -e syscalls:sys_exit_lseek --sum ret -- \
		"$ACT" seek=4 call=3
	equal "$(exported '.splits | map([.of, .keys, .sum_of] | flatten | join(" ")) | join(", ")')" \
		"$SEEK fd offset, $SEEK fd fd, syscalls:sys_exit_lseek ret"
	equal "$(rows 0), $(rows 1), $(rows 2)" '900=2/2 901=2/4, 900=2/1800 901=2/1802, =4/-36'
	shows '^# +4 +100\.0% +-36  total$'
}

@test "a glob is one table, and the export has an entry for each event" {
	count -e "cs,syscalls:sys_e*_getppid" --by comm -- "$ACT" call=3
	equal "$(rows 0) $(rows 1)" 'act=3 act=3'
	shows '^# SYSCALLS:SYS_E\*_GETPPID by comm$' '^# +3 +50\.0%  sys_exit_getppid +act$'
}

@test "a filter narrows the rows as it does the count" {
	count -e "$SEEK" --by fd --filter 'offset >= 90' --sum offset -- "$ACT" seek=101
	equal "$(rows)" '900=6/570 901=5/475'
	splits_add_up
}

@test "what cannot be split is refused before the command starts" {
	local command=(-- "$ACT" create=started)
	refused '--by has no -e or --in before it' --by comm -e cs "${command[@]}"
	refused '--sum has no -e or --in before it' --sum bytes "${command[@]}"
	refused '--by names nothing' -e cs --by '' "${command[@]}"
	refused 'put --by after its -e' -e cs --in region --by comm "${command[@]}"
	refused 'add the key cgroup' -a -e cs --by comm -G / "${command[@]}"
	refused 'add the key cpu' -a -A -e cs --by comm "${command[@]}"
	refused 'duration_time cannot be split' -e duration_time --by comm "${command[@]}"
	refused 'it is unsupported: it fires between two tasks' -e cgroup-switches --by comm "${command[@]}"
	refused 'is the first too many' -e "$(copies 65 cs)" --by comm "${command[@]}"
	refused 'cannot be split by site' -e task-clock --by site "${command[@]}"
	[[ ! -e started ]]
}

@test "without BPF, --by says what would permit it" {
	become_nobody
	refused '--by needs BPF, but this user has neither root nor CAP_BPF' -e cs --by comm -- "$ACT"
	contains "$output" 'Use sudo'
}

@test "software events and clocks split by each common key" {
	need_cpus 2
	count -e page-faults --by comm,cpu --by pid,tid,cgroup -e task-clock --by comm --by cpu -e cs --by comm -- \
		"$ACT" cpu=0 name=first touch=300 spin=20 cpu=1 name=second touch=700 nap=5
	splits_add_up
	within "$(exported '.splits[0].rows[] | select(.key == ["first", "0"]).count')" 300 340
	within "$(exported '.splits[0].rows[] | select(.key == ["second", "1"]).count')" 700 740
	equal "$(exported '.splits[1].rows | [length, .[0].key[0] == .[0].key[1]]')" '[1,true]'
	within "$(exported '.splits[3].rows[] | select(.key == ["0"]).count')" 19000000 60000000000
	within "$(exported '.splits[4].rows[] | select(.key == ["second"]).count')" 1 1000
	shows '^# +time +share  comm$'
}

@test "hits split by their window and by their place in the program" {
	count --in region -e "$GETPPID" --by window --by site -- \
		"$INSIDE" call=9 begin=outer call=2 begin=inner call=6 end=inner end=outer
	equal "$(rows 0)" 'inner=6 outer=2'
	[[ $(rows 1) =~ ^make_calls\ +inside\.c:[0-9]+=8$ ]] || fail "the sites are $(rows 1)"
	splits_add_up
}

@test "a split obeys the gate, and goes with --why and --per-process" {
	count --gated --why --per-process -e "$GETPPID" --by window -- \
		"$ACT" call=1 'begin a' call=2 end call=4 'begin b' call=8 end call=16
	equal "$(rows)" 'a=2 b=8'
	splits_add_up
	count -D -1 -e "$GETPPID" --by comm -- "$ACT" call=5
	shows '^#   Nothing was counted\.$'
}

@test "running processes, threads, some CPUs and the whole machine can be split" {
	local target
	for target in -p -t -C -a; do
		start_held cpu=0 -- call=7
		case $target in
		-a) start_stat -a -e "$GETPPID" --by pid,comm ;;
		-C) start_stat -C 0 -e "$GETPPID" --by pid,comm ;;
		*) start_stat "$target" "$HELD" -e "$GETPPID" --by pid,comm ;;
		esac
		release
		wait "$HELD"
		[[ $target == -[pt] ]] || kill -INT "$STAT"
		wait "$STAT" || true
		equal "$(exported ".splits[0].rows[] | select(.key == [\"$HELD\", \"act\"]).count")" 7
	done
}

@test "hits of one key on several CPUs at once are all counted" {
	count -e "$GETPPID" --by comm --by tid -- "$INSIDE" threads=4 call=20000
	equal "$(rows 0)" 'inside=80000'
	equal "$(exported '.splits[1].rows | map(.count)')" '[20000,20000,20000,20000]'
}

@test "the last hit before the end counts only if it passes the filter" {
	count -e "$SEEK" --filter 'offset == 8' --by offset -- "$ACT" seek=10
	equal "$(rows)" '8=1'
	count -e "$SEEK" --filter 'offset == 9' --by offset -- "$ACT" seek=10
	equal "$(rows)" '9=1'
}

@test "another user of the same tracepoint counts what it did before" {
	need_program perf
	count -e "$SEEK" --filter 'fd == 900 && offset < 10' --by offset -- \
		unshare -m perf stat -x, -o perf.csv -e "$SEEK" --filter 'fd >= 900' -- "$ACT" seek=1000
	equal "$(rows)" '0=1 2=1 4=1 6=1 8=1'
	contains "$(<perf.csv)" "1000,,$SEEK,"
}

@test "a syscall's own tracepoint is inside its window, even if another tool had it first" {
	need_program perf
	run -0 unshare -m perf stat -o /dev/null -e "$GETPPID" -- \
		"$EVTOP" stat --export-json out.json --in syscall:lseek -e "$SEEK" --by fd,window \
		-e "$GETPPID" --by comm -- "$ACT" seek=5 call=3
	equal "$(rows 0)|$(rows 1)" '900,lseek=3 901,lseek=2|'
	splits_add_up
}

@test "a hostile task name stays text in every layout" {
	local steps=("name="$'\e[2J\n,=1"\xff' call=2)
	count -I 60000 -e "$GETPPID" --by comm -- "$ACT" "${steps[@]}"
	equal "$(rows)" '\x1b[2J\x0a,=1"\xff=2'
	shows '100\.0%  \\x1b\[2J\\x0a,=1"\\xff$' 'comm=\\x1b'
	lacks "$stderr" $'\e'
	count -x, -e "$GETPPID" --by comm -- "$ACT" "${steps[@]}"
	equal "${stderr_lines[1]}" "#split,,0,$GETPPID,key,2,,"'comm=\x1b[2J\x0a\x2c\x3d1\x22\xff'
	count -j -e "$GETPPID" --by comm -- "$ACT" "${steps[@]}"
	equal "$(gojq -r 'select(.split).key[0]' <<<"$stderr")" '\x1b[2J\x0a,=1"\xff'
}

@test "in CSV and JSON, the lines of a split stand apart, and its intervals add up" {
	count -x, -I 10 --summary -e "$SEEK" --by fd --sum offset -- "$ACT" seek=10 sleep=30 seek=4
	equal "$(grep -v '^#' <<<"$stderr" | awk -F, '{ print NF }' | sort -u)" 8
	equal "$(awk -F, '$1 == "#split" && $2 != "summary" { n += $6; sum += $7 } END { print n, sum }' <<<"$stderr")" '14 51'
	shows "^#split,summary,0,$SEEK,key,7,29,fd=901\$"
	count -j -I 10 -e "$SEEK" --by fd -- "$ACT" seek=10 sleep=30 seek=4
	equal "$(grep -v '^#' <<<"$stderr" |
		gojq -sc 'map(select(.split)) | [(map(.count) | add), any(.event), all(.interval)]')" '[14,false,true]'
}

@test "a million keys take bounded memory, and the total is intact" {
	count -e "$SEEK" --by offset --sum offset -- "$ACT" seek=1000000
	equal "$(exported '.splits[0] | [(.rows | length), .other, .unseen, (.rows | map(.sum) | add) + .other_sum]')" \
		'[32768,967232,0,499999500000]'
	shows '^# +967,?232 +96\.7% .* \(other\): keys that found no room$' '^# +1,?000,?000 +100\.0% .* total$' \
		'\(32,?748 more rows, which --full prints\)$'
	is_sanitized && return
	# The command reads the peak of its parent, which by then has had time to take in every row.
	run -0 --separate-stderr "$EVTOP" stat -I 20 -o /dev/null -e "$SEEK" --by offset -- \
		sh -c '"$0" seek=1000000 sleep=300; grep VmHWM "/proc/$PPID/status"' "$ACT"
	within "${output//[^0-9]/}" 1 100000
}

@test "a report has the tables and the export that the run had" {
	run -0 --separate-stderr "$EVTOP" record --no-samples -I 10 --summary --log-fd 1 --export-json run.json \
		-e "$SEEK" --by offset:log2,site --sum offset -- "$ACT" seek=50 sleep=30 seek=9
	local printed=$output
	run -0 "$EVTOP" report --export-json out.json
	equal "$output" "$printed"
	cmp run.json out.json
	equal "$("$EVTOP" report --format jsonl | gojq -s 'map(select(.type == "split").count) | add')" 59
}

@test "a narrowed report has the rows of that part, or the reason why not" {
	run -0 "$EVTOP" record --no-samples --gated -I 5 --in syscall:lseek,getppid --by comm -- \
		"$ACT" enable seek=10 call=3 sleep=30 'begin pause' sleep=30 end seek=3
	local pause
	pause=$("$EVTOP" report --format jsonl | gojq 'select(.type == "window" and .name == "pause").start_ns / 1e9')
	stderr=$("$EVTOP" report --time ",$pause")
	shows '^# +10 +76\.9% .* lseek +act$' '^# +13 +100\.0% .* total$'
	stderr=$("$EVTOP" report --window getppid)
	shows '^# +3 +100\.0% .* getppid +act$'
	stderr=$("$EVTOP" report --window pause)
	shows '^# No rows of syscall:lseek,getppid by comm$' 'Record with the key'
	stderr=$("$EVTOP" report --pid 1)
	shows 'Record with the key pid'
}
