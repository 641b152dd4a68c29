#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/session.h"
#include "tests/unit/feed.h"
#include "tests/unit/suites.h"

struct rig {
	struct settings settings;
	struct session session;
	char *log;
	size_t log_size;
};

static void take(struct rig *rig, struct record *head, size_t size)
{
	head->size = (uint32_t)size;
	session_take(&rig->session, &(byte_list){ (void *)head, size, 0 });
	fflush(rig->session.counts.stream);
}

static void take_reading(struct rig *rig, uint64_t seconds, uint64_t faults)
{
	struct {
		struct record head;
		uint64_t open_ns;
		struct count count;
	} reading = { { 0, RECORD_READING, READING_INTERVAL, seconds * NS_PER_S },
		      0,
		      EXACTLY(faults) };

	take(rig, &reading.head, sizeof(reading));
}

/* A session with a live view, and one event. */
static void open_rig(struct rig *rig, bool logging)
{
	struct record_slot slot = { { .type = RECORD_SLOT }, SLOT_WHOLE_TARGET };
	struct record_event event = { { .type = RECORD_EVENT },
				      0,
				      { .name = "page-faults", .slot_count = 1 } };

	*rig = (struct rig){
		.settings.layout = { STAT_CSV, .separator = ",", .intervals = logging },
		.session = { .settings = &rig->settings,
			     .view = SHARED_MODEL_INITIALIZER,
			     .changed_fd = eventfd(0, EFD_CLOEXEC) },
	};
	rig->session.counts.stream = open_memstream(&rig->log, &rig->log_size);
	rig->session.printer = stat_printer_new(&rig->settings.layout, rig->session.counts.stream);
	take(rig, &slot.head, sizeof(slot));
	take(rig, &event.head, sizeof(event));
}

static uint64_t faults_in(const struct model *model)
{
	return model_value(&model->events.at[0], SPAN_RUN).number;
}

static void close_rig(struct rig *rig, uint64_t faults)
{
	session_leave_view(&rig->session);
	ck_assert_uint_eq(faults_in(&rig->session.model), faults);
	model_free(&rig->session.model);
	stat_printer_free(rig->session.printer);
	fclose(rig->session.counts.stream);
	close(rig->session.changed_fd);
	free(rig->log);
}

/* It runs on one thread, so a session that waited for the frame would never return. */
START_TEST(the_log_goes_on_while_a_frame_is_drawn)
{
	struct rig rig;
	const struct model *shown;

	open_rig(&rig, true);
	take_reading(&rig, 1, 100);
	shown = shared_model_hold(&rig.session.view);
	take_reading(&rig, 2, 4421);
	ck_assert_ptr_nonnull(strstr(rig.log, ",4321,"));
	ck_assert_uint_eq(faults_in(shown), 100);
	shared_model_release(&rig.session.view);
	ck_assert_uint_eq(faults_in(shared_model_hold(&rig.session.view)), 4421);
	shared_model_release(&rig.session.view);
	close_rig(&rig, 4421);
}

START_TEST(a_view_that_stops_drawing_leaves_no_backlog_and_needs_no_second_model)
{
	struct rig rig;

	open_rig(&rig, false);
	shared_model_hold(&rig.session.view);
	take_reading(&rig, 1, 100);
	shared_model_release(&rig.session.view);
	take_reading(&rig, 2, 200);
	ck_assert_uint_eq(rig.session.view.backlog.len, 0);
	ck_assert_uint_eq(rig.session.view.model.readings, 2);
	ck_assert_uint_eq(rig.session.model.events.len, 0);
	close_rig(&rig, 200);
}

SUITE(session, the_log_goes_on_while_a_frame_is_drawn,
      a_view_that_stops_drawing_leaves_no_backlog_and_needs_no_second_model);
