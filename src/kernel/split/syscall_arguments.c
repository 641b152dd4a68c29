#include "kernel/split/syscall_arguments.h"

#include <string.h>

#include "base/alloc.h"
#include "kernel/resolve/syscalls.h"

enum {
	LAST_REVIEWED = 470 /* newer headers may name calls that this table has not heard of */
};

/* By name, which holds for every architecture. Of two paths or descriptors, the first is taken. */
static const struct {
	struct split_call call;
	const char *names;
} table[] = {
	{ { .fd = 1 },
	  "accept accept4 bind cachestat close connect copy_file_range dup dup2 dup3 epoll_ctl "
	  "epoll_pwait epoll_pwait2 epoll_wait fadvise64 fallocate fchdir fchmod fchown fcntl "
	  "fdatasync fgetxattr finit_module flistxattr flock fremovexattr fsconfig fsetxattr "
	  "fsmount fstat fstatfs fsync ftruncate getdents getdents64 getpeername getsockname "
	  "getsockopt inotify_rm_watch io_uring_enter io_uring_register ioctl kexec_file_load "
	  "landlock_add_rule landlock_restrict_self listen lseek mq_getsetattr mq_notify "
	  "mq_timedreceive mq_timedsend open_by_handle_at pidfd_getfd pidfd_send_signal pread64 "
	  "preadv preadv2 process_madvise process_mrelease pwrite64 pwritev pwritev2 "
	  "quotactl_fd read readahead readv recvfrom recvmmsg recvmsg sendfile sendmmsg sendmsg "
	  "sendto setns setsockopt shutdown signalfd signalfd4 splice sync_file_range syncfs "
	  "tee timerfd_gettime timerfd_settime vmsplice write writev" },
	{ { .path = 1 },
	  "access acct chdir chmod chown chroot creat getxattr lchown lgetxattr link listxattr "
	  "llistxattr lremovexattr lsetxattr lstat mkdir mknod mq_open mq_unlink open "
	  "pivot_root readlink removexattr rename rmdir setxattr stat statfs swapoff swapon "
	  "truncate umount2 unlink uselib utime utimes" },
	{ { .fd = 1, .path = 2 },
	  "execveat faccessat faccessat2 fchmodat fchmodat2 fchownat file_getattr file_setattr "
	  "fspick futimesat getxattrat inotify_add_watch linkat listxattrat mkdirat mknodat "
	  "mount_setattr move_mount name_to_handle_at newfstatat open_tree open_tree_attr "
	  "openat openat2 readlinkat removexattrat renameat renameat2 setxattrat statx unlinkat "
	  "utimensat" },
	{ { .path = 2 }, "mount quotactl symlink" },
	{ { .fd = 2, .path = 3 }, "symlinkat" },
	{ { .fd = 1, .path = 5 }, "fanotify_mark" },
	{ { CALL_MAPS, .fd = 5 }, "mmap" },
	{ { CALL_EXECUTES, .path = 1 }, "execve" },
};

static bool has_word(const char *words, const char *word)
{
	const size_t length = strlen(word);

	for (const char *at = words; (at = strstr(at, word)); at++)
		if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
			return true;
	return false;
}

struct split_call syscall_arguments_find(uint32_t number)
{
	const char *name = number <= LAST_REVIEWED ? syscalls_name(number) : NULL;

	for (size_t i = 0; name && i < ARRAY_LEN(table); i++)
		if (has_word(table[i].names, name))
			return table[i].call;
	return (struct split_call){ .flags = name ? 0 : CALL_IS_UNKNOWN };
}
