#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "docs_index/library.hpp"
#include "zoo/catalog.hpp"
#include "zoo/queue.hpp"

namespace kzoo {

// All that kzoo does for a client, whichever way the client comes in. Safe for several threads.
// Calls throw BadInput or NotFound, and have then stored nothing.
class Service {
 public:
  // Opens or creates a data folder, which no other server may have open. Nothing is judged until
  // start_judging().
  Service(const fs::path& content, const fs::path& data, Machine machine);

  void start_judging();
  // Ends the running judges and all waits.
  void stop_judging();

  [[nodiscard]] const Machine& machine() const { return machine_; }
  [[nodiscard]] const Catalog& catalog() const { return catalog_; }

  // This machine's own GPU and toolkit, as far as it has them.
  [[nodiscard]] Platform default_platform() const;
  Results search(const Query& query) { return library_.search(query); }
  Hit entry(const std::string& id) { return library_.read(id); }

  // The shipped kernels, then the admitted ones; of all operators if the name is empty.
  std::vector<KernelSummary> kernels(const std::string& operator_name);
  Kernel kernel(const std::string& id);
  Kernel amend_notes(const std::string& id, const std::string& notes);

  Submission submit(Draft draft, Mode mode);
  // Waits up to `patience` for it to leave the judge. A kernel reported as admitted is searchable.
  Submission submission(const std::string& id, std::chrono::milliseconds patience);

 private:
  void publish_shipped(const fs::path& content);
  void publish_admitted();

  Descriptor lock_;
  Machine machine_;
  Catalog catalog_;
  Store store_;
  Library library_;
  std::mutex publishing_;
  Queue queue_;
};

}  // namespace kzoo
