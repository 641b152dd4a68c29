#include "base/dynlib.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

static int resolve_all(struct dynlib *library, const struct dynlib_function *functions)
{
	void *handle = dlopen(library->file, RTLD_LAZY);

	if (!handle) {
		const char *why = dlerror();

		/* dlopen() has no errno. It also fails for want of memory or of a descriptor. */
		if (!strstr(why, strerror(ENOENT)))
			return error_set(&library->error, ELIBACC, "cannot load %s", why);
		error_describe(&library->error, "%s is not installed", library->file);
		error_advise(&library->error, "On Debian: sudo apt-get install %s",
			     library->package);
		return -ENOENT;
	}
	for (const struct dynlib_function *function = functions; function->name; function++) {
		void *address = dlsym(handle, function->name);

		if (!address) {
			error_describe(&library->error, "%s is too old: it has no function %s",
				       library->file, function->name);
			error_advise(&library->error, "Upgrade it. On Debian, its package is %s.",
				     library->package);
			return -ENOSYS;
		}
		memcpy(function->pointer, &address, sizeof(address));
	}
	return 0;
}

int dynlib_resolve(struct dynlib *library, const struct dynlib_function *functions,
		   struct error *error)
{
	pthread_mutex_lock(&library->lock);
	if (!library->tried)
		library->code = resolve_all(library, functions);
	library->tried = true;
	pthread_mutex_unlock(&library->lock);
	if (library->code && error)
		*error = library->error;
	return library->code;
}
