#include "function/code_owner.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

#define RUST_THREAD_START "::__rust_begin_short_backtrace"
#define UNNAMED_CLOSURE "(the thread's closure)"

enum clue {
	OBJECT_NAME,   /* starts with the word */
	OBJECT_FOLDER, /* starts with it, and the object is a library */
	SOURCE_PATH,   /* holds it */
	FUNCTION,      /* starts with it */
	SOURCELESS,    /* the function starts with it, and has no debug information */
	FUNCTION_PART, /* holds it */
	RUST_PATH,     /* the function starts with it, and has no parameters as one of C++ would */
	GO_PACKAGE,    /* the function is in that package or in one below it */
	CLUES,
};

/*
 * The first row that fits decides. Its words have spaces between them, so within a word a tab
 * stands for a space. A final $ is the end of the text.
 */
static const struct runtime_row {
	enum code_owner owner;
	enum clue clue;
	const char *words;
} runtimes[] = {
	/* C */
	{ OWNER_C_LIBRARY, OBJECT_NAME, "libc.so libc-2. libpthread ld- [vdso]" },
	{ OWNER_RUNTIME, SOURCE_PATH, "-linux-gnu/bits/ /usr/include/bits/ /lib/gcc/ /lib/clang/" },
	{ OWNER_C_LIBRARY, FUNCTION, "_start$" },
	{ OWNER_RUNTIME, FUNCTION, "__libc_ _IO_" },
	/* C++ */
	{ OWNER_RUNTIME, OBJECT_NAME, "libstdc++.so libc++.so libc++abi.so libgcc_s.so" },
	{ OWNER_RUNTIME, SOURCE_PATH, "/include/c++/" },
	{ OWNER_RUNTIME, FUNCTION, "std:: __gnu_cxx:: __cxxabiv1:: __gthread_ __cxa_" },
	/* Rust, which shares std:: */
	{ OWNER_RUNTIME, OBJECT_NAME, "libstd-" },
	{ OWNER_RUNTIME, SOURCE_PATH, "/rustc/ /rustc- /rustlib/ /rust/deps/" },
	{ OWNER_RUNTIME, RUST_PATH,
	  "core:: alloc:: hashbrown:: __rustc:: __rust_ __rdl_ "
	  "addr2line:: adler2:: gimli:: miniz_oxide:: object::read:: rustc_demangle::" },
	/* Go */
	{ OWNER_RUNTIME, GO_PACKAGE,
	  "archive bufio bytes compress container context crypto database encoding errors fmt hash "
	  "internal io log maps math mime net os path reflect regexp runtime slices sort strconv "
	  "strings sync syscall text time unicode vendor golang.org/x" },
	{ OWNER_RUNTIME, SOURCE_PATH, "/src/runtime/asm_ /src/runtime/sys_linux_" },
	/* Node */
	{ OWNER_RUNTIME, OBJECT_NAME, "node$ nodejs$ libnode.so" },
	{ OWNER_RUNTIME, FUNCTION, "Builtin: BytecodeHandler: Stub: Handler:" },
	{ OWNER_RUNTIME, FUNCTION_PART, "\tnode:" },
	/* Java */
	{ OWNER_RUNTIME, OBJECT_NAME, "java$ libjvm.so libjli.so libjava.so libnio.so libnet.so" },
	{ OWNER_RUNTIME, FUNCTION, "Interpreter$ StubRoutines" },
	{ OWNER_RUNTIME, FUNCTION_PART, "\tjava. \tjdk. \tsun." },
	/* The C library in a static program, as far as a thread waits in it */
	{ OWNER_RUNTIME, SOURCELESS,
	  "__ _int_ _dl_ pthread_ start_thread$ clone$ clone3$ syscall$ clock_nanosleep$ nanosleep$ "
	  "usleep$ sleep$ pause$ sched_yield$ sem_wait$ sem_timedwait$ sigsuspend$ sigwait$ "
	  "sigtimedwait$ read$ readv$ pread$ pread64$ write$ writev$ pwrite$ pwrite64$ open$ open64$ "
	  "close$ fsync$ fdatasync$ flock$ poll$ ppoll$ select$ pselect$ epoll_wait$ epoll_pwait$ "
	  "accept$ accept4$ connect$ recv$ recvfrom$ recvmsg$ send$ sendto$ sendmsg$ wait$ wait4$ "
	  "waitpid$ waitid$ fgets$ fread$ fwrite$ fflush$ puts$ printf$ fprintf$ malloc$ free$" },
	/* Other libraries */
	{ OWNER_LIBRARY, RUST_PATH, "tokio:: mio:: parking_lot" },
	{ OWNER_LIBRARY, OBJECT_FOLDER, "/usr/lib /lib" },
	{ OWNER_LIBRARY, SOURCE_PATH, "/usr/include/ /.cargo/registry/ /.cargo/git/ /pkg/mod/" },
	{ OWNER_LIBRARY, FUNCTION_PART, "/node_modules/" },
};

static bool starts_with_word(const char *text, const char *word, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (text[i] != (word[i] == '$' ? '\0' : word[i] == '\t' ? ' ' : word[i]))
			return false;
	return true;
}

