#pragma once

#include <string>

#include "zoo/operator.hpp"

namespace kzoo::judge {

// entry.hpp, by which harness/runner.cu calls this operator's kernels.
std::string entry_header(const Operator& op);

// problem.hpp, by which harness/oracle.cu calls this operator's reference.
std::string problem_header(const Operator& op);

}  // namespace kzoo::judge
