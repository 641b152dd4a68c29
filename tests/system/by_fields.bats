#!/usr/bin/env bats
# --by on the fields of tracepoints, with values that are known.
# shellcheck disable=SC2016,SC2154

load by_fields

setup() {
	need_bpf
	need_tracepoints
	cd "$BATS_TEST_TMPDIR" || return
}

@test "block requests are split by device, kind and size, and their bytes are added up" {
	local folder device
	for folder in . /var/tmp; do
		device=$(realpath -e "/sys/dev/block/$(stat -c %Hd:%Ld $folder)" 2>/dev/null) && break
	done
	[[ $device ]] || skip 'there is no folder on a block device'
	[[ ! -e $device/partition ]] || device=${device%/*}
	[[ $device != */virtual/* ]] || skip 'the device is stacked on another'
	local file name=dd$$
	file=$(mktemp -p "$folder")
	exec {FILE}<>"$file"
	rm "$file"
	dd if=/dev/zero of=/dev/fd/$FILE bs=12K count=8 conv=fsync status=none
	cp "$(command -v dd)" "$name"
	count -e block:block_bio_queue --by dev,rwbs,comm --sum nr_sector \
		-a -e block:block_rq_issue --by dev,rwbs,bytes:log2,bytes --sum bytes -- \
		"./$name" if=/dev/fd/$FILE of=/dev/null bs=12K count=8 iflag=direct status=none
	equal "$(exported --arg name "$name" '[.splits[0].rows[] | select(.key[2] == $name and (.key[1] | test("^RS?$")))] |
		"\(map(.key[0]) | unique[]) \(map(.sum) | add)"')" "${device##*/} 192"
	# A kernel thread may issue a request, so others' may be among these.
	within "$(exported --arg device "${device##*/}" '.splits[1].rows[] |
		select(.key[1] | test("^RS?$")) | select(.key | del(.[1]) == [$device, "8K..16K", "12288"]) |
		select(.sum == 12288 * .count).count' | head -1)" 1 100000
}

@test "TCP has its states, addresses and ports" {
	count -e sock:inet_sock_set_state --by family,daddr,dport,newstate -e tcp:tcp_probe --by saddr,data_len \
		-e net:net_dev_xmit --by name -- "$WORK/values" tcp
	local port=${lines[0]}
	equal "$(rows sock:inet_sock_set_state '.key[3] == "TCP_SYN_SENT"')" "AF_INET 127.0.0.1 $port TCP_SYN_SENT=3"
	contains "$(rows tcp:tcp_probe)" "127.0.0.1:$port 5="
	within "$(exported '.splits[2].rows[] | select(.key == ["lo"]) | .count')" 9 1000
}

@test "signals, timers, task states and allocations have their names" {
	count -e signal:signal_deliver --by sig -e timer:hrtimer_start --by function,mode,hrtimer \
		-e sched:sched_switch --by prev_state -e kmem:kmem_cache_alloc --by gfp_flags,call_site \
		-e sched:sched_process_exec --by filename -- "$WORK/values" signals
	equal "$(rows signal:signal_deliver)" 'SIGUSR1=5, SIGWINCH=2'
	equal "$(exported '[.splits[1].rows[] | select(.key[0] == "hrtimer_wakeup" and
		(.key[1] | test("^(REL|ABS)")) and (.key[2] | test("^ptr#[0-9]+$"))).count] | add')" 7
	within "$(exported '.splits[2].rows[] | select(.key == ["S"]).count')" 1 7
	within "$(exported '[.splits[3].rows[] | select(.key[0] == "GFP_KERNEL" and
		(.key[1] | test("^[a-z_0-9]+[+]0x"))).count] | add')" 1 10000
	equal "$(rows sched:sched_process_exec)" "$WORK/values=1"
	lacks "$(<out.json)" ffff
}

@test "the tracepoints of syscalls have names, strings and errors" {
	count -e syscalls:sys_enter_unlinkat --by dfd,pathname -e syscalls:sys_exit_unlinkat --by ret --sum ret \
		-e raw_syscalls:sys_enter --by id -- "$WORK/values" paths
	local long
	printf -v long 'x%.0s' {1..255}
	equal "$(rows syscalls:sys_enter_unlinkat)" \
		"AT_FDCWD (null)=1, AT_FDCWD (unreadable)=1, AT_FDCWD no such file=3, AT_FDCWD $long...=1"
	equal "$(rows syscalls:sys_exit_unlinkat)" 'EFAULT=2, ENAMETOOLONG=1, ENOENT=3'
	equal "$(exported '[.splits[1].rows[].sum] | add')" $((-2 * 14 - 36 - 3 * 2))
	equal "$(rows raw_syscalls:sys_enter '.key == ["unlinkat"]')" unlinkat=6
}

@test "a string in the kernel is read through its pointer" {
	need_tracepoint rcu:rcu_utilization
	count -e rcu:rcu_utilization --by s -- "$ACT" nap=3
	contains "$(rows rcu:rcu_utilization)" 'Start context switch='
}

@test "a tracepoint that counts nanoseconds has them in its rows" {
	count -e sched:sched_stat_runtime --by task.comm,cgroup --sum runtime -- "$ACT" spin=20
	within "$(event sched:sched_stat_runtime)" 10000000 10000000000
	equal "$(exported '.splits[0] | [.other, (.rows | map(.count - .sum) | unique)]')" '[0,[0]]'
	if grep -q ' cgroup2 ' /proc/mounts; then
		equal "$(exported '.splits[0].rows[] | select(.key[0] == "act").key[1]')" "$(sed -n 's/^0:://p' /proc/self/cgroup)"
	fi
}

@test "an unknown field is refused before the command starts" {
	run -125 "$EVTOP" stat -e sched:sched_switch --by prev_stat -- touch started
	contains "$output" "Did you mean 'prev_state'?"
	contains "$output" 'prev_comm, prev_pid'
	[[ ! -e started ]]
}

# bats test_tags=slow
@test "a field of each shape can be split by" {
	distinct_fields shapes >fields
	within "$(wc -l <fields)" 12 48
	split_each <fields
}
