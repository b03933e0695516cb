#include "zoo/queue.hpp"

#include <spdlog/spdlog.h>

#include "support/named_enum.hpp"
#include "zoo/judge_client.hpp"

namespace kzoo {
namespace {

constexpr auto kGpuProbeInterval = std::chrono::seconds(30);
constexpr auto kRetryInterval = std::chrono::seconds(5);

}  // namespace

Queue::Queue(const Catalog& catalog, Store& store, std::function<void()> on_verdict)
    : catalog_(catalog), store_(store), on_verdict_(std::move(on_verdict)) {}

void Queue::start(const Machine& machine) {
  store_.requeue_interrupted();
  requeue_for(machine);
  for (unsigned i = 0; i < concurrent_judges(); ++i) {
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }
  threads_.emplace_back([this](const std::stop_token& stop) { watch_for_gpu(stop); });
}

Submission Queue::submit(const Draft& draft, Mode mode) {
  Submission submission = store_.add(draft, mode);
  announce();
  return submission;
}

std::optional<Submission> Queue::wait_for(const std::string& id,
                                          std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (true) {
    const uint64_t seen = changes();
    std::optional<Submission> submission = store_.find_submission(id);
    const bool under_way = submission && (submission->status == Status::kQueued ||
                                          submission->status == Status::kRunning);
    if (!under_way || stopping_.stop_requested() || std::chrono::steady_clock::now() >= deadline) {
      return submission;
    }
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, stopping_.get_token(), deadline, [&] { return changes_ != seen; });
  }
}

void Queue::stop() {
  stopping_.request_stop();
  for (std::jthread& thread : threads_) thread.request_stop();
}

void Queue::work(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const uint64_t seen = changes();
    try {
      if (const auto submission = store_.take_next()) {
        judge(*submission, stop);
        on_verdict_();
        continue;
      }
    } catch (const std::exception& error) {
      spdlog::error("the queue cannot use its database: {}", error.what());
    }
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, kRetryInterval, [&] { return changes_ != seen; });
  }
}

void Queue::judge(const Submission& submission, const std::stop_token& stop) {
  Verdict verdict;
  try {
    const auto record_stage = [&](Stage stage) { store_.set_stage(submission.id, stage); };
    verdict = run_judge(catalog_.make_job(submission.draft), record_stage, stop);
  } catch (const NotFound& operator_is_gone) {
    verdict.reason = operator_is_gone.what();
  }
  if (stop.stop_requested() && verdict.outcome == Outcome::kError) return;
  store_.conclude(submission, verdict);
  announce();
  spdlog::info("submission {} for {}: {}", submission.id, submission.draft.operator_name,
               name_of(verdict.outcome));
}

void Queue::watch_for_gpu(const std::stop_token& stop) {
  while (true) {
    {
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, stop, kGpuProbeInterval, [] { return false; });
    }
    if (stop.stop_requested()) return;
    try {
      if (store_.has_waiting()) requeue_for(probe_judge());
    } catch (const std::exception& error) {
      spdlog::error("the queue cannot use its database: {}", error.what());
    }
  }
}

void Queue::requeue_for(const Machine& machine) {
  if (!machine.gpu || machine.problem) return;
  store_.requeue_waiting_for(machine.gpu->sm);
  announce();
}

void Queue::announce() {
  const std::lock_guard lock(mutex_);
  ++changes_;
  changed_.notify_all();
}

uint64_t Queue::changes() {
  const std::lock_guard lock(mutex_);
  return changes_;
}

}  // namespace kzoo
