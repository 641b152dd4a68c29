/* libtracefs and libtraceevent, with stand-ins for what older releases of them lack. */
#pragma once

#include <tracefs.h>

/* The build defines these, since the libraries' headers do not tell their versions. */
#ifdef TRACEEVENT_BEFORE_1_7
#define TEP_FIELD_IS_RELATIVE 256
#define tep_print_field_content(text, record, size, field) tep_print_field(text, record, field)
#define tep_set_loglevel(level) ((void)0)
#define tracefs_set_loglevel(level) ((void)0)
#endif
#ifdef TRACEEVENT_BEFORE_1_3
#define tep_parse_printk_formats(parser, text) ((void)(parser))
#endif
