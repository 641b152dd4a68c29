#include "kernel/split/gists.h"

#include <fnmatch.h>
#include <sched.h>

#include "base/alloc.h"
#include "base/number.h"
#include "base/text.h"

enum {
	SECTOR_SIZE = 512,
	/* x86's error code of a page fault. */
	FAULT_PRESENT = 1,
	FAULT_WRITE = 2,
	FAULT_FETCH = 0x10,
};

/* The first is a pattern. */
/* clang-format off */
static const struct {
	const char *tracepoint, *gist;
} gists[] = {
	{ "sched:sched_switch", "{prev_comm:task} -> {next_comm:task} ({prev_state:state})" },
	{ "sched:sched_wakeup_new", "starts {comm} {pid} on CPU {target_cpu}" },
	{ "sched:sched_waking", "wakes {comm} {pid}" },
	{ "sched:sched_wakeup", "{comm} {pid} is ready on CPU {target_cpu}" },
	{ "sched:sched_migrate_task", "{comm}: CPU {orig_cpu} -> {dest_cpu}" },
	{ "sched:sched_stat_runtime", "{comm} ran for {runtime:time}" },
	{ "sched:sched_stat_*", "{comm} {pid}: {delay:time}" },
	{ "sched:sched_process_fork", "{parent_comm} {parent_pid} forks {child_pid}" },
	{ "sched:sched_process_exec", "runs {filename}" },
	{ "sched:sched_process_exit", "{comm} {pid} exits" },
	{ "sched:sched_process_free", "{comm} {pid} is freed" },
	{ "task:task_newtask", "new {clone_flags:clone} {pid}" },
	{ "task:task_rename", "{oldcomm} -> {newcomm}" },
	{ "exceptions:page_fault_*", "{error_code:access} {address}{error_code:mapped}" },
	{ "syscalls:sys_enter_*", "{__syscall_nr}({*})" },
	{ "syscalls:sys_exit_*", "{__syscall_nr} = {ret}" },
	{ "raw_syscalls:sys_enter", "{id} {args}" },
	{ "raw_syscalls:sys_exit", "{id} = {ret}" },
	{ "signal:signal_generate", "{sig} to {comm} {pid}" },
	{ "signal:signal_deliver", "takes {sig}" },
	{ "block:block_rq_@(complete|error)", "{dev} {rwbs:request} {nr_sector:sectors}: {error:outcome}" },
	{ "block:block_@(rq_issue|rq_insert|rq_merge|io_start|io_done)", "{dev} {rwbs:request} {bytes:bytes} at sector {sector}" },
	{ "block:block_@(bio_queue|bio_*merge|getrq)", "{dev} {rwbs:request} {nr_sector:sectors} at sector {sector}" },
	{ "net:net_dev_@(xmit|start_xmit)", "{name} sends {len:bytes}" },
	{ "net:net_dev_queue", "{name} queues {len:bytes}" },
	{ "net:@(netif_receive_skb|netif_rx|*_entry)", "{name} receives {len:bytes}" },
	{ "skb:kfree_skb", "{reason} in {location}" },
	{ "skb:kfree_skb", "dropped in {location}" },
	{ "sock:inet_sock_set_state", "port {sport} to {dport}: {oldstate:tcp} -> {newstate:tcp}" },
	{ "tcp:tcp_retransmit_skb", "port {sport} to {daddr_v6} port {dport}" },
	{ "timer:@(hrtimer|timer)_start", "sets a timer for {function}" },
	{ "timer:@(hrtimer|timer)_expire_entry", "calls {function}" },
	{ "irq:irq_handler_entry", "{name}, irq {irq}" },
	{ "irq:irq_handler_exit", "irq {irq} {ret}" },
	{ "irq:softirq_raise", "{vec} is raised" },
	{ "irq:softirq_entry", "{vec} begins" },
	{ "irq:softirq_exit", "{vec} ends" },
	{ "workqueue:workqueue_execute_start", "calls {function}" },
	{ "kmem:@(kmalloc|kmem_cache_alloc)", "{bytes_req:bytes} for {call_site}" },
};

/* The second is a pattern for the value's text. The first row that matches holds. */
static const struct {
	const char *wording, *text, *words;
} synonyms[] = {
	{ "task", "swapper/+([0-9])", "idle" },
	/* Only a task that was preempted in the kernel has the plus, but neither chose to sleep. */
	{ "state", "R?(+)", "runnable" },
	{ "state", "S", "sleeping" },
	{ "state", "D", "blocked" },
	{ "state", "I", "no work" },
	{ "state", "[Tt]", "stopped" },
	{ "state", "[XZ]", "exited" },
	{ "state", "P", "parked" },
	{ "request", "FW*", "flush and write" },
	{ "request", "W*", "write" },
	{ "request", "RA*", "read ahead" },
	{ "request", "R*", "read" },
	{ "request", "D*", "discard" },
	{ "request", "F*", "flush" },
	{ "outcome", "0", "done" },
};
/* clang-format on */

static bool matches(const char *pattern, const char *text)
{
	return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

const char *gists_next(const char *tracepoint, size_t *position)
{
	while (*position < ARRAY_LEN(gists))
		if (matches(gists[(*position)++].tracepoint, tracepoint))
			return gists[*position - 1].gist;
	return NULL;
}

static const char *access_of(uint64_t error_code)
{
	return error_code & FAULT_FETCH ? "execute" : error_code & FAULT_WRITE ? "write" : "read";
}

void gists_reword(const char *wording, struct gist_value *value)
{
	const uint64_t number = value->number;
	const struct gist_value printed = *value;

	if (text_equal(wording, "bytes"))
		TEXT_COPY(value->text, number_bytes(number).text);
	else if (text_equal(wording, "sectors"))
		TEXT_COPY(value->text, number_bytes(number * SECTOR_SIZE).text);
	else if (text_equal(wording, "time"))
		TEXT_COPY(value->text, number_duration(number).text);
	else if (text_equal(wording, "clone"))
		TEXT_COPY(value->text, number & CLONE_THREAD ? "thread" : "process");
	else if (text_equal(wording, "access"))
		TEXT_COPY(value->text, access_of(number));
	else if (text_equal(wording, "mapped"))
		TEXT_COPY(value->text, number & FAULT_PRESENT ? " (present)" : "");
	else if (text_equal(wording, "tcp") && text_starts_with(printed.text, "TCP_"))
		TEXT_FORMAT(value->text, "%s", printed.text + sizeof("TCP_") - 1);
	for (size_t i = 0; *wording && i < ARRAY_LEN(synonyms); i++)
		if (text_equal(wording, synonyms[i].wording) &&
		    matches(synonyms[i].text, printed.text)) {
			TEXT_COPY(value->text, synonyms[i].words);
			return;
		}
}
