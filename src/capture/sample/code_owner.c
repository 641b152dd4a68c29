#include "capture/sample/code_owner.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

enum clue {
	OBJECT_NAME,   /* starts with the word */
	OBJECT_FOLDER, /* starts with it, and the object is a library */
	SOURCE_PATH,   /* holds it */
	FUNCTION,      /* starts with it */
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
	{ OWNER_RUNTIME, FUNCTION, "_start$ __libc_ _IO_" },
	/* C++ */
	{ OWNER_RUNTIME, OBJECT_NAME, "libstdc++.so libc++.so libc++abi.so libgcc_s.so" },
	{ OWNER_RUNTIME, SOURCE_PATH, "/include/c++/" },
	{ OWNER_RUNTIME, FUNCTION, "std:: __gnu_cxx:: __cxxabiv1:: __gthread_ __cxa_" },
	/* Rust, which shares std:: */
	{ OWNER_RUNTIME, OBJECT_NAME, "libstd-" },
	{ OWNER_RUNTIME, SOURCE_PATH, "/rustc/ /rustc- /rustlib/ /rust/deps/" },
	{ OWNER_RUNTIME, RUST_PATH,
	  "core:: alloc:: hashbrown:: __rustc:: __rust_ __rdl_ tokio:: mio:: parking_lot" },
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
	/* Other libraries */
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

/* C++ writes the return type of a template first, with a space outside all brackets after it. */
static const char *skip_return_type(const char *function)
{
	const char *name = function;
	int depth = 0;

	for (const char *at = function; *at && !text_starts_with(at, "operator"); at++) {
		if (*at == '(' && !depth && at > name && !text_starts_with(at, "(anonymous"))
			break;
		depth += (strchr("<({[", *at) != NULL) - (strchr(">)}]", *at) != NULL);
		if (*at == ' ' && !depth && !text_starts_with(at + 1, "(") && strchr(at, '('))
			name = at + 1;
	}
	return name;
}

static enum code_owner owner_of_name(const char *function, const char *name, const char *source)
{
	const char *closing = strrchr(function, ')');
	const bool has_parameters = closing && !strpbrk(closing, ":>");

	return find_owner((const char *const[CLUES]){ [SOURCE_PATH] = source,
						      [FUNCTION] = name,
						      [FUNCTION_PART] = function,
						      [RUST_PATH] = has_parameters ? NULL : name,
						      [GO_PACKAGE] = function });
}

/* Rust writes a method as <TYPE as TRAIT>::name, and the author of either may have written it. */
enum code_owner code_owner_of_function(const char *function, const char *source)
{
	if (*function != '<')
		return owner_of_name(function, skip_return_type(function), source);
	const char *as = strstr(function, " as "), *type = find_rust_path(function, as);
	const enum code_owner of_type = type || !as ? owner_of_name(function, type, source)
						    : OWNER_RUNTIME,
			      of_trait =
				      as ? owner_of_name(function, find_rust_path(as, NULL), source)
					 : OWNER_RUNTIME;

	return of_type > of_trait ? of_type : of_trait;
}
