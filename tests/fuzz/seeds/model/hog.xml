<?xml version="1.0"?>
<opencv_storage>
<part type_id="opencv-object-detector-hog">
  <winSize>6 6</winSize>
  <blockSize>6 6</blockSize>
  <blockStride>3 3</blockStride>
  <cellSize>6 6</cellSize>
  <nbins>3</nbins>
  <winSigma>-1.</winSigma>
  <SVMDetector>
    0.5 -0.25 1. 2.5e-01</SVMDetector></part>
</opencv_storage>