static bool fits_word(enum clue clue, const char *text, const char *word, size_t length)
{
	if (clue == GO_PACKAGE)
		return starts_with_word(text, word, length) &&
		       (text[length] == '.' || text[length] == '/');
	if (clue != SOURCE_PATH && clue != FUNCTION_PART)
		return starts_with_word(text, word, length);
	for (; *text; text++)
		if (starts_with_word(text, word, length))
			return true;
	return false;
}

/* `texts` has one for each kind of clue, or NULL. */
static enum code_owner find_owner(const char *const texts[CLUES])
{
	for (const struct runtime_row *row = runtimes; row < runtimes + ARRAY_LEN(runtimes); row++)
		for (const char *word = row->words; texts[row->clue] && *word;) {
			const size_t length = strcspn(word, " ");

			if (fits_word(row->clue, texts[row->clue], word, length))
				return row->owner;
			word += length + (word[length] == ' ');
		}
	return OWNER_PROGRAM;
}

enum code_owner code_owner_of_object(const char *path, bool is_executable)
{
	const enum code_owner owner = find_owner((const char *const[CLUES]){
		[OBJECT_NAME] = basename(path), [OBJECT_FOLDER] = is_executable ? NULL : path });

	return is_executable && owner == OWNER_C_LIBRARY ? OWNER_PROGRAM : owner;
}

/* Where the first path of Rust starts, as in "<&mut app::Log as", or NULL if the text has none. */
static const char *find_rust_path(const char *text, const char *end)
{
	const char *path = strstr(text, "::");

	if (!path || (end && path > end))
		return NULL;
	while (path > text && !strchr("<&[( ", path[-1]))
		path--;
	return path;
}

static enum code_owner owner_of_name(const char *function, const char *name, const char *source)
{
	const char *closing = strrchr(function, ')');
	const bool has_parameters = closing && !strpbrk(closing, ":>");

	return find_owner((const char *const[CLUES]){ [SOURCE_PATH] = source,
						      [FUNCTION] = name,
						      [SOURCELESS] = source ? NULL : name,
						      [FUNCTION_PART] = function,
						      [RUST_PATH] = has_parameters ? NULL : name,
						      [GO_PACKAGE] = function });
}

/* The first type that is written with that mark, as in <int, main::{lambda()#1}>; or empty. */
static struct function_text find_argument(const char *function, const char *mark)
{
	struct function_text found = { "" };
	const char *start = function, *at = function;

	while (*at && !text_starts_with(at, mark)) {
		if (strchr("<, ", *at) && !text_starts_with(at, " const::"))
			start = at + 1;
		at = *at == '(' ? function_text_skip_brackets(at) : at + 1;
	}
	if (!*at || start == function)
		return found;
	while (*at && !strchr(",>", *at))
		at = strchr("<({", *at) ? function_text_skip_brackets(at) : at + 1;
	TEXT_FORMAT(found.text, "%.*s", (int)(at - start), start);
	return found;
}

struct function_text code_owner_wrapped(const char *function)
{
	static const struct wrapper {
		const char *name, *method, *mark;
	} wrappers[] = {
		{ "std::thread::_State_impl<", ">::_M_run(", "{lambda(" },
		{ "std::_Function_handler<", ">::_M_invoke(", "{lambda(" },
		{ "std::thread::_State_impl<", ">::_M_run(", "$_" },
		{ "std::_Function_handler<", ">::_M_invoke(", "$_" },
		{ "std::sys", RUST_THREAD_START, "{closure#" },
	};

	for (const struct wrapper *row = wrappers; row < wrappers + ARRAY_LEN(wrappers); row++) {
		if (!text_starts_with(function, row->name) || !strstr(function, row->method))
			continue;
		const struct function_text found = find_argument(function, row->mark);

		/* Where a scope is a template's, only its last part has been found. */
		if (isalpha((unsigned char)*found.text) && strstr(found.text, "::") &&
		    !strpbrk(found.text, "<>") &&
		    owner_of_name(found.text, found.text, NULL) == OWNER_PROGRAM)
			return found;
	}
	return text_starts_with(function, "std::sys") && strstr(function, RUST_THREAD_START)
		       ? (struct function_text){ UNNAMED_CLOSURE }
		       : (struct function_text){ "" };
}

/* Rust writes a method as <TYPE as TRAIT>::name, and the author of either may have written it. */
enum code_owner code_owner_of_function(const char *function, const char *source)
{
	const struct function_text wrapped = code_owner_wrapped(source ? "" : function);

	/* A closure that has no name may be a library's. */
	if (*wrapped.text)
		return text_equal(wrapped.text, UNNAMED_CLOSURE) ? OWNER_LIBRARY : OWNER_PROGRAM;
	if (*function != '<')
		return owner_of_name(function,
				     strchr(function, '(')
					     ? function + function_text_parts(function).start
					     : function,
				     source);
	const char *as = strstr(function, " as "), *type = find_rust_path(function, as);
	const enum code_owner of_type = type || !as ? owner_of_name(function, type, source)
						    : OWNER_RUNTIME,
			      of_trait =
				      as ? owner_of_name(function, find_rust_path(as, NULL), source)
					 : OWNER_RUNTIME;

	return of_type > of_trait ? of_type : of_trait;
}
