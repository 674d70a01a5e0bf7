#include "ui/browser/terminal.h"

#include "ui/escape.h"

#include <curses.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <term.h>
#include <termios.h>
#include <wchar.h>

enum { ESCAPE_MILLISECONDS = 25, ESCAPE = 27, DELETE = 127 };

static const int fatal_signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGILL,  SIGTRAP, SIGABRT, SIGBUS,  SIGFPE, SIGUSR1,
                                    SIGSEGV, SIGUSR2, SIGPIPE, SIGALRM, SIGTERM, SIGXCPU, SIGXFSZ, SIGSYS};

struct terminal {
	SCREEN *screen;
	bool has_colour;
	bool is_handled[LENGTH(fatal_signals)];
};

// A signal handler may not call curses and gets no argument, so what it needs is prepared here.
static struct {
	volatile sig_atomic_t is_needed;
	struct termios modes;
	char sequence[256];
	size_t length;
} rescue;

static void restore_terminal(void)
{
	if (rescue.is_needed && write(STDOUT_FILENO, rescue.sequence, rescue.length) >= 0)
		tcsetattr(STDIN_FILENO, TCSANOW, &rescue.modes);
}

static void die_of(int signal)
{
	restore_terminal();
	raise(signal);
}

// Only a lack of memory or of threads calls exit(), and its message went with the browser's screen.
static void restore_at_exit(void)
{
	restore_terminal();
	if (rescue.is_needed)
		fputs("heapinspect: out of memory or threads; try --jobs 1, or a larger machine\n", stderr);
}

/** The terminal's string for that capability; "" if it has none. */
static const char *capability(const char *name)
{
	const char *text = tigetstr(name);
	return text && (intptr_t)text != -1 ? text : "";
}

static void prepare_rescue(void)
{
	static const char *const names[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
	rescue.length = 0;
	for (size_t i = 0; i < LENGTH(names); i++) {
		for (const char *at = capability(names[i]); *at && rescue.length < sizeof rescue.sequence; at++) {
			if (starts_with(at, "$<") && strchr(at, '>')) // a delay, which is not for sending
				at = strchr(at, '>');
			else
				rescue.sequence[rescue.length++] = *at;
		}
	}
	rescue.is_needed = true;
	atexit(restore_at_exit);
}

// Before curses starts, which would take some of them itself. A signal that is ignored or handled stays so.
static void handle_signals(struct terminal *terminal)
{
	struct sigaction action = {.sa_handler = die_of, .sa_flags = SA_RESETHAND}, before;
	for (size_t i = 0; i < LENGTH(fatal_signals); i++)
		terminal->is_handled[i] = sigaction(fatal_signals[i], NULL, &before) == 0 &&
		                          before.sa_handler == SIG_DFL &&
		                          sigaction(fatal_signals[i], &action, NULL) == 0;
}

static void start_colours(struct terminal *terminal)
{
	const char *refusal = getenv("NO_COLOR");
	terminal->has_colour =
		!(refusal && *refusal) && has_colors() && start_color() == OK && use_default_colors() == OK;
	for (short colour = 1; terminal->has_colour && colour <= STYLE_COLOURS; colour++)
		init_pair(colour, colour, -1);
}

// newterm() leaks memory when it fails.
static bool is_known(const char *name)
{
	int status;
	if (!name || !*name || setupterm(name, STDOUT_FILENO, &status) != OK)
		return false;
	del_curterm(cur_term);
	return true;
}

struct terminal *terminal_open(void)
{
	const char *names[] = {getenv("TERM"), "xterm", "vt100"};
	if (equal(names[0], "dumb") || tcgetattr(STDIN_FILENO, &rescue.modes) < 0)
		return NULL;
	struct terminal *terminal = NEW(struct terminal);
	handle_signals(terminal);
	for (size_t i = 0; i < LENGTH(names) && !terminal->screen; i++)
		terminal->screen = is_known(names[i]) ? newterm(names[i], stdout, stdin) : NULL;
	if (!terminal->screen || !*capability("cup")) {
		terminal_close(terminal);
		return NULL;
	}
	prepare_rescue();
	raw();
	noecho();
	nonl();
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	typeahead(-1);
	set_escdelay(ESCAPE_MILLISECONDS);
	start_colours(terminal);
	return terminal;
}

void terminal_close(struct terminal *terminal)
{
	if (terminal->screen) {
		endwin();
		delscreen(terminal->screen);
	}
	rescue.is_needed = false;
	for (size_t i = 0; i < LENGTH(fatal_signals); i++)
		if (terminal->is_handled[i])
			signal(fatal_signals[i], SIG_DFL);
	free(terminal);
}

struct canvas terminal_canvas(const struct terminal *terminal)
{
	return (struct canvas){.width = COLS, .height = LINES, .is_utf8 = locale_is_utf8()};
}

static void set_style(const struct terminal *terminal, unsigned style)
{
	attr_t attributes = (style & STYLE_BOLD ? A_BOLD : 0) | (style & STYLE_REVERSE ? A_REVERSE : 0) |
	                    (style & STYLE_DIM && terminal->has_colour ? A_DIM : 0);
	attrset(attributes | COLOR_PAIR(terminal->has_colour ? style & STYLE_COLOURS : 0));
}

void terminal_paint(struct terminal *terminal, const struct canvas *canvas, bool keeps_screen)
{
	if (!keeps_screen)
		erase();
	vector_each(span, &canvas->spans) {
		set_style(terminal, span->style);
		mvaddnstr(span->y, span->x, canvas->text.items + span->start, (int)span->length);
	}
	move(canvas->has_cursor ? canvas->cursor_y : LINES - 1, canvas->has_cursor ? canvas->cursor_x : COLS - 1);
	curs_set(canvas->has_cursor);
	refresh();
}

void terminal_forget(struct terminal *terminal)
{
	clearok(curscr, TRUE);
}

// The screen is given back first: if a script started us, its shell stops at once, and the user's takes over.
void terminal_suspend(struct terminal *terminal)
{
	struct sigaction before;
	endwin();
	rescue.is_needed = false;
	sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &before);
	kill(0, SIGTSTP);
	sigaction(SIGTSTP, &before, NULL);
	rescue.is_needed = true;
}

