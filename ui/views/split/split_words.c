#include "ui/views/split/split_words.h"

#include <sys/param.h>

#include "base/text.h"
#include "ui/widgets/amount.h"

struct split_phrase split_words_title(const struct split_info *info, bool named)
{
	struct split_phrase title;

	TEXT_COPY(title.text, named ? info->name : "");
	for (size_t key = 0; key < info->key_count; key++)
		TEXT_APPEND(title.text, "%s %s",
			    key     ? ","
			    : named ? " by"
				    : "by",
			    info->keys[key].name);
	if (*info->sum)
		TEXT_APPEND(title.text, "%ssum of %s", *title.text ? ", " : "", info->sum);
	return title;
}

struct split_phrase split_words_period(const struct model *model, const struct split *split,
				       uint64_t from_ns)
{
	const struct number since = amount_clock(model->origin_ns + MAX(split->since_ns, from_ns));
	const struct number until = amount_clock(model->origin_ns + split->until_ns);
	struct split_phrase period;

	if (split->ended && from_ns >= split->until_ns)
		TEXT_FORMAT(period.text, "ended at %s", until.text);
	else if (split->ended)
		TEXT_FORMAT(period.text, "%s to %s, ended", since.text, until.text);
	else
		TEXT_FORMAT(period.text, "since %s",
			    model->origin_ns || split->since_ns || from_ns ? since.text
									   : "the start");
	return period;
}
