evtop(1) "evtop @VERSION@"

; compose.sh fills in the words between at signs from what the program prints.

# NAME

evtop - count a program's kernel events, live, by part of the program and by cause

# SYNOPSIS

@SYNOPSIS@

# DESCRIPTION

*evtop* shows how many software events, tracepoints and hardware events a program
causes, during which of its parts, and why. It says where the time went, and
what the slowest request was waiting for. It watches a command that it starts,
running processes, or whole CPUs. Every number is true, or is replaced by the
reason why there is none.

With no command name it opens the live view. Without a terminal it prints counts
instead, as *evtop stat* does.

evtop uses the best source that it is allowed: perf and BPF as root, perf alone
for your own processes, or else /proc. It changes no sysctl.

# OPTIONS

These are the live view's. *COMMANDS* says which other commands take them.

@OPTIONS@

# COMMANDS

@COMMANDS@

# EVENTS

*-e* takes a list with commas, in the syntax of *perf-stat*(1).

*page-faults*, *cycles*, *L1-dcache-load-misses*
	Software, hardware and cache events. *:u* or *:k* after one counts only user
	mode or the kernel.

*sched:sched_switch*, *'syscalls:sys_enter_\*'*
	Tracepoints. Either half may be a glob.

*r1a8*, *cpu/event=0xa8,umask=1/*
	A raw code, and a PMU with its terms.

*mem:*_ADDRESS_[*/*_LENGTH_][*:*_ACCESS_]
	A breakpoint.

*'{cycles,instructions}'*
	A group, which is counted over the same time.

# WINDOWS

A window is a stretch during which events are counted. Each name gets a row, with
its instances and the total, minimum, median, 99th percentile and maximum of each
event.

*--gated*, *--control*
	The program writes *enable* and *disable*, or *begin* _NAME_ and *end*, a
	line each, and reads an ack after each. These windows cover the whole target.
	The rest cover one thread.

*--in syscall:*_NAME_[,_NAME_]
	From a system call's entry to its return. A name may be a glob.

*--in func:*[_BINARY_:]_NAME_
	From a function's entry to its outermost return. _NAME_ is a symbol, a name as
	the source has it, or a glob.

*--in usdt:*[_BINARY_:]_PROVIDER_:_START_.._END_
	From one static probe to another. *evtop list usdt:*_BINARY_ lists them.

*--in tp:*_SYSTEM_:_START_.._SYSTEM_:_END_
	From one tracepoint to another.

*--in region*[:_GLOB_]
	From *evtop_begin*() to *evtop_end*(), which <evtop.h> defines. There is
	nothing to link. The files evtop.py, evtop.rs and evtop.go in share/evtop
	do the same for Python, Rust and Go.

# SPLITS

*--by* _KEYS_ splits the event or the *--in* syscalls before it by up to four keys,
with commas between them. The rows are added up in the kernel, and come to the
count. *--sum* _FIELD_ adds up a field of a tracepoint in each row. Both need BPF.

_FIELD_, _FIELD_*:log2*
	A tracepoint's field, or a histogram of it. *evtop explain* lists the fields.

*error*, *path*, *fd*
	A system call's error, its path, and the file or socket behind its descriptor.

*comm*, *pid*, *tid*, *cpu*, *cgroup*
	Whose hit it was. If a field has the same name, write *task.comm* and so on.

*window*, *site*
	The innermost window around the hit, and its place in the program.

After 32,768 keys, further ones share the row (other). The report has the largest
rows, and *--full* prints them all.

# TIME

*--why* splits the time of each thread name and each window into _running_ (on a
CPU), _runnable_ (waiting for a CPU), _blocked_ (waiting for something else) and
_other_ (taken by a hypervisor or an interrupt). It lists the waits by their time,
each with its cause, its place in the program, and who ended it or had the CPU.
Without root, only the parts are known.

The slowest instance of each window is set beside a typical one. *--slowest* says
how many to keep, up to 100; without *--why* they have only their counts.

The report folds its smaller rows to fit a screen or two. *--full* prints them all.

# KEYS

@KEYS@

# EXIT STATUS

The command's own, or 128 plus the number of the signal that killed it. 123 if
it succeeded and a *--budget* is broken, 125 if evtop itself fails, 126 if the
command cannot be run, and 127 if it is not found.

# ENVIRONMENT

*NO_COLOR*
	Unless empty, turns colour off.

*TMPDIR*
	Where the live view keeps a command's output, in a file that has no name. The
	default is /var/tmp.

*EVTOP_BPF_LOG*
	If set, shows what libbpf and the kernel's verifier say.

*PERF_CTL_FD*, *PERF_CTL_ACK_FD*
	Given to the command by *--gated*: the descriptors for commands and for acks.

# FILES

evtop.data
	The recording, unless another is named. Through a link named *perf*, it is
	perf.data.

@DOCDIR@
	The full manual, and example programs. _lab.md_ is a class of 90 minutes on
	counters, software events and tracepoints.

# EXAMPLES

Count a command's faults and switches:

	evtop stat -e page-faults,context-switches -- ls /

Count only inside one system call:

	sudo evtop stat --in syscall:openat -e page-faults -- ls /

Find which files a command fails to open:

	sudo evtop stat --in syscall:openat --by error,path -- ls /

Find what the slowest system calls were waiting for:

	sudo evtop stat --why --in syscall:read,write -- ls /

Find why a command leaves its CPU, without running it as root:

	sudo evtop stat --user nobody --why -- sleep 0.1

Record a command's call chains, and print them for a flame graph tool:

	evtop record -q -g -o - -- ls / | evtop script -i -

Guess how many faults follow a fork, and then get the experiment as a C program:

	evtop explain --experiment copy-on-write --predict

	evtop explain --experiment copy-on-write --program

# SEE ALSO

*perf-stat*(1), *perf-record*(1), *perf-script*(1), *perf_event_open*(2), *bpftrace*(8)
