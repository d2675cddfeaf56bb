"""Runs some of PyOpenCL's array operations, and prints a hash of each result."""

import hashlib

import numpy
import pyopencl
import pyopencl.array
import pyopencl.clmath
import pyopencl.clrandom

context = pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1])
queue = pyopencl.CommandQueue(context)

ramp = pyopencl.array.arange(queue, 10000, dtype=numpy.float32)
# The generator's source has nested includes.
noise = pyopencl.clrandom.PhiloxGenerator(context, seed=1).uniform(queue, 10000, numpy.float32)
results = {
    "noise": noise,
    "axpy": 2 * ramp + noise,
    "sine": pyopencl.clmath.sin(ramp),
    "sum": pyopencl.array.sum(noise),
    "dot": pyopencl.array.dot(ramp, noise),
}
for name, result in results.items():
    print(name, hashlib.sha256(result.get().tobytes()).hexdigest())
