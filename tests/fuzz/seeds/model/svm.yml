%YAML:1.0
my_svm: !!opencv-ml-svm
   svm_type: C_SVC
   kernel: { type:LINEAR }
   var_count: 4
   class_count: 2
   sv_total: 2
   support_vectors:
      - [ 1., 2., 3., 4. ]
      - [ 0.5, 0., -1., 2. ]
   decision_functions:
      -
         sv_count: 2
         rho: -2.5e-001
         alpha: [ 1., -0.5 ]
         index: [ 1, 0 ]
