/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fetches a file from the Hugging Face hub or a mirror of it. It obeys the environment variables
 * that the hub's own client does, which docs/installing.md lists. */
#pragma once

#include <glib.h>

#define HUB_ADDRESS "https://huggingface.co"

/* `path` follows the hub's address, and `what` names the file for the user. No message has a
 * password or the token in it. */
GBytes *hub_fetch(const gchar *path, const gchar *what, GError **error);
