#include "zoo/judge/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/hash.hpp"
#include "zoo/judge/examination.hpp"
#include "zoo/judge/rejection.hpp"
#include "zoo/judge/shapes.hpp"
#include "zoo/judge/statistics.hpp"

namespace kzoo::judge {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kDrawsPerShape = 2;  // one with each kind of poison
constexpr double kMaxWorkspaceBytes = 16.0 * (1 << 30);

constexpr size_t kLeastTimedCalls = 3;
constexpr size_t kUsualTimedCalls = 21;  // and up to half as many again, so that none can count
constexpr double kMicrosecondsPerSeries = 200'000;
constexpr auto kTimePerCheck = std::chrono::milliseconds(10);
constexpr int kCopies = 9;

// CUDA refuses to share memory between processes with one id, and every sandbox numbers its own
// from the start. Under `timeout` the oracle has another id than the runners.
Command oracle_command(const Programs& programs, const Sandbox& sandbox, const Device& device) {
  return sandbox.confine({"timeout", "1h", "./oracle"}, {{programs.oracle, "oracle"}}, &device);
}

Command runner_command(const Programs& programs, const fs::path& library, const Sandbox& sandbox,
                       const Device& device) {
  return sandbox.confine({"./runner"}, {{programs.runner, "runner"}, {library, "kernel.so"}},
                         &device);
}

uint64_t workspace_bytes(Child& runner, const Shape& shape) {
  const double bytes = runner.number(runner.ask("workspace" + axis_arguments(shape)), "bytes");
  if (bytes > kMaxWorkspaceBytes) {
    runner.fail("limit_exceeded", "asks for more than 16 GiB of workspace");
  }
  return static_cast<uint64_t>(bytes);
}

// Says in each finding at which shape it arose.
Rejection at_shape(const Rejection& rejection, const Workload& workload) {
  std::vector<Finding> findings = rejection.findings();
  for (Finding& finding : findings) {
    finding.shape = workload.axes;
    finding.message = fmt::format(
        "{} ({}): {}", workload.name.empty() ? "secret shape" : "workload " + workload.name,
        describe(workload.axes), finding.message);
  }
  return Rejection(findings);
}

}  // namespace

Trial::Trial(const Job& job, const Programs& programs, const Sandbox& sandbox, const Device& device)
    : job_(job),
      gpu_(device.gpu),
      oracle_("the reference", oracle_command(programs, sandbox, device)),
      kernel_("the kernel", runner_command(programs, programs.kernel, sandbox, device)),
      baseline_("the baseline", runner_command(programs, programs.baseline, sandbox, device)) {
  for (Child* child : {&oracle_, &kernel_, &baseline_}) child->send("start");
  for (Child* child : {&oracle_, &kernel_, &baseline_}) child->receive();
  // Share tensors once before the kernel is loaded, so that it is not blamed if this host cannot.
  with_shape(job.contract.workloads.at(0), true, [] {});
  kernel_.blame_kernel();
  for (Child* runner : {&baseline_, &kernel_}) runner->ask("load library=./kernel.so");
}

void Trial::validate(Verdict& verdict) {
  const Operator& op = job_.contract;
  const auto pass = [&](const std::vector<Workload>& shapes, Expect expect, const char* claim) {
    for (const Workload& shape : shapes) validate_shape(shape, expect);
    verdict.checks.push_back(fmt::format("{}: {}", claim, shapes.size()));
  };
  const Domain domain = op.widened_domain(job_.kernel.domain);
  pass(op.workloads, Expect::kResult, "workloads right in every element");
  pass(secret_shapes(op, domain, random_bits()), Expect::kResult,
       "secret shapes right in every element");
  pass(outside_shapes(op, domain, random_bits()), Expect::kResultOrRefusal,
       "shapes outside its domain refused or right");
  verdict.checks.emplace_back("inputs and guard bands unchanged");
  if (!job_.kernel.claims.empty()) verdict.checks.emplace_back("the same bits when run again");
}

void Trial::validate_shape(const Workload& workload, Expect expect) {
  const bool claims_determinism = std::ranges::count(job_.kernel.claims, Claim::kDeterministic) > 0;
  with_shape(workload, false, [&] {
    for (int draw = 0; draw < kDrawsPerShape; ++draw) {
      generate();
      if (!call(kernel_, expect)) return;
      const std::string digest = check(kernel_);
      if (!claims_determinism) continue;
      oracle_.ask("restore");
      call(kernel_);
      if (check(kernel_, INT32_MAX) != digest) {
        kernel_.fail("not_deterministic", "claims to be deterministic, but its bits changed");
      }
    }
  });
}

