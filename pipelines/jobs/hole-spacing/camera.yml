# SPDX-License-Identifier: LGPL-2.1-or-later
clinspect_version: 1
image_width: 160
image_height: 120
camera_matrix: [400, 0, 79.5, 0, 400, 59.5, 0, 0, 1]
distortion_coefficients: [-0.02, 0, 0, 0, 0]
plane_rvec: [0, 0, 0]
plane_tvec_mm: [0, 0, 200]
