<?xml version="1.0"?>
<opencv_storage>
<calibration_time>"Thu Dec 31 14:00:00 2026"</calibration_time>
<nr_of_frames>3</nr_of_frames>
<image_width>640</image_width>
<image_height>480</image_height>
<board_width>9</board_width>
<square_size>50.</square_size>
<flags>6158</flags>
<fisheye_model>1</fisheye_model>
<camera_matrix type_id="opencv-matrix">
  <rows>3</rows>
  <cols>3</cols>
  <dt>d</dt>
  <data type_id="binary">
    MWQgICAgICAgICAgICAgICAgICAgICAgAAAAAADghUAAAAAAAAAAAAAAAAAAaHRA
    AAAAAAAAAAAAAAAAAOCFQGZmZmZmJm1AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAPA/
    </data></camera_matrix>
<distortion_coefficients type_id="opencv-matrix">
  <rows>4</rows>
  <cols>1</cols>
  <dt>f</dt>
  <data type_id="binary">
    MWYgICAgICAgICAgICAgICAgICAgICAgmpmZvs3MzD1vEgM7pptEuw==
    </data></distortion_coefficients>
<avg_reprojection_error>0.29999999999999999</avg_reprojection_error>
<ids>1</ids>
<grid_points>
  1.5</grid_points>
</opencv_storage>
