// Calls one kernel and times it. This is the only process in which submitted code runs. It sees the
// arena of the current shape, and never a seed or an expected value.
#include <dlfcn.h>

#include "channel.cuh"
#include "entry.hpp"  // generated: kEntryName, call_entry and call_workspace_bytes

namespace kzoo::harness {
namespace {

// Writing this many times the size of L2 evicts all else. It also keeps the GPU busy while the host
// enqueues the kernel, so that the time to launch stays out of the measurement.
constexpr size_t kFlushesOfL2 = 8;

class Runner {
 public:
  std::string answer(const Request& request) {
    if (request.verb == "start") return start();
    if (request.verb == "load") return load(request.values.at("library"));
    if (request.verb == "workspace") return workspace(request);
    if (request.verb == "map") return map(request);
    if (request.verb == "call") return call();
    if (request.verb == "unmap") return unmap();
    if (request.verb == "copy") return copy();
    throw std::runtime_error("unknown request " + request.verb);
  }

 private:
  // Does all that can fail through no fault of the kernel, before any of its code is loaded.
  std::string start() {
    int l2_bytes = 0;
    require(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, 0), "opening the GPU");
    flush_bytes_ = kFlushesOfL2 * static_cast<size_t>(l2_bytes);
    require(cudaMalloc(&flush_, flush_bytes_), "allocating the buffer that flushes L2");
    require(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
    require(cudaEventCreate(&start_), "creating an event");
    require(cudaEventCreate(&stop_), "creating an event");
    return "";
  }

  std::string load(const std::string& path) {
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) throw std::runtime_error(dlerror());
    entry_ = dlsym(library, kEntryName);
    workspace_bytes_ = dlsym(library, (kEntryName + std::string("_workspace_bytes")).c_str());
    if (entry_ == nullptr) throw std::runtime_error(std::string(kEntryName) + " is not exported");
    return "";
  }

  std::string workspace(const Request& axes) const {
    return field("bytes", workspace_bytes_ ? call_workspace_bytes(workspace_bytes_, axes) : 0);
  }

  std::string map(const Request& arguments) {
    arguments_ = arguments;
    require(cudaIpcOpenMemHandle(reinterpret_cast<void**>(&arena_),
                                 handle_from_hex(arguments.values.at("@handle")),
                                 cudaIpcMemLazyEnablePeerAccess),
            "mapping the tensors");
    return "";
  }

  std::string unmap() {
    require(cudaIpcCloseMemHandle(arena_), "unmapping the tensors");
    return "";
  }

  std::string call() {
    const bool has_workspace = arguments_.values.count("@workspace") != 0;
    void* workspace =
        has_workspace ? static_cast<void*>(arguments_.get("@workspace", arena_)) : nullptr;
    cudaError_t returned = cudaSuccess;
    const float microseconds = time_with_cold_l2([&] {
      returned = call_entry(entry_, arguments_, arena_, workspace, stream_);
      const cudaError_t unreported = cudaGetLastError();
      if (returned == cudaErrorNotSupported) return;
      require(returned, "it returned an error");
      require(unreported, "it returned success, but a launch had failed");
    });
    return field("supported", returned == cudaSuccess) + field("us", microseconds);
  }

  // Times a device copy: the bandwidth that this GPU really delivers.
  std::string copy() {
    const size_t half = flush_bytes_ / 2;
    const float microseconds = time_with_cold_l2([&] {
      require(cudaMemcpyAsync(flush_ + half, flush_, half, cudaMemcpyDeviceToDevice, stream_),
              "copying");
    });
    return field("bytes", 2 * half) + field("us", microseconds);
  }

  template <class Work>
  float time_with_cold_l2(Work work) {
    // Persisting lines would outlast the flush, and so would the space set aside for them.
    size_t set_aside = 0;
    cudaCtxResetPersistingL2Cache();
    cudaDeviceGetLimit(&set_aside, cudaLimitPersistingL2CacheSize);
    if (set_aside > 0)
      require(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 0), "resetting L2");
    cudaGetLastError();  // on a GPU without persistence, the first two calls fail
    require(cudaMemsetAsync(flush_, 0, flush_bytes_, stream_), "flushing L2");

    require(cudaEventRecord(start_, stream_), "starting the timer");
    work();
    require(cudaEventRecord(stop_, stream_), "it faulted on the GPU");
    require(cudaDeviceSynchronize(), "it faulted on the GPU");
    float milliseconds = 0;
    require(cudaEventElapsedTime(&milliseconds, start_, stop_), "reading the timer");
    return 1000 * milliseconds;
  }

  void* entry_ = nullptr;
  void* workspace_bytes_ = nullptr;
  Request arguments_;
  char* arena_ = nullptr;
  char* flush_ = nullptr;
  size_t flush_bytes_ = 0;
  cudaStream_t stream_ = nullptr;
  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
};

}  // namespace
}  // namespace kzoo::harness

int main() {
  kzoo::harness::Runner runner;
  return kzoo::harness::serve([&](const auto& request) { return runner.answer(request); });
}
