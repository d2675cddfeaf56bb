"""Prints a small network of seeded random weights, in Leela Zero's text format."""
import random

CHANNELS, BLOCKS, PLANES, POINTS = 16, 1, 18, 19 * 19
random.seed(1)


def row(count, low=-0.2, high=0.2):
    print(" ".join(f"{random.uniform(low, high):.4f}" for _ in range(count)))


def convolution(inputs, outputs, side):
    row(inputs * outputs * side * side)
    row(outputs)  # biases
    row(outputs)  # means
    row(outputs, 0.5, 1.5)  # variances


def dense(inputs, outputs):
    row(inputs * outputs)
    row(outputs)


print(1)
convolution(PLANES, CHANNELS, 3)
for _ in range(2 * BLOCKS):
    convolution(CHANNELS, CHANNELS, 3)
convolution(CHANNELS, 2, 1)
dense(2 * POINTS, POINTS + 1)
convolution(CHANNELS, 1, 1)
dense(POINTS, 256)
dense(256, 1)
