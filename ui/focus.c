#include "ui/focus.h"

#include "ui/ui.h"

void focus_enter(struct ui *ui, const struct focus *step, const char *label)
{
	(void)step;
	ui_notify(ui, INK_TEXT, "%s", label);
}

const char *focus_label(const struct ui *ui, size_t step)
{
	(void)ui, (void)step;
	return NULL;
}
