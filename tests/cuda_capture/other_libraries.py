"""CuPy and JAX programs, for run.py."""

import sys


def cupy_program():
    import cupy

    a = cupy.random.default_rng(0).standard_normal((256, 256), dtype=cupy.float32)
    solution = cupy.linalg.solve(a @ a.T + cupy.eye(256, dtype=cupy.float32), a)
    with cupy.cuda.Stream():
        spectrum = abs(cupy.fft.fft2(solution))
    print(float(cupy.sort(cupy.sqrt(spectrum).ravel())[::2].sum()))
    return a


def cupy_nan():
    import cupy

    x = cupy.ones((8, 8), dtype=cupy.float32)
    x[2, 3] = -1
    return cupy.log(x) + 1  # cupy


def jax_program():
    import jax

    step = jax.jit(lambda w, x: w - 0.01 * jax.grad(lambda w: jax.numpy.tanh(x @ w @ w).sum())(w))
    weights = jax.numpy.eye(128)
    for seed in range(4):
        weights = step(weights, jax.random.normal(jax.random.key(seed), (64, 128)))
    print(float(weights.sum()))


if __name__ == "__main__":
    globals()[sys.argv[1]]()
