#pragma once

#include <memory>
#include <string_view>

#include "support/files.hpp"
#include "support/json_fwd.hpp"

namespace kzoo {

// A JSON Schema (draft 7) from the schemas folder. Safe to use from several threads.
//
// A refusal quotes the "description" of the part of the schema that was broken, so each
// description should complete the sentence "expected ...".
class Schema {
 public:
  explicit Schema(const fs::path& path);
  Schema(const Schema&) = delete;
  Schema& operator=(const Schema&) = delete;
  ~Schema();

  // Parses and validates. Throws BadInput naming the first field at fault.
  [[nodiscard]] Json parse(std::string_view text) const;

 private:
  struct Compiled;
  std::unique_ptr<Compiled> compiled_;
};

}  // namespace kzoo