void Trial::benchmark(Verdict& verdict) {
  std::vector<WorkloadTimes> times;
  for (const Workload& workload : job_.contract.workloads) {
    with_shape(workload, true, [&] { times.push_back(time_workload(workload)); });
  }
  std::vector<double> copy_rates;
  for (int i = 0; i < kCopies; ++i) {
    const Reply copy = baseline_.ask("copy");
    copy_rates.push_back(baseline_.number(copy, "bytes") / baseline_.number(copy, "us") / 1e3);
  }
  verdict.copy_gb_per_second = std::round(summarise(copy_rates).median_us);
  verdict.checks.emplace_back("every timed call given new inputs, and checked");
  verdict.times = times;
}

WorkloadTimes Trial::time_workload(const Workload& workload) {
  // An untimed round warms both up, and shows how much of each later output there is time to check.
  generate();
  call(baseline_);
  const auto check_began = Clock::now();
  check(baseline_);
  const int64_t one_in = std::max<int64_t>(1, (Clock::now() - check_began) / kTimePerCheck);
  oracle_.ask("restore");
  call(kernel_);
  check(kernel_, one_in);

  std::vector<double> kernel_times;
  std::vector<double> baseline_times;
  const size_t calls = kUsualTimedCalls + random_bits() % (kUsualTimedCalls / 2);
  const auto wants_more = [&](const std::vector<double>& times) {
    const bool slow = std::reduce(times.begin(), times.end()) > kMicrosecondsPerSeries;
    return times.size() < (slow ? kLeastTimedCalls : calls);
  };
  while (wants_more(kernel_times)) {
    generate();
    kernel_times.push_back(call(kernel_).value());
    check(kernel_, one_in);
    if (!wants_more(baseline_times)) continue;
    oracle_.ask("restore");
    baseline_times.push_back(call(baseline_).value());
  }
  WorkloadTimes times = compare_times(job_.contract, workload, gpu_, summarise(kernel_times),
                                      summarise(baseline_times));
  // Half the limit, since the last writes may still be in L2 when the timer stops.
  if (times.kernel.median_us < times.limit_us / 2) {
    kernel_.fail("impossible_time",
                 fmt::format("was timed at {} us, and this GPU needs {} us; all its work must be "
                             "in the given stream, or be joined to it",
                             times.kernel.median_us, times.limit_us));
  }
  return times;
}

void Trial::with_shape(const Workload& workload, bool with_baseline,
                       const std::function<void()>& work) {
  try {
    const Arena& arena =
        arena_.emplace(job_.contract, workload, workspace_bytes(kernel_, workload.axes),
                       with_baseline ? workspace_bytes(baseline_, workload.axes) : 0);
    const std::string handle = oracle_.ask("shape" + arena.arguments()).at("handle");
    const std::string map = fmt::format("map @handle={}{}", handle, arena.arguments());
    kernel_.ask(map + arena.workspace_argument(Arena::kWorkspace));
    if (with_baseline) baseline_.ask(map + arena.workspace_argument(Arena::kBaselineWorkspace));
    work();
    kernel_.ask("unmap");
    if (with_baseline) baseline_.ask("unmap");
  } catch (const Rejection& rejection) {
    throw at_shape(rejection, workload);
  }
}

// Poison is by turns a large finite value and a NaN, in every floating-point format. The first
// survives a maximum, and the second a product with zero.
void Trial::generate() {
  const uint64_t poison = generations_++ % 2 == 0 ? 0x71 + random_bits() % 11 : 0xFF;
  oracle_.ask(fmt::format("generate seed={} poison={}", random_bits(), poison));
}

std::optional<double> Trial::call(Child& runner, Expect expect) {
  const Reply reply = runner.ask("call");
  if (runner.number(reply, "supported") != 0) return runner.number(reply, "us");
  if (expect == Expect::kResultOrRefusal) return std::nullopt;
  runner.fail("shape_refused", "returned cudaErrorNotSupported for a shape within its domain");
}

std::string Trial::check(const Child& runner, int64_t one_in) {
  const Reply reply = oracle_.ask(fmt::format("check seed={} one_in={}", random_bits(), one_in));
  if (const auto finding = examine(reply, arena_.value())) {
    if (&runner == &kernel_) throw Rejection(*finding);
    runner.fail(finding->code, "is wrong: " + finding->message);
  }
  return reply.at("digest");
}

}  // namespace kzoo::judge
