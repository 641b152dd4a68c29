# --by beside a bpftrace program that counts the same hits by the same field.
# shellcheck shell=bash

# added_per_hit EVENT FIELD TOOL: each getppid is one hit.
added_per_hit() {
	local calls=(taskset -c 1 repeat syscall 4000) alone watched key=args-\>$2
	[[ $2 != comm ]] || key=$2
	alone=$("${calls[@]}")
	watched=$(case $3 in
		evtop) evtop stat -e "$1" --by "$2" -- "${calls[@]}" ;;
		count) evtop stat -e "$1" -- "${calls[@]}" ;;
		bpftrace)
			bpftrace -q -c "$(command -v taskset) ${calls[*]:1}" \
				-e "tracepoint:$1 { @[$key] = count(); }"
			;;
		esac 2>/dev/null | grep -m1 -E '^[0-9.]+$')
	sleep 0.3 # for the tracepoint to be closed
	awk -v alone="$alone" -v watched="${watched:?}" 'BEGIN { print watched - alone }'
}

added_by_number() { added_per_hit raw_syscalls:sys_enter id "$1"; }
added_by_name() { added_per_hit raw_syscalls:sys_enter comm "$1"; }

compare 'Added per hit by --by id, beside bpftrace' ns 1 0.8x 11 added_by_number evtop bpftrace count
compare 'Added per hit by --by comm, beside bpftrace' ns 1 0.8x 11 added_by_name evtop bpftrace count
