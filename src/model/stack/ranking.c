#include "model/stack/ranking.h"

#include <string.h>
#include <sys/param.h>

#include "base/number.h"
#include "base/text.h"
#include "function/function_text.h"
#include "model/model.h"
#include "stream/chain_end.h"

/* Stands in a chain for the callers that it lacks. */
#define MISSING_CALLERS UINT32_MAX

enum {
	SAMPLES_PER_FEW = 50,  /* any run has a few cut chains, as from its exec */
	SAMPLES_PER_MANY = 10, /* a share for which a runtime's flags are worth naming */
};

struct search {
	const struct model *model;
	struct profile_query query;
	struct intern thread_names; /* those in focus */
};

static struct search search_for(const struct model *model, struct profile_query query)
{
	return (struct search){ model, query, focus_thread_names(model) };
}

/* Reads the start of a key of `sums` or `chains`, and tells whether the query covers it. */
static bool read_sum(const struct search *search, const struct intern *table, uint32_t number,
		     struct profile_sum *sum)
{
	const char *window = search->query.window;

	memcpy(sum, intern_key(table, number), sizeof(*sum));
	return sum->event == search->query.event &&
	       (!window || profile_is_inside(&search->model->profile, sum->scope, window)) &&
	       focus_admits_name(search->model, &search->thread_names, sum->comm);
}

static size_t depth_of(const struct profile *profile, uint32_t chain)
{
	return (intern_size(&profile->chains, chain) - sizeof(struct profile_sum)) /
	       sizeof(uint32_t);
}

static uint32_t marked_function_at(const struct profile *profile, uint32_t chain, size_t depth)
{
	uint32_t function;

	memcpy(&function,
	       intern_key(&profile->chains, chain) + sizeof(struct profile_sum) +
		       depth * sizeof(function),
	       sizeof(function));
	return function;
}

static uint32_t function_at(const struct profile *profile, uint32_t chain, size_t depth)
{
	return marked_function_at(profile, chain, depth) & ~PROFILE_INLINED;
}

/* What the keys of the query keep of a function. */
static struct hot_function row_of(const struct search *search, uint32_t function, const char *comm)
{
	const unsigned keys = search->query.keys;
	struct hot_function row = { .frame = profile_function(search->model, function) };

	if (keys & RANK_COMMAND)
		TEXT_COPY(row.comm, comm);
	if (!(keys & RANK_OBJECT))
		row.frame.object = row.frame.path = "";
	if (!(keys & RANK_FUNCTION)) {
		row.frame.function = "";
		row.frame.kernel = false;
	}
	return row;
}

static int compare_names(const struct hot_function *a, const struct hot_function *b)
{
	int order;

	if ((order = strcmp(a->frame.function, b->frame.function)) ||
	    (order = strcmp(a->frame.path, b->frame.path)) || (order = strcmp(a->comm, b->comm)))
		return order;
	return a->frame.kernel - b->frame.kernel;
}

static int compare_rows(const void *left, const void *right)
{
	const struct hot_function *a = left, *b = right;

	if (a->with_callees.period != b->with_callees.period)
		return a->with_callees.period > b->with_callees.period ? -1 : 1;
	if (a->weight.period != b->weight.period)
		return a->weight.period > b->weight.period ? -1 : 1;
	return compare_names(a, b);
}

struct tally {
	struct ranking ranking;
	struct intern keys; /* of its rows */
};

/* Equal texts of the frame table are at one address, so the addresses will do as a key. */
static uint32_t find_row(struct tally *tally, struct hot_function row)
{
	struct {
		const char *function, *path;
		uint64_t kernel;
		char comm[sizeof(row.comm)];
	} key = { row.frame.function, row.frame.path, row.frame.kernel, "" };
	uint32_t number;

	memcpy(key.comm, row.comm, sizeof(key.comm));
	number = intern_add(&tally->keys, &key, sizeof(key));
	if (number >= tally->ranking.rows.len)
		*VEC_PUSH(tally->ranking.rows) = row;
	return number;
}

