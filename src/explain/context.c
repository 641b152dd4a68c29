/* Which tracepoints fire in an interrupt, where the running task is only a bystander. */
#include <fnmatch.h>

#include "explain/explain.h"

#define ALWAYS "in interrupts"
#define OFTEN "often in interrupts"

/* The first glob that matches wins. Software interrupts count as interrupts. */
static const struct {
	const char *glob, *context;
} contexts[] = {
	{ "irq:softirq_raise", OFTEN },
	{ "irq:*", ALWAYS },
	{ "irq_vectors:*_entry", ALWAYS },
	{ "irq_vectors:*_exit", ALWAYS },
	{ "ipi:ipi_entry", ALWAYS },
	{ "ipi:ipi_exit", ALWAYS },
	{ "ipi:*", OFTEN },
	{ "csd:csd_function_*", OFTEN },
	{ "nmi:*", ALWAYS },
	{ "timer:*_expire_*", ALWAYS },
	{ "timer:hrtimer_*", OFTEN },
	{ "timer:timer_*", OFTEN },
	{ "rcu:*", OFTEN },
	{ "sched:sched_waking", OFTEN },
	{ "sched:sched_wakeup", OFTEN },
	{ "sched:sched_wake_idle_without_ipi", OFTEN },
	{ "sched:sched_migrate_task", OFTEN },
	{ "workqueue:workqueue_queue_work", OFTEN },
	{ "workqueue:workqueue_activate_work", OFTEN },
	{ "block:block_*_complete", ALWAYS },
	{ "block:block_io_done", ALWAYS },
	{ "block:block_rq_error", ALWAYS },
	{ "nvme:nvme_complete_rq", ALWAYS },
	{ "nvme:nvme_sq", ALWAYS },
	{ "scsi:scsi_dispatch_cmd_done", ALWAYS },
	{ "libata:ata_qc_complete_*", ALWAYS },
	{ "napi:*", ALWAYS },
	{ "xdp:xdp_*", ALWAYS },
	{ "net:netif_receive_*", ALWAYS },
	{ "net:napi_gro_*", ALWAYS },
	/* Acknowledgements, retransmissions and queued or forwarded packets leave from one. */
	{ "net:*", OFTEN },
	{ "qdisc:qdisc_*queue", OFTEN },
	{ "skb:kfree_skb", OFTEN },
	{ "skb:consume_skb", OFTEN },
	{ "tcp:*", OFTEN },
	{ "udp:*", OFTEN },
	{ "sock:sk_data_ready", OFTEN },
	{ "sock:inet_sock_set_state", OFTEN },
};

const char *explain_context(const char *canonical)
{
	for (size_t i = 0; i < ARRAY_LEN(contexts); i++)
		if (fnmatch(contexts[i].glob, canonical, 0) == 0)
			return contexts[i].context;
	return NULL;
}
