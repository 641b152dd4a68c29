/* Adds events to a live run, and removes them. */
#include "ui/ui.h"

void ui_add_event(struct ui *ui, const char *name)
{
	struct error error = { 0 };

	if (!ui_is_live(ui, "add an event"))
		return;
	if (ui->host->add_event(ui->host->context, name, &error))
		ui_complain(ui, &error);
	else
		ui_notify(ui, INK_GOOD, "Added %s.", name);
}

void ui_remove_event(struct ui *ui, size_t id, const char *name)
{
	if (!ui_is_live(ui, "remove an event"))
		return;
	ui->host->remove_event(ui->host->context, id);
	ui_notify(ui, INK_GOOD, "Removed %s.", name);
}