/* A row counts once in a chain, however often it is there. That of its sum has counted already. */
static void add_callers(struct tally *tally, const struct search *search)
{
	const struct profile *profile = &search->model->profile;
	VEC(uint32_t) counted_in = { 0 }; /* by row: a chain, plus one */
	struct profile_sum sum;

	for (uint32_t chain = 0; chain < profile->chain_weights.len; chain++) {
		if (!read_sum(search, &profile->chains, chain, &sum))
			continue;
		const uint32_t own = find_row(tally, row_of(search, sum.function, sum.comm));

		for (size_t depth = 0; depth < depth_of(profile, chain); depth++) {
			const uint32_t row =
				find_row(tally, row_of(search, function_at(profile, chain, depth),
						       sum.comm));

			VEC_RESIZE(counted_in, tally->ranking.rows.len);
			if (row != own && counted_in.at[row] != chain + 1)
				sample_weight_add(&tally->ranking.rows.at[row].with_callees,
						  profile->chain_weights.at[chain]);
			counted_in.at[row] = chain + 1;
		}
	}
	VEC_FREE(counted_in);
}

static void note_runtime(struct ranking *ranking, struct frame_text frame, const char *comm,
			 uint64_t samples)
{
	ranking->has_java |= text_equal(frame.object, "libjvm.so") || text_equal(comm, "java");
	ranking->has_node |= text_starts_with(frame.object, "libnode.so") ||
			     text_equal(frame.object, "node") || text_equal(comm, "node");
	if (text_equal(frame.path, "[jit]") && text_equal(frame.function, PROFILE_UNKNOWN))
		ranking->unnamed_generated += samples;
}

struct ranking profile_rank(const struct model *model, struct profile_query query)
{
	const struct profile *profile = &model->profile;
	struct search search = search_for(model, query);
	struct tally tally = { 0 };
	struct ranking *ranking = &tally.ranking;
	struct profile_sum sum;

	for (uint32_t number = 0; number < profile->weights.len; number++) {
		const struct sample_weight weight = profile->weights.at[number];

		if (!read_sum(&search, &profile->sums, number, &sum))
			continue;
		const uint32_t row = find_row(&tally, row_of(&search, sum.function, sum.comm));

		sample_weight_add(&ranking->rows.at[row].weight, weight);
		sample_weight_add(&ranking->rows.at[row].with_callees, weight);
		sample_weight_add(&ranking->total, weight);
		ranking->ends[sum.end] += weight.samples;
		note_runtime(ranking, profile_function(model, sum.function), sum.comm,
			     weight.samples);
		if (sum.without_callers)
			ranking->without_callers += weight.samples;
	}
	if (query.with_callees)
		add_callers(&tally, &search);
	intern_free(&tally.keys);
	intern_free(&search.thread_names);
	VEC_SORT(ranking->rows, compare_rows);
	return *ranking;
}

uint64_t ranking_cut_chains(const struct ranking *ranking)
{
	return ranking->total.samples - ranking->ends[CHAIN_UNCHECKED] - ranking->ends[CHAIN_WHOLE];
}

bool ranking_has_many_cut(const struct ranking *ranking)
{
	return ranking_cut_chains(ranking) >
	       MAX(ranking->total.samples / SAMPLES_PER_FEW, ranking->ends[CHAIN_WHOLE] ? 1 : 0);
}

struct chain_text ranking_describe_generated(const struct ranking *ranking)
{
	struct chain_text said = { "" };

	if (ranking->unnamed_generated <= ranking->total.samples / SAMPLES_PER_MANY)
		return said;
	TEXT_FORMAT(said.text,
		    "%s of the samples are in generated code that /tmp/perf-PID.map does not name.",
		    number_share(ranking->unnamed_generated, ranking->total.samples).text);
	if (ranking->has_java)
		TEXT_APPEND(
			said.text,
			" Java writes that map with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit.");
	if (ranking->has_node)
		TEXT_APPEND(said.text, " Node writes that map with --perf-basic-prof.");
	return said;
}

/* With the flag, a JVM still has a few stubs that keep no frame pointer. */
static const char *remedy_for(const struct ranking *ranking, unsigned end)
{
	if (end == CHAIN_CUT_NO_TABLE && ranking->has_java &&
	    ranking->ends[end] > ranking->total.samples / SAMPLES_PER_MANY)
		return "For Java, use -XX:+PreserveFramePointer.";
	return chain_end_words(end)->remedy;
}

struct chain_text ranking_describe_chains(const struct ranking *ranking)
{
	const uint64_t samples = ranking->total.samples, cut = ranking_cut_chains(ranking);
	struct chain_text said = { "" };
	const char *joint = ":";
	unsigned commonest = CHAIN_ENDS;

