/* What thread_watch.c does for thread_watch_look.c. */
#pragma once

#include "capture/count/thread_watch.h"
#include "kernel/host/procfs.h"

struct thread_sighting {
	struct thread_look look;
	struct proc_stat stat;
	bool dead;
};

/* Returns false if the thread is gone. */
bool thread_sighting_read(pid_t pid, pid_t tid, struct thread_sighting *seen);

struct watched_thread *thread_watch_look_up(const struct thread_watch *watch, pid_t tid);
void thread_watch_begin_round(struct thread_watch *watch);

/* Takes in a thread whose birth no record told of. Returns NULL if it is dead. */
struct watched_thread *thread_watch_adopt(struct thread_watch *watch, pid_t pid, pid_t tid);
/* For a thread that has run, since no other can have any that are new. */
void thread_watch_adopt_offspring(struct thread_watch *watch, const struct watched_thread *thread);

/* The thread stays in watch->threads until the round ends. `zombie` may be NULL. */
void thread_watch_end(struct thread_watch *watch, struct watched_thread *thread,
		      const struct thread_look *zombie, uint64_t time_ns);
