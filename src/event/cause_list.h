/*
 * Every cause: its id, its name, its meaning and, if a kernel stack tells it, its subject and the
 * functions that do. Whoever includes this defines the two macros. Recordings know a cause by its
 * name, so a row may move, but its name stays.
 *
 * The innermost frame that any row names decides, so a disk read inside a pipe write is `disk`.
 * Each row names functions at several depths, since kernels inline and rename them differently.
 */
/* clang-format off */
CAUSE(CAUSE_OTHER, "other", "no rule fits, or it was not seen")
CAUSE_BY_STACK(CAUSE_SLEEP, "sleep", "asked to sleep for a time",
	SUBJECT_SWITCHES, "*nanosleep*", "timerfd_read*", "msleep*", "usleep_range*")
CAUSE_BY_STACK(CAUSE_FUTEX, "futex", "waited for a lock, a condition or a thread",
	SUBJECT_SWITCHES, "*futex*", "*semtimedop")
CAUSE_BY_STACK(CAUSE_PIPE, "pipe", "waited on a pipe or a message queue",
	SUBJECT_SWITCHES, "*pipe_read", "*pipe_write", "pipe_wait*", "fifo_open",
	"wait_for_partner", "eventfd_read", "*splice*", "do_msgrcv", "do_msgsnd", "do_mq_timed*")
CAUSE_BY_STACK(CAUSE_SOCKET, "socket", "waited on a socket",
	SUBJECT_SWITCHES, "sk_wait*", "sk_stream_wait*", "sock_*", "unix_*", "inet*", "tcp_*",
	"udp*", "__skb_wait*", "*lock_sock*", "*sys_accept*", "*sys_connect*", "*sys_recv*",
	"*sys_send*")
CAUSE_BY_STACK(CAUSE_DISK, "disk", "waited for storage",
	SUBJECT_SWITCHES, "io_schedule*", "*folio_wait*", "*wait_on_page*", "*wait_on_buffer",
	"*jbd2*", "blk_*", "submit_bio*", "*balance_dirty_pages*", "*fsync*", "wb_wait*",
	"*iomap_dio*", "wait_transaction*", "xlog_*")
CAUSE_BY_STACK(CAUSE_POLL, "poll", "waited in poll, select or epoll",
	SUBJECT_SWITCHES, "ep_poll", "*epoll_*wait*", "do_poll", "do_sys_poll", "do_select",
	"core_sys_select", "poll_schedule_timeout", "io_cqring_wait*")
CAUSE_BY_STACK(CAUSE_CHILD, "child", "waited for a child to exit or exec",
	SUBJECT_SWITCHES, "do_wait", "kernel_wait*", "*sys_wait*", "wait_for_vfork_done",
	"kernel_clone")
CAUSE(CAUSE_YIELD, "yield", "gave the CPU up with sched_yield")
CAUSE(CAUSE_PREEMPTED, "preempted", "could run, but another task got the CPU")
CAUSE(CAUSE_WOKEN, "woken", "had been woken or just started, and waited for a CPU")
CAUSE(CAUSE_THROTTLED, "throttled", "could run, but its cgroup had used up its CPU quota")
CAUSE_BY_STACK(CAUSE_SIGNAL, "signal", "waited for a signal, or was stopped",
	SUBJECT_SWITCHES, "*sigsuspend", "*sigtimedwait", "*sys_pause", "signalfd_*",
	"do_signal_stop", "ptrace_stop")
CAUSE_BY_STACK(CAUSE_TERMINAL, "terminal", "waited on a terminal",
	SUBJECT_SWITCHES, "n_tty_*", "tty_*")
CAUSE_BY_STACK(CAUSE_LOCK, "kernel-lock", "waited for a lock inside the kernel",
	SUBJECT_SWITCHES, "rwsem_down_*", "*mutex_lock*", "percpu_rwsem_wait", "percpu_down_write",
	"*vma_start_write*", "*vma_enter_locked", "d_alloc_parallel", "*locks_lock_inode_wait",
	"fcntl_setlk", "*rt_mutex_slowlock", "*rt_mutex_slowlock.*", "*rt_mutex_slowlock_locked*",
	"*rwbase_*")
CAUSE_BY_STACK(CAUSE_SPINLOCK, "spinlock", "waited for a spinlock, which sleeps on PREEMPT_RT",
	SUBJECT_SWITCHES, "schedule_rtlock", "rtlock_*", "rt_spin_lock*", "rt_read_lock*",
	"rt_write_lock*")
CAUSE_BY_STACK(CAUSE_MOVED, "moved", "waited to be moved to another CPU",
	SUBJECT_SWITCHES, "affine_move_task", "stop_one_cpu", "stop_two_cpus", "sched_exec",
	"*set_cpus_allowed_ptr*")
CAUSE_BY_STACK(CAUSE_KERNEL_IDLE, "kernel-idle", "a kernel thread had no more work",
	SUBJECT_SWITCHES, "worker_thread", "smpboot_thread_fn", "rcu_gp_*", "kthread_worker_fn",
	"kcompactd", "kswapd", "kswapd_try_to_sleep", "khugepaged", "khugepaged_*_work")
CAUSE_BY_STACK(CAUSE_KERNEL_WORK, "kernel-work", "a kernel thread waited in the middle of its work",
	SUBJECT_SWITCHES, "process_one_work", "process_scheduled_works")
CAUSE(CAUSE_IDLE, "idle", "the CPU was idle, and now had a task to run")
CAUSE(CAUSE_EXIT, "exit", "the task had ended")
CAUSE(CAUSE_VOLUNTARY, "voluntary", "waited for something; root would see what")
CAUSE(CAUSE_FIRST_TOUCH, "first-touch", "first touch of anonymous memory")
CAUSE(CAUSE_FILE, "file-backed", "a page of a mapped file")
CAUSE(CAUSE_SHARED_MEMORY, "shared-memory", "first use here of a page of shared memory")
CAUSE(CAUSE_COPY_ON_WRITE, "copy-on-write", "first write to a page that was shared")
CAUSE(CAUSE_STACK, "stack-growth", "the stack reached a new page")
CAUSE(CAUSE_INVALID, "invalid-access", "the access was not allowed, and failed")
CAUSE(CAUSE_SWAP, "swap", "anonymous memory that had to be fetched")
CAUSE(CAUSE_NUMA_HINT, "numa-hint", "NUMA balancing hid the page to see who uses it")
CAUSE(CAUSE_ANONYMOUS, "anonymous", "a first touch or a copy; which is not known")
CAUSE_BY_STACK(CAUSE_WAKE_UP, "wake-up", "placed on another CPU as it woke",
	SUBJECT_MIGRATIONS, "try_to_wake_up", "ttwu_*", "sched_ttwu_pending", "wake_up_*")
CAUSE_BY_STACK(CAUSE_BALANCE, "load-balance", "moved to even out the load",
	SUBJECT_MIGRATIONS, "*load_balance*", "sched_balance_*", "detach_*task*", "newidle_balance",
	"pu??_rt_task*", "pu??_dl_task*", "*balance_push*")
CAUSE_BY_STACK(CAUSE_NUMA_BALANCE, "numa-balance", "moved by NUMA balancing, for the sake of memory",
	SUBJECT_MIGRATIONS, "migrate_swap*", "__migrate_swap_task*")
CAUSE_BY_STACK(CAUSE_AFFINITY, "affinity", "moved because its allowed CPUs changed",
	SUBJECT_MIGRATIONS, "affine_move_task", "*set_cpus_allowed_ptr*")
/* clang-format on */
#undef CAUSE
#undef CAUSE_BY_STACK
