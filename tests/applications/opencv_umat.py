"""Runs some of OpenCV's UMat operations, and prints a hash of each result."""

import hashlib

import cv2
import numpy

assert cv2.ocl.haveOpenCL() and cv2.ocl.useOpenCL(), "OpenCV is not using OpenCL"

colour = cv2.UMat(numpy.random.default_rng(1).integers(0, 256, (480, 640, 3), numpy.uint8))
grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
blurred = cv2.GaussianBlur(grey, (7, 7), 1.5)
results = {
    "grey": grey,
    "blurred": blurred,
    "sobel": cv2.Sobel(blurred, cv2.CV_16S, 1, 0),
    "resized": cv2.resize(colour, (320, 200)),
    "threshold": cv2.threshold(blurred, 128, 255, cv2.THRESH_BINARY)[1],
    "sum": cv2.add(grey, blurred),
    "median": cv2.medianBlur(grey, 3),
}
for name, result in results.items():
    print(name, hashlib.sha256(result.get().tobytes()).hexdigest())
