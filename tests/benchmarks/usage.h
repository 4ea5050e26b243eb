/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the elements in this process use of the device: memory, and time for each command. */
#pragma once

#include <gst/gst.h>

/* Call before any element starts. */
void usage_listen_to_commands(void);
void usage_time_commands(gboolean on);

/* Prints the JSON members "bytes", the most that was allocated at once, and "commands", each one's
 * median microseconds and how often it ran. */
void usage_print(void);
