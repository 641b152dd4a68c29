/* The account that a command runs as, when that is not evtop's own. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/file.h"

struct user {
	char *name, *home;
	uid_t uid;
	gid_t gid;
	VEC(gid_t) groups;
};

/* By name, or else by number. Free the result with user_free(), which also takes NULL. */
int user_find(struct user **found, const char *name, struct error *error);
void user_free(struct user *user);

/* Writes the name, or else the number. It may have to wait for a directory server. */
void user_print(uid_t uid, char *to, size_t size);

/* Appends the NAME=VALUE pairs that tell a program whose it is. */
void user_announce(const struct user *user, name_list *environment);

/* Lets the user open evtop's own pipe or file again, as /dev/stderr and /proc/PID/fd do. */
int user_give(const struct user *user, int fd, struct error *error);

/* In a forked child: takes the user's ids for good, and keeps no capability. 0 or -errno. */
int user_become(const struct user *user);
