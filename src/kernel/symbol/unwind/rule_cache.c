#include "kernel/symbol/unwind/rule_cache.h"

#include "base/text.h"

static bool look_up(struct symbolizer *symbolizer, struct user_address at, bool is_return,
		    struct unwind_rule *rule)
{
	struct mapping *mapping = address_spaces_find(&symbolizer->spaces, at.pid,
						      at.address - is_return, at.time_ns);

	if (!mapping)
		return false;
	struct unwind_table *table =
		file_cache_find(&symbolizer->files, mapping, at.pid, true)->unwind;

	/* A JIT's code may well keep frame pointers. That of a file which cannot be read seldom
	 * does. */
	if (table)
		*rule = *unwind_table_rule(table, at.address - mapping->start + mapping->offset,
					   is_return);
	else if (mapping_is_anonymous(mapping) || text_equal(mapping->path, "[vdso]"))
		*rule = (struct unwind_rule){ .kind = RULE_NONE };
	else
		*rule = (struct unwind_rule){ .kind = RULE_UNUSABLE };
	return true;
}

bool rule_cache_find(struct rule_cache *cache, struct symbolizer *symbolizer,
		     struct user_address at, bool is_return, struct unwind_rule *rule)
{
	const uint64_t mixed = (at.address + (uint32_t)at.pid) * UINT64_C(0x9e3779b97f4a7c15);
	struct known_rule *known = cache ? &cache->known[(mixed >> 32) % RULE_CACHE_SIZE] : NULL;

	if (known && at.address && known->address == at.address && known->pid == at.pid &&
	    known->is_return == is_return && known->changes == symbolizer->changes) {
		*rule = known->rule;
		return true;
	}
	if (!look_up(symbolizer, at, is_return, rule))
		return false;
	if (known)
		*known = (struct known_rule){ at.address, symbolizer->changes, at.pid, is_return,
					      *rule };
	return true;
}
