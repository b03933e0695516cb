#pragma once

#include <stdexcept>
#include <utility>
#include <vector>

#include "zoo/verdict.hpp"

namespace kzoo::judge {

// The kernel is at fault. Any other exception within the judge means that the judge is.
class Rejection : public std::runtime_error {
 public:
  // The first finding's message is the verdict's reason.
  explicit Rejection(std::vector<Finding> findings)
      : std::runtime_error(findings.at(0).message), findings_(std::move(findings)) {}
  explicit Rejection(Finding finding) : Rejection(std::vector{std::move(finding)}) {}

  [[nodiscard]] const std::vector<Finding>& findings() const { return findings_; }

 private:
  std::vector<Finding> findings_;
};

}  // namespace kzoo::judge
