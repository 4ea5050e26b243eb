/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "job/message.h"

gchar *gst_cl_message_describe(GstMessage *message) {
  g_autoptr(GError) error = NULL;
  g_autofree gchar *details = NULL;
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
    gst_message_parse_error(message, &error, &details);
  else
    gst_message_parse_warning(message, &error, &details);
  /* The first line of the details is a place in the sources. */
  gchar *cause = details ? strchr(details, '\n') : NULL;
  if (!cause || !*g_strstrip(cause))
    return g_strdup(error->message);
  return g_strdup_printf("%s (%s)", error->message, g_strdelimit(cause, "\n", ' '));
}
