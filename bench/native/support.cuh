// The options, device memory, clock and output that the CUDA baselines share.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <cuda_runtime.h>

[[noreturn]] inline void give_up(const std::string& why) {
  std::fprintf(stderr, "error: %s\n", why.c_str());
  std::exit(1);
}

inline void check(cudaError_t status) {
  if (status != cudaSuccess) give_up(cudaGetErrorString(status));
}

inline void wait_for(cudaStream_t stream) {
  check(cudaGetLastError());
  check(cudaStreamSynchronize(stream));
}

inline cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

inline unsigned blocks_for(long items, unsigned block) { return (items + block - 1) / block; }

inline double now() {
  const auto since = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double>(since).count();
}

template <typename T>
using device_array = std::unique_ptr<T[], cudaError_t (*)(void*)>;

template <typename T>
device_array<T> on_device(size_t count) {
  T* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  return {memory, cudaFree};
}

template <typename T>
device_array<T> pinned(size_t count) {
  T* memory = nullptr;
  check(cudaMallocHost(&memory, count * sizeof(T)));
  return {memory, cudaFreeHost};
}

template <typename T>
device_array<T> zeros(size_t count) {
  auto array = on_device<T>(count);
  check(cudaMemset(array.get(), 0, count * sizeof(T)));
  check(cudaDeviceSynchronize());
  return array;
}

template <typename T>
std::vector<T> download(const T* values, size_t count) {
  std::vector<T> copy(count);
  check(cudaMemcpy(copy.data(), values, count * sizeof(T), cudaMemcpyDeviceToHost));
  return copy;
}

// A raw file's next values, copied to the device through pinned memory.
template <typename T>
device_array<T> upload(std::istream& file, size_t count) {
  const size_t piece = std::min<size_t>(count, 1 << 21);
  auto array = on_device<T>(count);
  const auto staging = pinned<T>(piece);
  for (size_t at = 0; at < count; at += piece) {
    const size_t bytes = std::min(piece, count - at) * sizeof(T);
    if (!file.read(reinterpret_cast<char*>(staging.get()), bytes)) give_up("the input is short");
    check(cudaMemcpy(array.get() + at, staging.get(), bytes, cudaMemcpyHostToDevice));
  }
  return array;
}

// A graph of all that `issue` puts in the stream.
template <typename Issue>
cudaGraphExec_t capture(cudaStream_t stream, Issue issue) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  issue();
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&executable, graph, 0));
  check(cudaGraphDestroy(graph));
  check(cudaGraphUpload(executable, stream));
  return executable;
}

// The seconds of a run's steps alone, and of all from its allocations on, as in dcl's report.
struct run_seconds {
  double steps;
  double whole;
};

// The command line: pairs of --NAME VALUE.
class native_options {
public:
  native_options(int argc, char** argv) {
    for (int at = 1; at + 1 < argc; at += 2) values_[argv[at]] = argv[at + 1];
  }

  std::string text(const std::string& name) const {
    if (!values_.count(name)) give_up(name + " is missing");
    return values_.at(name);
  }
  int number(const std::string& name) const { return std::stoi(text(name)); }
  bool keeps_results() const { return values_.count("--output") != 0; }

  // A variant's result goes to a raw file of its name, in the folder that --output gives.
  template <typename T>
  void keep(const std::string& variant, const std::vector<T>& result) const {
    std::ofstream file(text("--output") + "/" + variant, std::ios::binary);
    file.write(reinterpret_cast<const char*>(result.data()), result.size() * sizeof(T));
    if (!file.flush()) give_up("the result cannot be written");
  }

private:
  std::map<std::string, std::string> values_;
};

// One line of a baseline's output. `choice` is the setting that its search found fastest.
inline void show(const std::string& variant, run_seconds seconds, const std::string& choice = "") {
  std::printf("timed %s %.9f %.9f %s\n", variant.c_str(), seconds.steps, seconds.whole,
              choice.c_str());
  std::fflush(stdout);
}

inline std::string name_of(dim3 block) {
  return std::to_string(block.x) + "x" + std::to_string(block.y);
}

// The candidate with the least cost, by the better of two trials of each.
template <typename T, typename Cost>
T cheapest(const std::vector<T>& candidates, Cost cost) {
  std::vector<double> costs;
  for (const T& candidate : candidates) {
    const double first = cost(candidate);
    costs.push_back(std::min(first, cost(candidate)));
  }
  return candidates[std::min_element(costs.begin(), costs.end()) - costs.begin()];
}
