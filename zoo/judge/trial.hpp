#pragma once

#include <functional>
#include <optional>

#include "zoo/job.hpp"
#include "zoo/judge/arena.hpp"
#include "zoo/judge/child.hpp"
#include "zoo/judge/sandbox.hpp"

namespace kzoo::judge {

// The products of the build stage.
struct Programs {
  fs::path kernel;
  fs::path baseline;
  fs::path runner;
  fs::path oracle;
};

// A kernel's time on the GPU. It directs three sandboxed children: the oracle, a runner for the
// kernel and a runner for the baseline. Each step adds what it has established to the verdict, and
// throws Rejection at the kernel's first fault.
class Trial {
 public:
  Trial(const Job& job, const Programs& programs, const Sandbox& sandbox, const Device& device);

  void validate(Verdict& verdict);
  void benchmark(Verdict& verdict);

 private:
  enum class Expect { kResult, kResultOrRefusal };

  // Lays out a shape's tensors, and runs `work` while the runners have them mapped.
  void with_shape(const Workload& workload, bool with_baseline, const std::function<void()>& work);
  void validate_shape(const Workload& workload, Expect expect);
  WorkloadTimes time_workload(const Workload& workload);

  // Makes new inputs, and poisons all else.
  void generate();
  // Gives microseconds, or nothing if the shape was refused and that is allowed.
  std::optional<double> call(Child& runner, Expect expect = Expect::kResult);
  // Checks one in so many elements of what `runner` wrote. Gives a digest of all their bits.
  std::string check(const Child& runner, int64_t one_in = 1);

  const Job& job_;
  const Gpu& gpu_;
  Child oracle_;
  Child kernel_;
  Child baseline_;
  std::optional<Arena> arena_;
  uint64_t generations_ = 0;
};

}  // namespace kzoo::judge