	if (!cut) {
		if (samples && ranking->ends[CHAIN_WHOLE] == samples)
			TEXT_COPY(said.text, "All call chains are whole.");
		return said;
	}
	if (!ranking_has_many_cut(ranking)) {
		TEXT_FORMAT(said.text, "All call chains but %s are whole.", number_plain(cut).text);
		return said;
	}
	TEXT_FORMAT(said.text, "%s of the call chains are cut", number_share(cut, samples).text);
	for (unsigned end = CHAIN_WHOLE + 1; end <= CHAIN_ENDS; end++) {
		if (!ranking->ends[end])
			continue;
		if (ranking->ends[end] != cut)
			TEXT_APPEND(said.text, "%s %s", joint,
				    number_share(ranking->ends[end], samples).text);
		TEXT_APPEND(said.text, " because %s", chain_end_words(end)->reason);
		joint = ";";
		if (ranking->ends[end] > ranking->ends[commonest])
			commonest = end;
	}
	const char *remedy = remedy_for(ranking, commonest);

	TEXT_APPEND(said.text, ".%s%s", *remedy ? " " : "", remedy);
	return said;
}

/* A chain, and how far out a tree has followed it. */
struct cursor {
	uint32_t chain, depth;
	uint32_t function; /* the one there */
};

/* Cursors that are at one function. */
struct branch {
	struct cursor *cursors;
	size_t count;
	struct caller line;
};

struct tree {
	const struct model *model;
	uint64_t least_period;
	uint32_t *alike; /* by function: the first that reads the same, as late names make some */
	caller_list lines;
};

static int compare_cursors(const void *left, const void *right)
{
	const struct cursor *a = left, *b = right;

	return (a->function > b->function) - (a->function < b->function);
}

static int compare_branches(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	if (a->line.weight.period != b->line.weight.period)
		return a->line.weight.period > b->line.weight.period ? -1 : 1;
	return compare_cursors(a->cursors, b->cursors);
}

/* Moves each cursor to its caller, and returns how many have one. They are then the first. */
static size_t step_out(const struct tree *tree, struct cursor *cursors, size_t count)
{
	const struct profile *profile = &tree->model->profile;
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		struct cursor cursor = cursors[i];
		struct profile_sum sum;

		if (cursor.function == MISSING_CALLERS)
			continue;
		memcpy(&sum, intern_key(&profile->chains, cursor.chain), sizeof(sum));
		if (++cursor.depth < depth_of(profile, cursor.chain))
			cursor.function =
				tree->alike[function_at(profile, cursor.chain, cursor.depth)];
		else if (sum.end > CHAIN_WHOLE)
			cursor.function = MISSING_CALLERS;
		else
			continue;
		cursors[kept++] = cursor;
	}
	return kept;
}

static bool is_inlined_in_all(const struct profile *profile, const struct cursor *cursors,
			      size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (cursors[i].function == MISSING_CALLERS ||
		    !(marked_function_at(profile, cursors[i].chain, cursors[i].depth) &
		      PROFILE_INLINED))
			return false;
	return count;
}

typedef VEC(struct branch) branch_list;

/* Heaviest first. The small ones are summed up in the last, or left out if even that is small. */
static branch_list find_branches(const struct tree *tree, struct cursor *cursors, size_t count)
{
	const struct profile *profile = &tree->model->profile;
	const struct frame_text none = frames_text(&tree->model->frames, 0);
	struct branch rest = { .line.frame = none };
	branch_list branches = { 0 };

	if (count)
		qsort(cursors, count, sizeof(*cursors), compare_cursors);
	for (size_t at = 0; at < count;) {
		const uint32_t function = cursors[at].function;
		struct branch branch = { .cursors = cursors + at };

		for (; at < count && cursors[at].function == function; at++, branch.count++)
			sample_weight_add(&branch.line.weight,
					  profile->chain_weights.at[cursors[at].chain]);
		branch.line.frame = function == MISSING_CALLERS
					    ? none
					    : profile_function(tree->model, function);
		branch.line.frame.inlined =
			is_inlined_in_all(profile, branch.cursors, branch.count);
		if (branch.line.weight.period >= tree->least_period) {
			*VEC_PUSH(branches) = branch;
		} else {
			sample_weight_add(&rest.line.weight, branch.line.weight);
			rest.line.others++;
		}
	}
	VEC_SORT(branches, compare_branches);
	if (rest.line.others &&
	    (branches.len != 1 || rest.line.weight.period >= tree->least_period))
		*VEC_PUSH(branches) = rest;
	return branches;
}

