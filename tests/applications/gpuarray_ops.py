"""Elementwise, reduction and indexing operations of libgpuarray, which compiles and links."""
import numpy
import pygpu
from pygpu import ndgpuarray

context = pygpu.init("opencl0:0")
values = numpy.arange(4096, dtype="float32").reshape(64, 64) % 17
a = pygpu.array(values, context=context, cls=ndgpuarray)
b = pygpu.array(values.T.copy(), context=context, cls=ndgpuarray)

for name, got, expected in [
    ("add", a + b, values + values.T),
    ("scale", a * numpy.float32(3), values * 3),
    ("compare", a > b, values > values.T),
    ("convert", a.astype("int32"), values.astype("int32")),
    ("slice", a[::2, 1::3].copy(), values[::2, 1::3]),
    ("sum", a.sum(axis=0), values.sum(axis=0)),
]:
    got = numpy.asarray(got)
    assert numpy.array_equal(got, expected), name
    print(name, got.shape, got.sum())
