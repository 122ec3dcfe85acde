"""cuFFT against NumPy, and cuRAND against its own host generators and the distributions' moments."""

import numpy as np
import pytest
from exact_arrays import REAL, OnDevice, close, exactly, random, zeros

pytestmark = pytest.mark.gpu
SHAPES = {"1d": (12,), "2d": (6, 10), "3d": (3, 4, 7)}


def transform(name):
    """The letter of the complex type, an input for a shape, and NumPy's form of the transform."""
    t = "C" if "C" in name else "Z"

    def made(shape, batch):
        axes, signal = tuple(range(1, len(shape) + 1)), random(t if name[0] == name[2] else REAL[t], batch, *shape)
        if name[0] == name[2]:
            return signal, np.fft.fftn(signal, axes=axes).astype(signal.dtype)
        spectrum = np.fft.rfftn(signal, axes=axes).astype(random(t, 1).dtype)
        return (signal, spectrum) if name[0] != t else (spectrum, signal * int(np.prod(shape)))

    return made


def execute(fft, name, plan, given, out):
    exactly(getattr(fft, f"cufftExec{name}"), plan, given, out, *[fft.CUFFT_FORWARD] * (name[0] == name[2]))


each_transform = pytest.mark.parametrize("name", ["C2C", "R2C", "C2R", "Z2Z", "D2Z", "Z2D"])


@each_transform
@pytest.mark.parametrize("rank", SHAPES)
@pytest.mark.parametrize("in_steps", [False, True])
def test_simple_plans(cuda, name, rank, in_steps):
    fft, batch = cuda.cufft, 3 if rank == "1d" else 1
    given, expected = transform(name)(SHAPES[rank], batch)
    arguments = *SHAPES[rank], getattr(fft, f"CUFFT_{name}"), *[batch] * (rank == "1d")
    if in_steps:
        fft.cufftSetAutoAllocation(plan := fft.cufftCreate(), 0)
        assert (
            getattr(fft, f"cufftEstimate{rank}")(*arguments)
            >= 0
            <= getattr(fft, f"cufftGetSize{rank}")(plan, *arguments)
        )
        size = getattr(fft, f"cufftMakePlan{rank}")(plan, *arguments)
        assert size == fft.cufftGetSize(plan)
        exactly(fft.cufftSetWorkArea, plan, zeros(np.uint8, size))  # which only the plan keeps
    else:
        plan = getattr(fft, f"cufftPlan{rank}")(*arguments)
    execute(fft, name, plan, OnDevice(given), out := OnDevice(0 * expected))
    close(out, expected)
    fft.cufftDestroy(plan)


@each_transform
@pytest.mark.parametrize("maker", ["PlanMany", "MakePlanMany", "MakePlanMany64"])
@pytest.mark.parametrize("embedded", [False, True])
def test_plans_for_many(cuda, name, maker, embedded):
    fft, shape = cuda.cufft, SHAPES["2d"]
    given, expected = transform(name)(shape, 3)
    sides = [[7, 12], 2, 180, [8, 14], 3, 400] if embedded else [None, 1, 0] * 2
    arguments = list(shape), *sides, getattr(fft, f"CUFFT_{name}"), 3
    if maker == "PlanMany":
        assert fft.cufftEstimateMany(*arguments) >= 0
        plan = fft.cufftPlanMany(*arguments)
    else:
        plan = fft.cufftCreate()
        assert getattr(fft, f"cufftGetSize{maker.removeprefix('MakePlan')}")(plan, *arguments) >= 0
        getattr(fft, f"cufft{maker}")(plan, *arguments)
    out = OnDevice(0 * expected, [400, 42, 3] if embedded else None)
    execute(fft, name, plan, OnDevice(given, [180, 24, 2] if embedded else None), out)
    close(out, expected)
    fft.cufftDestroy(plan)


def test_real_transforms_in_place(cuda):
    fft, signal = cuda.cufft, random("S", 12)
    data = OnDevice(np.append(signal, np.float32([0, 0])))
    with cuda.top.owned(fft.cufftPlan1d, 12, fft.CUFFT_R2C, 1) as plan:
        with pytest.raises(ValueError, match="odata: the array has 6 items, but the call needs 7"):
            fft.cufftExecR2C(plan, unpadded := OnDevice(signal), unpadded)
        fft.cufftExecR2C(plan, data, data)
    close(data.get().view(np.complex64), np.fft.rfft(signal))


COUNT = 4096
DRAWS = {
    "": (np.uint32, (), 2**31, 2**32 / 12**0.5),
    "LongLong": (np.uint64, (), 2.0**63, 2.0**64 / 12**0.5),
    "Uniform": (np.float32, (), 0.5, 12**-0.5),
    "UniformDouble": (np.float64, (), 0.5, 12**-0.5),
    "Normal": (np.float32, (3.0, 2.0), 3, 2),
    "NormalDouble": (np.float64, (3.0, 2.0), 3, 2),
    "LogNormal": (np.float32, (0.0, 0.1), np.exp(0.005), 0.1008),
    "LogNormalDouble": (np.float64, (0.0, 0.1), np.exp(0.005), 0.1008),
    "Poisson": (np.uint32, (9.0,), 9, 3),
}


@pytest.mark.parametrize("name", DRAWS)
def test_distributions(cuda, name):
    rand, (dtype, parameters, mean, deviation) = cuda.curand, DRAWS[name]
    draw, on_device, on_host = getattr(rand, f"curandGenerate{name}"), zeros(dtype, COUNT), np.zeros(COUNT, dtype)
    sort = rand.CURAND_RNG_QUASI_SOBOL64 if name == "LongLong" else rand.CURAND_RNG_PSEUDO_XORWOW
    sides = (rand.curandCreateGenerator, on_device, on_host), (rand.curandCreateGeneratorHost, on_host, on_device)
    for create, output, wrong_side in sides:
        with cuda.top.owned(create, sort) as generator:
            with pytest.raises(TypeError, match="outputPtr: expected (device|host) memory"):
                draw(generator, wrong_side, COUNT, *parameters)
            exactly(draw, generator, output, COUNT, *parameters)
    values = on_device.get().astype(float)
    close([values.mean() / mean, values.std() / deviation], 1, 0.05)
    close(values, on_host)


def test_tables_of_curand(cuda):
    rand = cuda.curand
    assert rand.curandGetDirectionVectors32(rand.CURAND_DIRECTION_VECTORS_32_JOEKUO6)[0][0] == 1 << 31
    assert rand.curandGetDirectionVectors64(rand.CURAND_DIRECTION_VECTORS_64_JOEKUO6)[0][0] == 1 << 63
    assert rand.curandGetScrambleConstants32()[0] and rand.curandGetScrambleConstants64()[0]
    with cuda.top.owned(rand.curandCreatePoissonDistribution, 9.0) as distribution:
        assert distribution
