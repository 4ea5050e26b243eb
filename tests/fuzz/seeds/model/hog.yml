%YAML:1.0
---
part: !!opencv-object-detector-hog
   winSize: [ 8, 12 ]
   blockSize: [ 8, 8 ]
   blockStride: [ 4, 4 ]
   cellSize: [ 4, 8 ]
   nbins: 2
   winSigma: 4.
   L2HysThreshold: 2.0e-01
   gammaCorrection: 1
   signedGradient: 0
   SVMDetector: [ -5.5e-04, 1., 2., 3., 4.,
       5., 6., 7., -1.25e+00 ]
