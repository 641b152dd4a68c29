#!/usr/bin/env bats
# A task is known by its birth, and is followed however it is born.
# shellcheck disable=SC2016,SC2154

load inside

BIRTHS=$WORK/births

# The name and the calls of getppid of each thread, in order of birth.
threads() {
	exported "[.tasks | sort_by(.birth_ns)[] | [.comm, .values[\"$GETPPID\"]]]"
}

# Like count, with evtop as the first process of a pid namespace.
count_in_namespace() {
	rm -f out.json
	run -0 --separate-stderr unshare -pf --mount-proc "$EVTOP" stat --export-json out.json "$@"
}

@test "the faults of io_uring's worker and polling thread are counted in every mode" {
	need_bpf
	"$BIRTHS" ring-worker 1 || skip 'needs io_uring'
	local way plain mode
	for way in ring-worker ring-poller; do
		count -e page-faults -- "$BIRTHS" "$way" 1000
		plain=$(event page-faults)
		within "$plain" 1000 1200
		for mode in --why --per-process; do
			count "$mode" -e page-faults -- "$BIRTHS" "$way" 1000
			within "$(event page-faults)" $((plain - 10)) $((plain + 10))
		done
		within "$(exported '[.tasks[] | select(.comm | startswith("iou-")).values["page-faults"]] | add')" 1000 1005
		equal "$(exported '[.tasks[].process_birth_ns] | unique | length')" 1
	done
}

