# SPDX-License-Identifier: LGPL-2.1-or-later
"""Model files, as OpenCV and its users save them, score as they do in OpenCV or are refused."""

import gzip
import re
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest

from hogs import EVERY_WINDOW, assert_scores, descriptor, opencv_scores, random_weights

EXPORT = Path(__file__).parents[2] / "tools" / "clinspect-export-people"
HOG = descriptor(window=(32, 24))
WEIGHTS = random_weights(HOG)
DETECTOR = f"clhogdetect model=model window=32x24 {EVERY_WINDOW}"


@pytest.fixture
def picture(pictures):
    return pictures[1][40:104, 60:140].copy()


@pytest.fixture
def check(launch, tmp_path, picture):
    def check(content, weights=WEIGHTS):
        (tmp_path / "model").write_bytes(content.encode())
        HOG.setSVMDetector(weights)
        assert_scores(launch(DETECTOR, picture).results[0], opencv_scores(HOG, picture))
    return check


@pytest.fixture
def saved(tmp_path):
    def saved(thing, extension):
        thing.save(str(tmp_path / f"saved.{extension}"))
        return (tmp_path / f"saved.{extension}").read_text()
    return saved


def detector():
    HOG.setSVMDetector(WEIGHTS)
    return HOG


def trained_svm(kind=cv2.ml.SVM_C_SVC, labels=(-1, 1), kernel=cv2.ml.SVM_LINEAR):
    samples = np.random.default_rng(2).uniform(0, 0.3, (12, HOG.getDescriptorSize()))
    svm = cv2.ml.SVM_create()
    svm.setType(kind)
    svm.setKernel(kernel)
    svm.setP(0.1)
    svm.setNu(0.5)
    svm.train(samples.astype(np.float32), cv2.ml.ROW_SAMPLE,
              np.resize(labels, 12).astype(np.float32 if kind == cv2.ml.SVM_EPS_SVR else np.int32))
    return svm


def exported(svm):
    rho, alpha, _ = svm.getDecisionFunction(0)
    return np.append(-alpha @ svm.getSupportVectors(), rho).astype(np.float32)


def as_on_windows(text):
    return "\ufeff" + text.replace("\n", "\r\n") + "\r\n\r\n"


@pytest.mark.parametrize("edit", [str, as_on_windows])
@pytest.mark.parametrize("extension", ["yml", "xml", "json"])
def test_a_descriptor(check, saved, extension, edit):
    check(edit(saved(detector(), extension)))


@pytest.mark.parametrize("extension, kind, labels", [
    ("xml", cv2.ml.SVM_C_SVC, (-1, 1)), ("yml", cv2.ml.SVM_C_SVC, (1, 0)),
    ("json", cv2.ml.SVM_NU_SVC, (1, -1))])
def test_an_svm_scores_as_its_exported_detector(check, saved, extension, kind, labels):
    svm = trained_svm(kind, labels)
    check(saved(svm, extension), exported(svm))


@pytest.mark.parametrize("kind", [cv2.ml.SVM_C_SVC, cv2.ml.SVM_EPS_SVR])
def test_hits_are_what_an_svm_predicts_as_the_higher_label(launch, saved, picture, kind):
    svm = trained_svm(kind)
    saved(svm, "yml")
    found = launch(DETECTOR.replace("=model", "=saved.yml"), picture).results[0]["detections"]
    found.sort(key=lambda detection: (detection["y"], detection["x"]))
    predicted = svm.predict(HOG.compute(picture, (8, 8)).reshape(len(found), -1))[1].ravel()
    assert [detection["score"] > 0 for detection in found] == list(predicted > 0)
    assert 0 < sum(predicted > 0) < len(found)


def test_the_yaml_of_opencv_2_with_every_support_vector(check):
    vectors = np.random.default_rng(3).uniform(0, 0.3, (3, HOG.getDescriptorSize()))
    rows = "".join(f"      - {vector.tolist()}\n" for vector in vectors)
    check(f"""%YAML:1.0
my_svm: !!opencv-ml-svm
   svm_type: C_SVC
   kernel: {{ type:LINEAR }}
   C: 1.0000000000000000e-002
   term_criteria: {{ epsilon:1.1920928955078125e-007, iterations:1000 }}
   var_all: {vectors.shape[1]}
   var_count: {vectors.shape[1]}
   class_count: 2
   class_labels: !!opencv-matrix
      rows: 1
      cols: 2
      dt: i
      data: [ -1, 1 ]
   sv_total: 3
   support_vectors:
{rows}   decision_functions:
      -
         sv_count: 3
         rho: -2.5000000000000000e-001
         alpha: [ 1., -7.5e-001, -2.5e-001 ]
         index: [ 2, 0, 1 ]
""", np.append(np.array([0.75, 0.25, -1]) @ vectors, -0.25).astype(np.float32))


@pytest.mark.parametrize("before, between, after", [
    ("", "\n", "\n"), ("\ufeff", "\r\n", "\r\n\r\n"), ("", " ", ""), ("", "\t", "\t"),
    ("", ",", ",\n"), ("", ";", ""), ("[", ", ", "]"), ("[[", "]\n [", "]]"),
    ("{ ", "f, ", "f };"), ("# window: 32x24\n", "\n", ""), ('"', '","', '"')])
