#include "zoo/judge/judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "support/hash.hpp"
#include "support/text.hpp"
#include "zoo/judge/builder.hpp"
#include "zoo/judge/rejection.hpp"
#include "zoo/judge/trial.hpp"

namespace kzoo::judge {
namespace {

constexpr Target kTargetWithoutGpu{90, Target::Features::kArchitecture};

// The earlier verdict, if it holds for this code too.
//
// That is so when a compiler has made the same library before. It is also so for the very same
// sources, and then this compiler's hash is recorded: a later edit to a comment can be carried over
// here, though the GPU host had another compiler.
std::optional<Verdict> carry_over(const Job& job, const Verdict& now) {
  if (!job.previous) return std::nullopt;
  Verdict earlier = *job.previous;
  std::vector<CodeHash>& known = earlier.hashes.code;
  const CodeHash& code = now.hashes.code.at(0);
  if (std::ranges::find(known, code) != known.end()) {
    earlier.hashes.sources = now.hashes.sources;
  } else {
    known.push_back(code);
  }
  if (!job.is_passed_by(earlier) || earlier.target != now.target) return std::nullopt;
  return earlier;
}

// Fills in the verdict stage by stage, so that it keeps what was established before an exception.
void try_kernel(const Job& job, const fs::path& folder, const std::function<void(Stage)>& begin,
                Verdict& verdict) {
  begin(Stage::kBuild);
  const Sandbox sandbox(Toolkit::find());
  const std::optional<Device> device = find_device();
  const Target target =
      job.kernel.target.value_or(device ? Target::of_gpu(device->gpu.sm) : kTargetWithoutGpu);
  const bool can_run = device && device->gpu.sm == target.sm;
  verdict.compiler = sandbox.compiler();
  verdict.target = target;

  // The operator's own programs build beside the kernel, and only if there is a GPU to use them.
  const Builder builder(sandbox, job, target);
  const auto when = can_run ? std::launch::async : std::launch::deferred;
  auto baseline = std::async(when, [&] { return builder.baseline(); });
  auto runner = std::async(when, [&] { return builder.runner(); });
  auto oracle = std::async(when, [&] { return builder.oracle(); });
  const fs::path kernel = builder.kernel(folder);
  verdict.hashes.code = {{sandbox.compiler(), sha256(read_file(kernel))}};
  verdict.checks.push_back("builds for " + target.text());

  if (const auto carried = carry_over(job, verdict)) {
    verdict = *carried;
    return;
  }
  if (!can_run) {
    verdict.outcome = Outcome::kBuilt;
    verdict.stage = Stage::kValidate;
    verdict.reason = fmt::format("it builds, and needs a GPU for {} to be judged; the judge has {}",
                                 target.text(), device ? device->gpu.name : "none");
    return;
  }
  const Programs programs{kernel, baseline.get(), runner.get(), oracle.get()};

  // One trial at a time on a GPU, among all the judges of this machine.
  const Descriptor turn = lock_file(fmt::format("/tmp/kzoo-gpu-{}.lock", slug(device->bus_id)));
  verdict.gpu = device->gpu;
  begin(Stage::kValidate);
  Trial trial(job, programs, sandbox, *device);
  trial.validate(verdict);
  begin(Stage::kBenchmark);
  trial.benchmark(verdict);
  verdict.outcome = Outcome::kPassed;
  verdict.stage = Stage::kDone;
}

}  // namespace

Machine probe() {
  Machine machine;
  try {
    if (const auto device = find_device()) machine.gpu = device->gpu;
    machine.compiler = Sandbox(Toolkit::find()).compiler();
  } catch (const std::exception& error) {
    machine.problem = error.what();
  }
  return machine;
}

Verdict decide(const Job& job, const fs::path& folder, const std::function<void(Stage)>& on_stage) {
  Verdict verdict;
  verdict.rules = kRulesVersion;
  verdict.judged_at = timestamp_now();
  try {
    verdict.hashes = {job.sources_hash(), job.contract_hash(), {}};
    for (const Sources* sources : {&job.kernel.sources, &job.baseline}) check_paths(*sources);
    const auto begin = [&](Stage stage) { on_stage(verdict.stage = stage); };
    try_kernel(job, folder, begin, verdict);
  } catch (const Rejection& rejection) {
    verdict.outcome = Outcome::kRejected;
    verdict.reason = rejection.what();
    verdict.findings = rejection.findings();
  } catch (const std::exception& error) {
    verdict.outcome = Outcome::kError;
    verdict.reason = error.what();
  }
  return verdict;
}

}  // namespace kzoo::judge