@test "children of vfork, and the first processes of new pid namespaces, have their rows" {
	need_engine
	local way
	for way in vfork namespace; do
		count --per-process -e "$GETPPID" -- "$BIRTHS" "$way" 5
		equal "$(exported "[.tasks[] | select(.values[\"$GETPPID\"] == 3).pid] | unique | length") $(event "$GETPPID")" '5 15'
	done
}

@test "300 children with one name and one pid have 300 rows, in a report too" {
	need_engine
	run -0 --separate-stderr unshare -pf --mount-proc "$EVTOP" record --no-samples --export-json out.json \
		--per-process -x, -e "$GETPPID" -- "$BIRTHS" one-pid 300
	equal "$(grep -c '^births-500,3,' <<<"$stderr") $(event "$GETPPID")" '300 900'
	equal "$(exported '[.tasks[] | select(.pid == 500).birth_ns] | unique | length')" 300
	equal "$("$EVTOP" report | grep -cE "^ *births-500[ ,]+3[ ,]")" 300
}

@test "threads join the right one of the processes that had their pid" {
	need_engine
	count_in_namespace --per-process -x, -e "$GETPPID" -- "$BIRTHS" one-pid 40 "$INSIDE" threads=2 call=4
	equal "$(grep -c '^inside-500,8,' <<<"$stderr")" 40
}

@test "a thread that calls exec ends its own row, and carries on in that of the first" {
	need_engine
	count --per-process -x, -e "$GETPPID" -- "$BIRTHS" thread-exec 20 "$INSIDE" call=300
	equal "$(threads) $(exported '[.tasks[].exited]')" '[["inside",301],["usurper",20]] [true,true]'
	equal "$(grep -c "$GETPPID" <<<"$stderr") $(grep -c '^inside-[0-9]*,321,' <<<"$stderr")" '1 1'
	count --per-thread -I 20 --in region -e "$GETPPID" -- "$BIRTHS" thread-exec 20 "$INSIDE" doze=60 begin=r call=7 end= id=
	equal "$(row r '.instances[].tid') $(exported '.tasks[] | select(.comm == "inside") | [.tid, .exited]')" "$output [$output,true]"
}

@test "a stranger that gets the pid of a process that -p named is not counted" {
	need_engine
	mkfifo go ctl ack
	cat >scene <<-'END'
		exec 5<>ctl 6<>ack
		"$BIRTHS" one-pid 1 "$INSIDE" create=ready await=go call=2 &
		named=$!
		sleep 600 &
		until [ -e ready ]; do sleep 0.01; done
		"$EVTOP" stat --export-json out.json --control fifo:ctl,ack "$@" -p "500,$!" &
		echo ping >&5 && read -r _ <&6 && : >go && wait "$named"
		"$BIRTHS" one-pid 1 "$INSIDE" call=1000 doze=5
		echo stop >&5 && wait $!
	END
	export BIRTHS INSIDE EVTOP
	run -0 unshare -pf --mount-proc bash scene --per-process -e "$GETPPID"
	equal "$(event "$GETPPID") $(exported '[.tasks[] | select(.pid == 500)] | length')" '2 1'
}

@test "an attached thread has one row, with the birth that it has outside any time namespace" {
	need_engine
	unshare -T --fork true || skip 'needs time namespaces'
	start "$INSIDE" threads=2 repeat=1000000 call=1 doze=1
	local births
	eventually sh -c '[ "$(ls "/proc/$0/task" | wc -l)" = 3 ]' "$PID"
	count --per-thread -e "$GETPPID" -p "$PID" --timeout 50
	births=$(exported '[.tasks[].birth_ns] | sort')
	equal "$(exported '.tasks | length') $(exported '.tasks[0].process_birth_ns')" "3 $(cut -d' ' -f22 "/proc/$PID/stat")0000000"
	unshare -T --fork --boottime 9000 "$EVTOP" stat --quiet --export-json out.json --per-thread -e "$GETPPID" -p "$PID" --timeout 50
	equal "$(exported '[.tasks[].birth_ns] | sort')" "$births"
}

all_wait() {
	[[ $(pgrep -d, -P "$(pgrep -d, -P "$HELD")") == *,*,*,* ]]
}

let_all_go() {
	: <>go
	is_gone "$HELD"
}

# with_children ARGUMENT...: attaches to a server with two children and four grandchildren. Each of
# those four then starts a process that makes five calls in a region, and takes 100 faults.
with_children() {
	start_inside processes=2 processes=2 hold processes=1 begin=r descend=1 call=3 end= touch=100
	eventually all_wait
	start_stat "$@" -p "$HELD"
	eventually let_all_go
	wait "$STAT"
}

@test "--children takes in the workers that already run, in every mode" {
	need_engine
	with_children -e "$GETPPID"
	equal "$(event "$GETPPID")" 0
	contains "$(<stat.err)" 'Add --children'
	with_children --children -e "$GETPPID"
	equal "$(event "$GETPPID")" 20
	lacks "$(<stat.err)" 'Add --children'
	with_children --children --per-process -e "$GETPPID"
	equal "$(event "$GETPPID") $(exported '.tasks | length')" '20 11'
	with_children --children --why -e "$GETPPID,page-faults"
	within "$(exported '[.causes["page-faults"][] | select(.stack | tostring | test("touch_pages")).count] | add')" 400 420
	with_children --children --in func:descend -e "$GETPPID"
	equal "$(calls_in descend)" '[4,8,2,2]'
	FRONT=record with_children --children -e "$GETPPID"
	equal "$("$EVTOP" report --format jsonl | grep '"type":"sample"' | grep -c libc)" 20
}

@test "without perf, a stranger that gets a child's pid is not counted either" {
	need_root
	mkfifo go ctl ack
	cat >scene <<-'END'
		exec 5<>ctl 6<>ack
		"$BIRTHS" one-pid 1 "$INSIDE" create=ready await=go &
		named=$!
		sleep 600 &
		until [ -e ready ]; do sleep 0.01; done
		"$WORK/confine" "$EVTOP" stat --export-json out.json --control fifo:ctl,ack -e page-faults --children -p "$named,$!" &
		counter=$!
		echo ping >&5 && read -r _ <&6 && : >go && wait "$named"
		sleep 0.02
		"$BIRTHS" one-pid 1 "$INSIDE" touch=5000 create=touched await=go &
		until [ -e touched ]; do sleep 0.01; done
		echo stop >&5 && wait "$counter"
	END
	export BIRTHS INSIDE EVTOP WORK
	run -0 unshare -pf --mount-proc bash scene
	equal "$(event page-faults source)" proc
	within "$(event page-faults)" 0 1000
}

@test "--children needs no privilege, leaves out evtop itself, and needs -p" {
	refused 'Add -p' --children -- true
	lose_privilege
	cat >scene <<-'END'
		./inside create=ready await=go touch=500 &
		until [ -e ready ]; do sleep 0.01; done
		./real-evtop stat --export-json out.json --per-thread -e page-faults --children -p $$ -- \
			sh -c ': >go; while grep -qs "^State:.[^Z]" /proc/$0/status; do sleep 0.01; done' $!
		true
	END
	mkfifo go
	local user=()
	((EUID != 0)) || user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	[[ -e real-evtop ]] || cp "$EVTOP" real-evtop
	run -0 "${user[@]}" sh scene
	equal "$(exported '[.tasks[].comm] | sort')" '["inside","sh"]'
	within "$(exported '.tasks[] | select(.comm == "inside").values[]')" 500 520
}
