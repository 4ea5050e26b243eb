%YAML:1.0
---
clinspect_version: 1
image_width: 640
image_height: 480
rms: 0.0287844900703
camera_matrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 699.939970664, 0.00000000000, 326.455447687,
       0.00000000000, 699.945205734, 233.103489740,
       0.00000000000, 0.00000000000, 1.00000000000 ]
distortion_coefficients: !!opencv-matrix
   rows: 5
   cols: 1
   dt: d
   data: [ -0.220486115715, 0.0719212173648, -3.33374429463e-05,
       1.33656053867e-05, 0.00000000000 ]
plane_rvec: !!opencv-matrix
   rows: 3
   cols: 1
   dt: d
   data: [ 0.199815675843, -0.149942667078, 0.0600011119359 ]
plane_tvec_mm: !!opencv-matrix
   rows: 3
   cols: 1
   dt: d
   data: [ -112.483058116, -83.5510966215, 315.992227807 ]
