/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pretrained network that clnovelty learns with. */
#pragma once

#include <glib.h>

/* Returns the path of microsoft/resnet-18 in the user's cache, after downloading it if it is not
 * there. `sha256` is NULL, or the checksum to expect in place of the published file's. */
gchar *network_fetch(const gchar *sha256, GError **error);
