/*
 * The memory in which evtop.h's markers wait for their answers. Threads that share a pipe of acks
 * take each other's, but a slot has one waiter, and shows who is in a marker and since when.
 * The program may write anything there.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* As in evtop.h. */
enum {
	MARKER_SLOTS = 1024,
	MARKER_SLOT_TRIES = 16, /* from the thread's id on */
	MARKER_PATIENCE_S = 1,  /* before a waiter wakes to see whether evtop is gone */
};

struct marker_slot {
	_Atomic uint32_t tid;     /* a futex; 0 while it is free */
	_Atomic uint32_t sent_us; /* the low bits of CLOCK_MONOTONIC */
};

/* Returns NULL if they cannot be made. Otherwise the caller closes *fd. */
struct marker_slot *marker_slots_new(int *fd);
void marker_slots_free(struct marker_slot *slots);

bool marker_slots_hold(const struct marker_slot *slots, pid_t tid);
void marker_slots_answer_all(struct marker_slot *slots);

uint64_t marker_slot_waited_ns(const struct marker_slot *slot, uint64_t now_ns);
void marker_slot_answer(struct marker_slot *slot);
