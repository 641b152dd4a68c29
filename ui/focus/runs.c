#include "ui/focus/runs.h"

#include "ui/ui.h"

/* A program moves its gate too fast for a side run to follow, and so the header says it does not.
 */
static bool wants_open_gate(const struct ui *ui)
{
	return ui->main_state.controlled || ui->main_state.gate_open;
}

struct ui_run *run_open_side(struct ui *ui, const struct ui_run *parent,
			     struct side_request request)
{
	struct ui_run *run = alloc_array(1, sizeof(*run));
	struct error error = { 0 };

	run->gate_open = wants_open_gate(ui);
	request.closed = !run->gate_open;
	request.refresh_ns = ui->refresh_ns;
	if (parent->host.open_side(parent->host.context, &request, &run->host, &error))
		run->failure = error;
	run->host.refresh_ns = ui->refresh_ns;
	return run;
}

bool run_has_failed(const struct ui_run *run)
{
	return !run->host.hold_model;
}

void run_close_side(struct ui_run *run)
{
	if (!run)
		return;
	if (!run_has_failed(run))
		run->host.close(run->host.context);
	model_free(&run->frozen);
	model_free(&run->baseline);
	free(run);
}

const struct model *run_hold(const struct ui_run *run)
{
	return run->is_frozen || run_has_failed(run) ? &run->frozen
						     : run->host.hold_model(run->host.context);
}

void run_release(const struct ui_run *run)
{
	if (!run->is_frozen && !run_has_failed(run))
		run->host.release_model(run->host.context);
}

static void copy_shown(const struct ui_run *run, struct model *copy)
{
	model_copy(copy, run_hold(run));
	run_release(run);
}

void run_set_frozen(struct ui_run *run, bool frozen)
{
	if (frozen && !run->is_frozen)
		copy_shown(run, &run->frozen);
	else if (!frozen)
		model_free(&run->frozen);
	run->is_frozen = frozen;
}

void run_set_reset(struct ui_run *run, bool reset)
{
	model_free(&run->baseline);
	run->is_reset = reset;
	if (reset)
		copy_shown(run, &run->baseline);
}

/* One that starts during a pause is frozen once it has counted for a whole interval. */
static bool has_period(const struct ui_run *run)
{
	const bool has = run_hold(run)->readings > 1;

	run_release(run);
	return has;
}

void run_follow_main(struct ui_run *run, const struct ui *ui)
{
	if (run_has_failed(run))
		return;
	if (ui->paused && !run->is_frozen && has_period(run))
		run_set_frozen(run, true);
	if (ui->ended && !run->is_stopped) {
		run->is_stopped = true;
		run->host.stop(run->host.context);
	}
	if (run->gate_open != wants_open_gate(ui) && !ui->ended) {
		run->gate_open = !run->gate_open;
		run->host.toggle_gate(run->host.context);
	}
	if (run->host.refresh_ns != ui->refresh_ns) {
		run->host.refresh_ns = ui->refresh_ns;
		run->host.set_refresh(run->host.context, ui->refresh_ns);
	}
}
