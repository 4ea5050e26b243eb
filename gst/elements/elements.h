/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "clinspect/clinspect.h"

GST_ELEMENT_REGISTER_DECLARE(clanomaly)
GST_ELEMENT_REGISTER_DECLARE(clhogdetect)
GST_ELEMENT_REGISTER_DECLARE(cloverlay)
GST_ELEMENT_REGISTER_DECLARE(clreport)
GST_ELEMENT_REGISTER_DECLARE(clsobel)
GST_ELEMENT_REGISTER_DECLARE(clthreshold)
