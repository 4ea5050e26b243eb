<?xml version="1.0"?>
<opencv_storage>
<opencv_ml_svm>
  <svmType>EPS_SVR</svmType>
  <kernel><type>LINEAR</type></kernel>
  <var_count>4</var_count>
  <sv_total>1</sv_total>
  <support_vectors><_>1. 2. 3. 4.</_></support_vectors>
  <decision_functions>
    <_><sv_count>1</sv_count><rho>0.5</rho><alpha>1.</alpha></_></decision_functions></opencv_ml_svm>
</opencv_storage>
