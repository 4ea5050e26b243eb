/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clinspect devices */
#include <stdio.h>

#include "cl/device.h"
#include "cli.h"

ExitStatus devices_main(gchar **argv, GError **error) {
  g_autoptr(GOptionContext) context = cli_options(
      NULL,
      "Lists the OpenCL devices. The number, or part of the name, chooses one as an element's\n"
      "\"device\" or in GST_CL_DEVICE.",
      "The exit status is 0 if there is a usable device.\n", (GOptionEntry[]){{NULL}});
  if (!cli_parse(context, argv, 0, NULL, error))
    return STATUS_USAGE;

  GstClDevice usual = {0};
  gst_cl_device_pick(&usual, "auto", NULL);
  g_autoptr(GArray) list = gst_cl_device_list();
  for (guint i = 0; i < list->len; i++) {
    const GstClListedDevice *listed = &g_array_index(list, GstClListedDevice, i);
    if (listed->fault)
      printf("-  %s\n   Unusable: %s\n", listed->device.name, listed->fault);
    else
      printf("%d  %s (%s%s)\n", listed->index, listed->device.name,
             gst_cl_device_type_name(&listed->device),
             listed->device.id == usual.id ? ", chosen by auto" : "");
  }
  if (usual.id)
    return STATUS_DONE;
  cli_fail(error, "There is no usable OpenCL device. " GST_CL_DRIVER_ADVICE);
  return STATUS_TROUBLE;
}
