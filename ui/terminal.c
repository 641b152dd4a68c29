#include "ui/terminal.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "ui/host.h"

/* Last, since it has macros named `lines` and `columns`. */
#include <term.h>

enum {
	ESCAPE_DELAY_MS = 25,
	SCREEN_COPIES = 3, /* curses keeps what is drawn, what is to be sent and what was sent */
};

static const int crashes[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT };

/* The one mutable global: a signal handler has no other way to find what it must restore. */
static struct {
	volatile sig_atomic_t armed;
	struct termios modes;
	char sequence[256];
	struct sigaction before[ARRAY_LEN(crashes)];
} rescue;

static void disarm_rescue(void)
{
	rescue.armed = false;
	for (size_t i = 0; i < ARRAY_LEN(crashes); i++)
		sigaction(crashes[i], &rescue.before[i], NULL);
}

/* Curses is not safe in a handler, so this sends what was looked up beforehand. */
static void run_rescue(void)
{
	if (!rescue.armed)
		return;
	(void)!write(STDOUT_FILENO, rescue.sequence, strlen(rescue.sequence));
	tcsetattr(STDIN_FILENO, TCSANOW, &rescue.modes);
}

static void on_crash(int number, siginfo_t *info, void *context)
{
	(void)context;
	run_rescue();
	disarm_rescue();
	/* A real fault recurs on return, which keeps its address for the core dump. */
	if (info->si_code <= 0)
		raise(number);
}

static void arm_rescue(bool mouse)
{
	static const char *const capabilities[] = { "sgr0", "cnorm", "rmkx", "rmcup" };
	const struct sigaction action = { .sa_sigaction = on_crash, .sa_flags = SA_SIGINFO };

	TEXT_COPY(rescue.sequence, mouse ? "\033[?1006;1000l" : "");
	for (size_t i = 0; i < ARRAY_LEN(capabilities); i++) {
		const char *sequence = tigetstr(capabilities[i]);

		/* "$<" asks for a delay, which only curses can turn into bytes. */
		if (sequence && !strstr(sequence, "$<"))
			TEXT_APPEND(rescue.sequence, "%s", sequence);
	}
	for (size_t i = 0; i < ARRAY_LEN(crashes); i++)
		sigaction(crashes[i], &action, &rescue.before[i]);
	at_quick_exit(run_rescue);
	rescue.armed = true;
}

/*
 * Curses leaves SIGTSTP alone only if it finds it taken. Otherwise it ignores the signal during
 * each update, which would discard one that is waiting in the signalfd.
 */
static SCREEN *start_curses(void)
{
	const struct sigaction ignore = { .sa_handler = SIG_IGN };
	struct sigaction before;
	SCREEN *screen;

	sigaction(SIGTSTP, &ignore, &before);
	screen = newterm(NULL, stdout, stdin);
	sigaction(SIGTSTP, &before, NULL);
	return screen;
}

bool ui_has_terminal(void)
{
	const char *name = getenv("TERM");

	return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && name && *name &&
	       !text_equal(name, "dumb");
}

int ui_check_terminal(struct error *error)
{
	const char *type = getenv("TERM");
	int found;

	/* In the background, this stops evtop until it is brought to the foreground. */
	if (tcdrain(STDIN_FILENO)) {
		const int code = error_from_errno(error, "cannot use the terminal");

		error_advise(error, "Run evtop in the foreground, or use evtop stat.");
		return code;
	}
	const bool known = setupterm(NULL, STDOUT_FILENO, &found) == OK;
	const bool drawable = known && tigetstr("cup");
	const int height = drawable ? lines : 1, width = drawable ? columns : 1;

	if (known)
		del_curterm(cur_term);
	if (!alloc_has_room((size_t)height * (size_t)width * sizeof(cchar_t) * SCREEN_COPIES))
		return error_set(error, ENOMEM, "there is not enough memory for a screen of %dx%d",
				 width, height);
	if (drawable)
		return 0;
	error_describe(error, "cannot draw on a terminal of type '%s': %s", type ? type : "",
		       known || found > 0 ? "it cannot move its cursor"
					  : "terminfo does not describe it");
	error_advise(error, "Try TERM=xterm, or use evtop stat.");
	return -ENOTTY;
}

static sigset_t terminal_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGWINCH);
	sigaddset(&signals, SIGTSTP);
	sigaddset(&signals, SIGCONT);
	return signals;
}

void ui_block_signals(void)
{
	const sigset_t signals = terminal_signals();

	sigprocmask(SIG_BLOCK, &signals, NULL);
}

int terminal_open(struct terminal *terminal, bool mouse, struct error *error)
{
	const sigset_t signals = terminal_signals();

	setlocale(LC_CTYPE, "");
	if (tcgetattr(STDIN_FILENO, &rescue.modes))
		return error_from_errno(error, "cannot use the terminal");
	terminal->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	if (terminal->signal_fd < 0)
		return error_from_errno(error, "cannot watch the terminal's signals");
	terminal->screen = start_curses();
	if (!terminal->screen) {
		file_close(&terminal->signal_fd);
		return error_set(error, ENOMEM, "there is not enough memory for the screen");
	}
	arm_rescue(mouse);
	/* Raw, so that the screen is given back before Ctrl-Z lets the shell print its prompt. */
	raw();
	noecho();
	nonl();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	typeahead(-1);
	curs_set(0);
	if (mouse) {
		mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
		mouseinterval(0);
	}
	return 0;
}

static void leave_screen(void)
{
	if (!isendwin())
		endwin();
}

void terminal_close(struct terminal *terminal)
{
	leave_screen();
	disarm_rescue();
	delscreen(terminal->screen);
	file_close(&terminal->signal_fd);
}

void terminal_repaint(void)
{
	struct winsize size;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col)
		resize_term(size.ws_row, size.ws_col);
	clearok(curscr, true);
}

/* `whom` is as for kill(). The signal is blocked in every thread, so it acts when let through. */
static void stop(pid_t whom)
{
	sigset_t signals;

	leave_screen();
	sigemptyset(&signals);
	sigaddset(&signals, SIGTSTP);
	kill(whom, SIGTSTP);
	pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

void terminal_suspend(void)
{
	stop(0);
	terminal_repaint();
}

void terminal_take_signals(const struct terminal *terminal)
{
	struct signalfd_siginfo info;

	while (read(terminal->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGTSTP)
			stop(getpid());
		/* After SIGSTOP a shell may have changed the modes; the next update sets them. */
		else if (info.ssi_signo == SIGCONT)
			leave_screen();
	}
	terminal_repaint();
}
