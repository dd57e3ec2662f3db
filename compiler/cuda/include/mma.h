// The matrix library needs nvcc. With this, a file's other kernels still compile.
#pragma once

namespace nvcuda {
namespace wmma {}
} // namespace nvcuda
