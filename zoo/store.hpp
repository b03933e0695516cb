#pragma once

#include <array>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "support/sqlite.hpp"
#include "zoo/kernel.hpp"

namespace kzoo {

enum class Mode { kAdmit, kCheck };
constexpr auto names_of(Mode /*mode*/) { return std::array{"admit", "check"}; }

enum class Status { kQueued, kRunning, kWaitingForGpu, kPassed, kAdmitted, kRejected, kError };
constexpr auto names_of(Status /*status*/) {
  return std::array{"queued",   "running", "waiting_for_gpu", "passed", "admitted",
                    "rejected", "error"};
}

struct Submission {
  std::string id;
  Mode mode = Mode::kAdmit;
  Status status = Status::kQueued;
  Stage stage = Stage::kQueue;
  std::string submitted_at;
  Draft draft;
  std::optional<Verdict> verdict;
  std::optional<std::string> kernel_id;  // once admitted
};

// A kernel without its sources, notes and verdict.
struct KernelSummary {
  std::string id;
  std::string operator_name;
  std::string name;
  KernelStatus status = KernelStatus::kAdmitted;
  bool shipped = false;
};

// Submissions and the kernels admitted from them, in one SQLite file. Safe for several threads.
// A change is on disk when its call returns.
class Store {
 public:
  explicit Store(const fs::path& path);

  Submission add(const Draft& draft, Mode mode);
  std::optional<Submission> find_submission(const std::string& id);

  // Marks the oldest queued submission as running, and gives it.
  std::optional<Submission> take_next();
  void set_stage(const std::string& id, Stage stage);

  // Stores the verdict and the status that follows from it. Where that is "admitted", the kernel is
  // added in the same transaction, as yet unpublished.
  void conclude(const Submission& submission, const Verdict& verdict);

  // Queues again what was running when the last server stopped.
  void requeue_interrupted();
  bool has_waiting();
  // Queues again what waits for a GPU of this compute capability.
  void requeue_waiting_for(int sm);

  std::optional<Kernel> find_kernel(const std::string& id);
  // In order of admission; for all operators if the bare name is empty.
  std::vector<KernelSummary> list_kernels(const std::string& operator_name);
  // Also marks the kernel as unpublished.
  void amend_notes(const std::string& id, const std::string& notes);

  // The kernels that search does not know yet, or knows with older notes.
  std::vector<std::string> unpublished_kernels();
  void mark_published(const std::string& id);

 private:
  std::mutex mutex_;
  Database database_;
};

}  // namespace kzoo