def test_a_list(check, before, between, after):
    check(before + between.join(map(str, WEIGHTS)) + after)


def test_a_list_without_a_bias(check):
    check("\n".join(map(str, WEIGHTS[:-1])), WEIGHTS[:-1])


def stored(weights, extension, flags=0):
    storage = cv2.FileStorage(extension, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY | flags)
    storage.write("weights", weights)
    return storage.releaseAndGetString()


@pytest.mark.parametrize("flags", [0, cv2.FILE_STORAGE_BASE64], ids=["text", "base64"])
@pytest.mark.parametrize("extension, depth", [(".xml", "f4"), (".yml", "f8"), (".json", "f4")])
def test_a_matrix(check, extension, depth, flags):
    check(stored(WEIGHTS.astype(depth), extension, flags))


def test_an_svm_in_base64(check, tmp_path):
    svm = trained_svm()
    svm.save(f"{tmp_path}/svm.yml?base64")
    assert "!!binary" in (tmp_path / "svm.yml").read_text()
    check((tmp_path / "svm.yml").read_text(), exported(svm))


def test_the_one_dimensional_matrix_of_opencv_5(check):
    check(f"%YAML 1.2\n---\nw: !!opencv-nd-matrix\n   sizes: [ {WEIGHTS.size} ]\n   dt: f\n"
          f"   data: {WEIGHTS.ravel().tolist()}\n")


def test_the_true_and_false_of_opencv_5(check, saved):
    text, count = re.subn(r"(gammaCorrection|signedGradient): (\w+)",
                          lambda found: f"{found[1]}: {str(found[2] in ('1', 'true')).lower()}",
                          saved(detector(), "yml"))
    assert count == 2 and "true" in text and "false" in text
    check(text)


def first_weight_as(word):
    return lambda saved: re.sub(r"(SVMDetector: \[ )[^,]*", rf"\g<1>{word}",
                                saved(detector(), "yml"))


REFUSED = {
    "non-linear kernel RBF": lambda saved: saved(trained_svm(kernel=cv2.ml.SVM_RBF), "xml"),
    "3 classes": lambda saved: saved(trained_svm(labels=(0, 1, 2)), "yml"),
    "ONE_CLASS": lambda saved: saved(trained_svm(cv2.ml.SVM_ONE_CLASS), "yml"),
    "no weights": lambda saved: saved(descriptor(), "xml"),
    "cut short or is not valid XML": lambda saved: saved(detector(), "xml")[:-30],
    "cut short or is not valid YAML": lambda saved: saved(detector(), "yml")[:-9],
    "has no decision_functions": lambda saved: saved(trained_svm(), "yml").split("   decis")[0],
    '".Nan" as value 1': first_weight_as(".Nan"),
    '"1e999" as value 1': first_weight_as("1e999"),
    "1e+39 as weight 1": first_weight_as("1e39"),
    "215 weights, but a 32x24 window needs 216": lambda saved: "0.5\n" * 215,
    "Write 0.5, not 0,5": lambda saved: "0,5\n" * 108,
    "base64 that is cut short": lambda saved: stored(WEIGHTS, ".yml", cv2.FILE_STORAGE_BASE64)[:-3],
    "216 values in data, where there should be 217": lambda saved: stored(
        WEIGHTS[:-1], ".yml", cv2.FILE_STORAGE_BASE64).replace("rows: 216", "rows: 217"),
    "is empty": lambda saved: "\n",
    "Unpack it": lambda saved: gzip.compress(saved(detector(), "xml").encode()),
    "save it as UTF-8": lambda saved: ("0.5\n" * 216).encode("utf-16"),
    "is not a HOGDescriptor": lambda saved: "<cascade><width>24</width><a>1</a></cascade>",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(launch, tmp_path, saved, picture, cause):
    content = REFUSED[cause](saved)
    (tmp_path / "model").write_bytes(content.encode() if isinstance(content, str) else content)
    message = launch.error(DETECTOR, picture)
    assert 'Model "model"' in message and cause in message


@pytest.mark.parametrize("name, options, hog, weights", [
    ("people.yml", [], descriptor(), cv2.HOGDescriptor.getDefaultPeopleDetector()),
    ("people.xml", ["--daimler"], descriptor((48, 96), gamma=False),
     cv2.HOGDescriptor.getDaimlerPeopleDetector())], ids=["default", "daimler"])
def test_the_exported_people_detector(launch, tmp_path, pictures, name, options, hog, weights):
    subprocess.run([EXPORT, *options, tmp_path / name], check=True)
    hog.setSVMDetector(weights)
    result, = launch(f"clhogdetect model={name} {EVERY_WINDOW}", pictures[1]).results
    assert_scores(result, opencv_scores(hog, pictures[1]))


def test_an_export_to_a_missing_folder_fails(tmp_path):
    process = subprocess.run([EXPORT, tmp_path / "no" / "people.yml"], capture_output=True)
    assert process.returncode == 1 and b'people.yml" cannot be written' in process.stderr
