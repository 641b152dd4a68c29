/* Adds events to a live run, and removes them. */
#include "base/text.h"
#include "ui/ui.h"

/* "page-faults", or "sched:sched_switch and 27 more". */
static void add_names(char *to, size_t size, const struct addition_part *part)
{
	text_append(to, size, "%s", part->first.name);
	if (part->count > 1)
		text_append(to, size, " and %zu more", part->count - 1);
}

static void tell(struct ui *ui, const struct addition *addition)
{
	const struct addition_part *added = &addition->added, *present = &addition->present;
	const struct addition_part *refused = &addition->refused;
	char text[sizeof(ui->notice)] = "";

	if (added->count) {
		TEXT_COPY(text, "Added ");
		add_names(text, sizeof(text), added);
		TEXT_APPEND(text, "%s. ",
			    added->first.status == STATUS_USER_ONLY ? ", in user mode only" : "");
	}
	if (present->count) {
		add_names(text, sizeof(text), present);
		TEXT_APPEND(text, " %s already counted. ", present->count > 1 ? "are" : "is");
	}
	if (refused->count) {
		TEXT_APPEND(text, "Cannot count ");
		add_names(text, sizeof(text), refused);
		TEXT_APPEND(text, " (%s): %s", status_name(refused->first.status),
			    refused->first.note);
	}
	ui_notify(ui, refused->count ? INK_WARNING : INK_GOOD, "%s", text_trim(text));
}

void ui_add_event(struct ui *ui, const char *name)
{
	struct addition addition = { 0 };
	struct error error = { 0 };

	if (!ui_is_live(ui, "add an event"))
		return;
	if (ui->host->add_event(ui->host->context, name, &addition, &error)) {
		ui_complain(ui, &error);
		return;
	}
	tell(ui, &addition);
	if (addition.added.count || addition.present.count)
		ui->awaited_event =
			1 + (addition.added.count ? addition.added : addition.present).id;
}

void ui_select_added(struct ui *ui, const struct model *shown)
{
	if (!ui->awaited_event || ui->awaited_event > shown->events.len)
		return;
	ui->event = ui->awaited_event - 1;
	ui->topic = shown->events.at[ui->event].info;
	ui->awaited_event = 0;
}

void ui_keep_selection(struct ui *ui)
{
	if (ui->view == VIEW_EVENTS)
		ui->awaited_event = 0;
}

void ui_remove_event(struct ui *ui, size_t id, const char *name)
{
	if (!ui_is_live(ui, "remove an event"))
		return;
	if (ui->run != &ui->main) {
		ui_notify(ui, INK_WARNING, "This window has its own events. Esc leaves it.");
		return;
	}
	ui->host->remove_event(ui->host->context, id);
	ui_notify(ui, INK_GOOD, "Removed %s.", name);
}
