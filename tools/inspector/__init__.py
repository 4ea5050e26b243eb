# SPDX-License-Identifier: LGPL-2.1-or-later
"""The program behind tools/inspect."""

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstVideo", "1.0")
