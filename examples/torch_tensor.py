"""Runs a kernel of your own on a PyTorch tensor, in PyTorch's context and on its stream."""

from ctypes import c_float, c_int, c_void_p

import torch

from cuda_sys.checked import driver as cu
from cuda_sys.checked import nvrtc

SOURCE = """
extern "C" __global__ void scale(float *values, int n, float factor) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) values[i] *= factor;
}
"""

tensor = torch.arange(1000, dtype=torch.float32, device="cuda")  # this makes PyTorch's context current
major, minor = torch.cuda.get_device_capability()

program = nvrtc.nvrtcCreateProgram(SOURCE, "scale.cu")
nvrtc.nvrtcCompileProgram(program, [f"--gpu-architecture=sm_{major}{minor}"])
module = cu.cuModuleLoadData(nvrtc.nvrtcGetCUBIN(program))
nvrtc.nvrtcDestroyProgram(program)
scale = cu.prepare_kernel(cu.cuModuleGetFunction(module, "scale"), [c_void_p, c_int, c_float])

scale(4, 256, tensor, tensor.numel(), 0.5, stream=torch.cuda.current_stream())
assert tensor.tolist() == [number / 2 for number in range(1000)]
print(f"half of 999 is {tensor[-1].item()}")
