<?xml version="1.0" encoding="UTF-8"?>
<!-- SPDX-License-Identifier: LGPL-2.1-or-later -->
<gresources>
  <gresource prefix="/manual">
    <file>clkernel.md</file>
  </gresource>
</gresources>
