#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace kzoo {

// The caller sent something that cannot be accepted. The message says what would be.
class BadInput : public std::runtime_error {
 public:
  BadInput(std::string field, const std::string& message)
      : std::runtime_error(field.empty() ? message : field + ": " + message),
        field_(std::move(field)) {}

  // The parameter or JSON path at fault, such as "sources[0].path"; empty for the whole input.
  [[nodiscard]] const std::string& field() const { return field_; }

 private:
  std::string field_;
};

// The caller named something that does not exist. The message says where to look instead.
class NotFound : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace kzoo
