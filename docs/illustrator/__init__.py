# SPDX-License-Identifier: LGPL-2.1-or-later
"""The program behind docs/illustrate."""

import gi

gi.require_version("Gst", "1.0")