static struct key key_named(const char *name)
{
	struct key key = {.is_character = equal(name, "Space")};
	snprintf(key.name, sizeof key.name, "%s", name);
	return key;
}

static struct key key_of(wint_t code, bool is_function)
{
	static const struct {
		wint_t code;
		const char *name;
	} names[] = {
		{KEY_UP, "Up"},       {KEY_DOWN, "Down"},      {KEY_LEFT, "Left"},     {KEY_RIGHT, "Right"},
		{KEY_PPAGE, "PgUp"},  {KEY_NPAGE, "PgDn"},     {KEY_HOME, "Home"},     {KEY_END, "End"},
		{KEY_ENTER, "Enter"}, {KEY_BTAB, "Shift-Tab"}, {KEY_RESIZE, "Resize"}, {KEY_BACKSPACE, "Backspace"},
		{'\r', "Enter"},      {'\n', "Enter"},         {'\t', "Tab"},          {'\b', "Backspace"},
		{' ', "Space"},       {ESCAPE, "Esc"},         {DELETE, "Backspace"},
	};
	for (size_t i = 0; i < LENGTH(names); i++)
		if (names[i].code == code && is_function == (code >= KEY_MIN))
			return key_named(names[i].name);
	struct key key = {0};
	char bytes[MB_LEN_MAX + 1] = "";
	if (is_function && code > KEY_F0 && code <= KEY_F(12)) {
		snprintf(key.name, sizeof key.name, "F%d", (int)code - KEY_F0);
	} else if (!is_function && code < ' ') {
		snprintf(key.name, sizeof key.name, "^%c", (int)code + '@');
	} else if (!is_function && wcrtomb(bytes, (wchar_t)code, &(mbstate_t){0}) < sizeof key.name) {
		key = key_named(bytes);
		key.is_character = true;
	}
	return key;
}

static bool take_key(struct key *ret)
{
	wint_t code;
	int status = get_wch(&code);
	if (status != ERR)
		*ret = key_of(code, status == KEY_CODE_YES);
	return status != ERR;
}

bool terminal_read(struct terminal *terminal, int milliseconds, int wake_fd, struct key *ret)
{
	if (take_key(ret))
		return true;
	struct pollfd sources[] = {{STDIN_FILENO, POLLIN}, {wake_fd, POLLIN}};
	poll(sources, LENGTH(sources), milliseconds);
	if (sources[0].revents & (POLLHUP | POLLERR | POLLNVAL)) {
		*ret = key_named("Hangup");
		return true;
	}
	return take_key(ret);
}
