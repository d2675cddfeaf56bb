"""Integrates a made-up detector image with pyFAI on OpenCL, and prints some of the result."""

import numpy
from pyFAI.azimuthalIntegrator import AzimuthalIntegrator

image = numpy.random.default_rng(1).integers(0, 1000, (256, 256)).astype(numpy.float32)
integrator = AzimuthalIntegrator(
    dist=0.1, poni1=0.01, poni2=0.01, pixel1=1e-4, pixel2=1e-4, wavelength=1e-10
)
result = integrator.integrate1d(image, 200, unit="2th_deg", method=("bbox", "lut", "opencl"))
assert result.method.impl_lower == "opencl", "pyFAI is not using OpenCL"
# The last bits change from run to run, with or without Kiln.
print(*(f"{value:.0f}" for value in result.intensity[::40]))