/* A sole caller stays in its branch, or a deep chain would run off the screen. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than STACK_DEPTH_MAX */
static void add_lines(struct tree *tree, struct cursor *cursors, size_t count, const char *guide)
{
	branch_list branches = find_branches(tree, cursors, step_out(tree, cursors, count));
	const bool forks = branches.len > 1;

	VEC_EACH(branch, branches) {
		const bool last = branch == branches.at + branches.len - 1;
		char below[sizeof(branch->line.guide)];

		TEXT_FORMAT(branch->line.guide, "%s%s", guide, !forks ? "" : last ? "L" : "T");
		TEXT_FORMAT(below, "%s%s", guide, !forks ? "" : last ? " " : "|");
		*VEC_PUSH(tree->lines) = branch->line;
		add_lines(tree, branch->cursors, branch->count, below);
	}
	VEC_FREE(branches);
}

/* Fills in tree->alike. Returns whether the row's function is in the profile, and its number. */
static bool find_alike(struct tree *tree, const struct hot_function *row, uint32_t *of_row)
{
	const size_t count = tree->model->profile.functions.ends.len;
	VEC(uint32_t) firsts = { 0 }; /* by row of the tally */
	struct tally tally = { 0 };
	bool found = false;

	tree->alike = alloc_array(count, sizeof(*tree->alike));
	for (uint32_t function = 0; function < count; function++) {
		struct hot_function named = { .frame = profile_function(tree->model, function) };
		const uint32_t number = find_row(&tally, named);

		if (number >= firsts.len)
			*VEC_PUSH(firsts) = function;
		tree->alike[function] = firsts.at[number];
		TEXT_COPY(named.comm, row->comm);
		if (!found && (found = !compare_names(&named, row)))
			*of_row = function;
	}
	VEC_FREE(firsts);
	VEC_FREE(tally.ranking.rows);
	intern_free(&tally.keys);
	return found;
}

caller_list profile_callers(const struct model *model, struct profile_query query,
			    const struct hot_function *row, uint64_t least_period)
{
	const struct profile *profile = &model->profile;
	struct search search = search_for(model, query);
	struct tree tree = { .model = model, .least_period = least_period };
	VEC(struct cursor) cursors = { 0 };
	struct profile_sum sum;
	uint32_t function = 0;
	const bool found = find_alike(&tree, row, &function);

	for (uint32_t chain = 0; found && chain < profile->chain_weights.len; chain++) {
		const size_t end = depth_of(profile, chain);
		uint32_t depth = 0;

		if (!read_sum(&search, &profile->chains, chain, &sum) ||
		    (!query.with_callees && tree.alike[sum.function] != function) ||
		    (query.keys & RANK_COMMAND && !text_equal(sum.comm, row->comm)))
			continue;
		while (depth < end && tree.alike[function_at(profile, chain, depth)] != function)
			depth++;
		if (depth < end)
			*VEC_PUSH(cursors) = (struct cursor){ chain, depth, function };
	}
	*VEC_PUSH(tree.lines) =
		(struct caller){ .frame = row->frame,
				 .weight = query.with_callees ? row->with_callees : row->weight };
	tree.lines.at[0].frame.inlined = is_inlined_in_all(profile, cursors.at, cursors.len);
	add_lines(&tree, cursors.at, cursors.len, "");
	VEC_FREE(cursors);
	free(tree.alike);
	intern_free(&search.thread_names);
	return tree.lines;
}

struct caller_label caller_label(const struct caller *caller, size_t room)
{
	const char *mark = caller->frame.inlined ? " (inlined)" : "";
	const struct frame_text *frame = &caller->frame;
	struct caller_label label;

	if (text_equal(frame->function, PROFILE_UNKNOWN) &&
	    !text_equal(frame->path, PROFILE_UNKNOWN))
		TEXT_FORMAT(label.text, PROFILE_UNKNOWN " in %s", frame->object);
	else if (*frame->function)
		TEXT_FORMAT(label.text, "%s%s",
			    room == SIZE_MAX ? frame->function
					     : function_text_shorten(frame->function,
								     room - MIN(room, strlen(mark)))
						       .text,
			    mark);
	else if (caller->others)
		TEXT_FORMAT(label.text, "(%zu small branch%s)", caller->others,
			    caller->others == 1 ? "" : "es");
	else
		TEXT_COPY(label.text, "(the chain is cut here)");
	return label;
}
