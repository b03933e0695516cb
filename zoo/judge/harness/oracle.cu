// Makes a kernel's inputs and checks its outputs, in a process that the kernel cannot reach.
//
// It keeps two arenas of one layout. The original holds the inputs, with poison in every other
// byte. The shared one, which the runners map, is a copy of it made before each call. The
// reference reads the original, so a kernel cannot change what it is compared with.
#include "gpu_run.cuh"
#include "problem.hpp"  // generated: the operator's reference, make_problem and list_outputs

namespace kzoo::harness {
namespace {

// Lowers *first to the least offset in [begin, end) at which the arenas differ. `begin` may be any
// offset, and `end` is a multiple of 16.
__global__ void find_change(const char* original, const char* shared, size_t begin, size_t end,
                            Count* first) {
  const size_t step = size_t{gridDim.x} * blockDim.x * sizeof(uint4);
  size_t at =
      (begin / sizeof(uint4) + size_t{blockIdx.x} * blockDim.x + threadIdx.x) * sizeof(uint4);
  for (; at < end; at += step) {
    const uint4 a = *reinterpret_cast<const uint4*>(original + at);
    const uint4 b = *reinterpret_cast<const uint4*>(shared + at);
    if (a.x == b.x && a.y == b.y && a.z == b.z && a.w == b.w) continue;
    for (size_t byte = max(at, begin); byte < at + sizeof(uint4); ++byte) {
      if (original[byte] == shared[byte]) continue;
      atomicMin(first, Count(byte));
      return;
    }
  }
}

class Oracle {
 public:
  std::string answer(const Request& request) {
    if (request.verb == "start") return start();
    if (request.verb == "shape") return shape(request);
    if (request.verb == "generate") return generate(request);
    if (request.verb == "restore") return restore();
    if (request.verb == "check") return check(request);
    throw std::runtime_error("unknown request " + request.verb);
  }

 private:
  std::string start() {
    // Let the reference's scratch memory stay allocated from one check to the next.
    cudaMemPool_t pool = nullptr;
    uint64_t keep_all = UINT64_MAX;
    require(cudaDeviceGetDefaultMemPool(&pool, 0), "opening the GPU");
    require(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all),
            "opening the GPU");
    require(cudaMalloc(&first_change_, sizeof(Count)), "opening the GPU");
    return "";
  }

  std::string shape(const Request& arguments) {
    require(cudaFree(original_), "freeing the tensors");
    require(cudaFree(shared_), "freeing the tensors");
    arguments_ = arguments;
    bytes_ = arguments.get("@bytes");
    const std::string allocating = "allocating " + std::to_string(bytes_ >> 20) + " MiB twice";
    require(cudaMalloc(&original_, bytes_), allocating);
    require(cudaMalloc(&shared_, bytes_), allocating);
    cudaIpcMemHandle_t handle;
    require(cudaIpcGetMemHandle(&handle, shared_), "sharing the tensors");
    return field("handle", to_hex(handle));
  }

  std::string generate(const Request& request) {
    poison_ = request.get("poison");
    require(cudaMemset(original_, poison_, bytes_), "poisoning the outputs");
    GpuRun run;
    definition::generate(make_problem(arguments_, original_, original_),
                         reference::Random(static_cast<uint64_t>(request.get("seed"))), run);
    return restore();
  }

  std::string restore() {
    require(cudaMemcpy(shared_, original_, bytes_, cudaMemcpyDeviceToDevice), "making the inputs");
    require(cudaDeviceSynchronize(), "making the inputs");
    return "";
  }

  std::string check(const Request& request) {
    const reference::Sample sample{reference::Random(static_cast<uint64_t>(request.get("seed"))),
                                   request.get("one_in")};
    GpuRun run(list_outputs(arguments_, shared_), {sample, poison_});
    definition::check(make_problem(arguments_, original_, shared_), run);

    Count digest = 0;
    std::string mismatch;
    for (const Output& output : run.outputs()) {
      if (!output.compared) throw std::runtime_error("the reference leaves out " + output.name);
      digest = digest * 31 + output.tally.digest;
      if (output.tally.wrong != 0 && mismatch.empty()) mismatch = describe(output);
    }
    return field("digest", digest) + mismatch + stray_write();
  }

  static std::string describe(const Output& output) {
    const Tally& t = output.tally;
    return field("output", output.name) + field("wrong", t.wrong) + field("first", t.first) +
           field("last", t.last) + field("expected", t.expected) + field("actual", t.actual) +
           field("allowed", t.allowed) + field("unwritten", t.unwritten) +
           (t.breaks_rule ? field("rule", t.expected) : "");
  }

  // Looks for a change in the ranges that a kernel must leave alone: "begin,end,begin,end...".
  std::string stray_write() {
    require(cudaMemset(first_change_, 0xFF, sizeof(Count)), "comparing");
    std::istringstream ranges(arguments_.values.at("@read_only"));
    for (std::string begin, end; getline(ranges, begin, ',') && getline(ranges, end, ',');) {
      find_change<<<1024, kThreads>>>(original_, shared_, std::stoull(begin), std::stoull(end),
                                      first_change_);
      require(cudaGetLastError(), "comparing");
    }
    Count first = kNowhere;
    require(cudaMemcpy(&first, first_change_, sizeof first, cudaMemcpyDeviceToHost), "comparing");
    return first == kNowhere ? "" : field("stray_write", first);
  }

  Request arguments_;
  size_t bytes_ = 0;
  char* original_ = nullptr;
  char* shared_ = nullptr;
  Count* first_change_ = nullptr;
  unsigned char poison_ = 0;
};

}  // namespace
}  // namespace kzoo::harness

int main() {
  kzoo::harness::Oracle oracle;
  return kzoo::harness::serve([&](const auto& request) { return oracle.answer(request); });
}
