#pragma once

#include "support/files.hpp"

namespace kzoo {

// The folder that holds kernels/, guides/, schemas/ and the judge's harness. It is ../share/kzoo
// from an installed program. In a build folder it is the link named content, to the checkout.
inline fs::path content_folder() {
  const fs::path link = program_folder() / "content";
  return fs::canonical(fs::is_symlink(link) ? link : program_folder() / "../share/kzoo");
}

}  // namespace kzoo
