#pragma once

#include "zoo/job.hpp"
#include "zoo/judge/sandbox.hpp"

namespace kzoo::judge {

// Compiles with nvcc inside the sandbox. Its calls may run side by side.
class Builder {
 public:
  Builder(const Sandbox& sandbox, const Job& job, Target target);

  // Makes a shared library of the kernel, in `folder`. Throws Rejection with the compiler's errors.
  [[nodiscard]] fs::path kernel(const fs::path& folder) const;

  // These depend on the operator alone, and are kept in the user's cache folder.
  [[nodiscard]] fs::path baseline() const;
  [[nodiscard]] fs::path runner() const;
  [[nodiscard]] fs::path oracle() const;

 private:
  [[nodiscard]] Command library_options() const;
  [[nodiscard]] Sources with_prototype(Sources sources) const;

  // Writes the sources to folder/src, and has nvcc make folder/out/product of them.
  [[nodiscard]] Completed compile(const fs::path& folder, const Sources& sources,
                                  const Command& options) const;
  [[nodiscard]] fs::path cached(const std::string& what, const Sources& sources,
                                const Command& options) const;
  [[nodiscard]] std::vector<Finding> explain_failure(const fs::path& folder,
                                                     const std::string& output) const;

  const Sandbox& sandbox_;
  const Job& job_;
  Target target_;
};

}  // namespace kzoo::judge
