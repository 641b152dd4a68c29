#include "report/time_json.h"

#include "model/time/wait_text.h"

static void put_text_or_null(struct json *json, const char *key, const char *text)
{
	json_text(json, key, *text ? text : NULL);
}

void time_json_parts(struct json *json, const struct time_split *split)
{
	json_number(json, "total_ns", split->total_ns);
	for (enum time_part part = 0; part < TIME_PARTS; part++)
		json_number(json, export_part_key(part).text, split->parts[part]);
}

void time_json_wait(struct json *json, const struct model *model, const struct wait *wait)
{
	const struct cause_site *site = wait->site, *by = wait->culprit_site;

	json_text(json, "state", time_part_name(wait->part));
	json_text(json, "cause", wait->unexplained ? "unlisted" : wait_text_cause(model, wait));
	json_number(json, "ns", wait->ns);
	json_number_if(json, "count", !wait->unexplained, wait->count);
	json_number_if(json, "max_ns", wait->longest_ns, wait->longest_ns);
	put_text_or_null(json, "site", site ? site->info.function : "");
	put_text_or_null(json, "source", site ? site->info.source : "");
	put_text_or_null(json, "by", wait_text_culprit(wait).text);
	put_text_or_null(json, "by_site", by ? by->info.function : "");
}

void time_json_split(struct report *report, struct time_split split)
{
	struct json *json = &report->json;

	if (split.total_ns) {
		json_open(json, "time", JSON_OBJECT);
		time_json_parts(json, &split);
		json_open(json, "waits", JSON_ARRAY);
		VEC_EACH(wait, split.rows) {
			json_open(json, NULL, JSON_OBJECT);
			time_json_wait(json, report->model, wait);
			json_close(json);
			report_spill(report);
		}
		json_close(json);
		json_close(json);
	} else {
		json_text(json, "time", NULL);
	}
	time_split_free(&split);
}
