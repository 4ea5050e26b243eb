/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What every subcommand shares: messages, options, progress and Ctrl+C. */
#pragma once

#include <gst/gst.h>

/* Exit statuses. A subcommand that returns STATUS_TROUBLE or STATUS_USAGE sets its error. */
typedef enum { STATUS_DONE, STATUS_TROUBLE, STATUS_USAGE, STATUS_REJECTED } ExitStatus;

/* Each gets its own name in argv[0]. */
ExitStatus run_main(gchar **argv, GError **error);
ExitStatus teach_main(gchar **argv, GError **error);
ExitStatus check_main(gchar **argv, GError **error);
ExitStatus devices_main(gchar **argv, GError **error);

/* Sets an error whose text is for the user. Returns FALSE. */
gboolean cli_fail(GError **error, const gchar *format, ...) G_GNUC_PRINTF(2, 3);

/* The same, for a mistake in the command line. Returns STATUS_USAGE. */
ExitStatus cli_misuse(GError **error, const gchar *format, ...) G_GNUC_PRINTF(2, 3);

/* Writes a line to standard error. */
void cli_say(const gchar *format, ...) G_GNUC_PRINTF(1, 2);

/* Entries for text use G_OPTION_ARG_FILENAME, which leaves it as it is in any locale. */
GOptionContext *cli_options(const gchar *arguments, const gchar *summary, const gchar *epilogue,
                            const GOptionEntry *entries);

/* Parses the options, and fills `words` with the other arguments, which `argv` keeps owning. */
gboolean cli_parse(GOptionContext *context, gchar **argv, guint most, const gchar **words,
                   GError **error);

/* Shows a bar, or a count if `total` is 0, on a terminal. It lasts until the next message. */
void cli_progress(const gchar *doing, guint64 done, guint64 total);
void cli_end_progress(void);

/* From now on the first SIGINT or SIGTERM only makes cli_interrupted() true. */
void cli_catch_interrupts(void);
gboolean cli_interrupted(void);

/* Call the first before any thread starts. SIGHUP then only makes the second true, once. */
void cli_catch_hangups(void);
gboolean cli_take_hangup(void);

/* Returns `text` as one property value of a launch line. */
gchar *cli_quote(const gchar *text);

/* Sorts an array of file names in the order in which people count. */
gint cli_compare_names(gconstpointer a, gconstpointer b);

/* STEM + SUFFIX, with "-2" or a higher number between them if that file exists. */
gchar *cli_unused_path(const gchar *stem, const gchar *suffix);
