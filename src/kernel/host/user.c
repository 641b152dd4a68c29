#include "kernel/host/user.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/host/self.h"

static void find_groups(struct user *user)
{
	int count = 1;

	/* Given too little room, it fails and says how much it needs. */
	do
		VEC_RESIZE(user->groups, (size_t)count);
	while (getgrouplist(user->name, user->gid, user->groups.at, &count) < 0 &&
	       (size_t)count > user->groups.len);
	if ((size_t)count < user->groups.len)
		user->groups.len = (size_t)count;
}

int user_find(struct user **found, const char *name, struct error *error)
{
	const struct passwd *entry = getpwnam(name);
	struct user *user;
	uint64_t number;

	if (!entry && text_to_u64(name, &number) && number < UINT32_MAX)
		entry = getpwuid((uid_t)number);
	/* To setresuid(), an id of -1 means "stay as you are". */
	if (!entry || entry->pw_uid == (uid_t)-1 || entry->pw_gid == (gid_t)-1) {
		error_describe(error, "there is no user '%s'", name);
		error_advise(error, "`getent passwd` lists them. Under sudo, you are $SUDO_USER.");
		return -ENOENT;
	}
	user = *found = alloc_array(1, sizeof(*user));
	user->name = alloc_string(entry->pw_name);
	user->home = alloc_string(entry->pw_dir);
	user->uid = entry->pw_uid;
	user->gid = entry->pw_gid;
	find_groups(user);
	return 0;
}

void user_free(struct user *user)
{
	if (!user)
		return;
	free(user->name);
	free(user->home);
	VEC_FREE(user->groups);
	free(user);
}

void user_announce(const struct user *user, name_list *environment)
{
	*VEC_PUSH(*environment) = alloc_printf("HOME=%s", user->home);
	*VEC_PUSH(*environment) = alloc_printf("USER=%s", user->name);
	*VEC_PUSH(*environment) = alloc_printf("LOGNAME=%s", user->name);
}

int user_give(const struct user *user, int fd, struct error *error)
{
	if (fd < 0 || fchown(fd, user->uid, user->gid) == 0)
		return 0;
	return error_from_errno(error, "cannot hand the command's descriptors to %s", user->name);
}

int user_become(const struct user *user)
{
	if (setgroups(user->groups.len, user->groups.at) ||
	    setresgid(user->gid, user->gid, user->gid) ||
	    setresuid(user->uid, user->uid, user->uid))
		return -errno;
	/* Leaving root keeps the inheritable set, and under some securebits all the others. */
	return self_drop_capabilities();
}

void user_print(uid_t uid, char *to, size_t size)
{
	struct passwd entry, *found = NULL;
	char strings[4096];

	if (!getpwuid_r(uid, &entry, strings, sizeof(strings), &found) && found)
		text_copy(to, size, found->pw_name);
	else
		text_format(to, size, "%u", uid);
}
