#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <thread>

#include "zoo/catalog.hpp"
#include "zoo/store.hpp"

namespace kzoo {

// Takes stored submissions through the judge, in order of arrival. The store is the queue, so what
// was waiting or running when a server stopped is taken up by the next.
class Queue {
 public:
  // `on_verdict` is called from a worker thread, after each verdict has been stored.
  Queue(const Catalog& catalog, Store& store, std::function<void()> on_verdict);

  // Starts the workers. Until then submissions are only stored.
  void start(const Machine& machine);

  Submission submit(const Draft& draft, Mode mode);

  // The submission once it is neither queued nor running, or as it stands after `patience`.
  std::optional<Submission> wait_for(const std::string& id, std::chrono::milliseconds patience);

  // Ends the running judges and all waits. Their submissions are judged after a restart.
  void stop();

 private:
  void work(const std::stop_token& stop);
  void judge(const Submission& submission, const std::stop_token& stop);
  void watch_for_gpu(const std::stop_token& stop);
  void requeue_for(const Machine& machine);

  // Wakes whoever sleeps on `changed_`.
  void announce();
  [[nodiscard]] uint64_t changes();

  const Catalog& catalog_;
  Store& store_;
  std::function<void()> on_verdict_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  uint64_t changes_ = 0;
  std::stop_source stopping_;
  std::vector<std::jthread> threads_;  // last, so that they end before the rest does
};

}  // namespace kzoo
