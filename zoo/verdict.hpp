#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "zoo/formula.hpp"
#include "zoo/machine.hpp"

namespace kzoo {

// Raise this whenever a change to the judge could change an outcome or a time. It makes every
// shipped verdict stale.
constexpr int kRulesVersion = 1;

enum class Stage { kQueue, kBuild, kValidate, kBenchmark, kDone };
constexpr auto names_of(Stage /*stage*/) {
  return std::array{"queue", "build", "validate", "benchmark", "done"};
}

enum class Outcome {
  kPassed,
  kRejected,  // the kernel's fault
  kBuilt,     // it compiles, but this judge has no GPU for its target
  kError,     // kzoo's fault, or the machine's
};
constexpr auto names_of(Outcome /*outcome*/) {
  return std::array{"passed", "rejected", "built", "error"};
}

// A double whose JSON form, where it is not finite, is "nan", "inf" or "-inf".
struct Number {
  double value = 0;
};
KZOO_JSON_TYPE(Number);

// The first wrong element of an output, and the extent of the rest.
struct Mismatch {
  std::string output;
  std::vector<int64_t> index;
  Number expected;
  Number actual;
  Number allowed_error;
  bool unwritten = false;  // it still holds the poison that was put there before the call
  int64_t wrong_elements = 0;
  std::vector<int64_t> last_index;
};
KZOO_JSON_TYPE(Mismatch);

// One thing that is wrong. docs/judge.md lists the codes.
struct Finding {
  std::string code;
  std::string message;
  std::optional<std::string> file{};
  std::optional<int> line{};
  std::optional<Shape> shape{};
  std::optional<Mismatch> mismatch{};
};
KZOO_JSON_TYPE(Finding);

struct Timing {
  double median_us = 0;
  double spread_us = 0;  // between the quartiles
  double min_us = 0;
  int calls = 0;
};
KZOO_JSON_TYPE(Timing);

struct WorkloadTimes {
  std::string workload;
  Timing kernel;
  Timing baseline;
  double speedup = 0;  // the baseline's median over the kernel's
  double gb_per_second = 0;
  double tflops = 0;
  double limit_us = 0;  // at the GPU's peak bandwidth or arithmetic, whichever binds
};
KZOO_JSON_TYPE(WorkloadTimes);

// The hash of the library that a compiler makes of the sources.
struct CodeHash {
  Compiler compiler;
  std::string hash;

  bool operator==(const CodeHash&) const = default;
};
KZOO_JSON_TYPE(CodeHash);

struct Hashes {
  std::string sources;
  std::string contract;
  std::vector<CodeHash> code;  // the first is what ran
};
KZOO_JSON_TYPE(Hashes);

// The evidence for or against a kernel. Only the judge writes one.
struct Verdict {
  Outcome outcome = Outcome::kError;
  Stage stage = Stage::kBuild;        // the one that did not finish, or kDone
  std::optional<std::string> reason;  // unless it passed
  std::vector<Finding> findings;
  std::vector<std::string> checks;   // those that it passed
  std::vector<WorkloadTimes> times;  // only if it passed
  std::optional<double> copy_gb_per_second;
  std::optional<Target> target;
  std::optional<Gpu> gpu;
  std::optional<Compiler> compiler;
  Hashes hashes;
  int rules = 0;
  std::string judged_at;
};
KZOO_JSON_TYPE(Verdict);

}  // namespace kzoo
