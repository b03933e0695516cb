#pragma once

#include <vector>

#include "zoo/operator.hpp"
#include "zoo/verdict.hpp"

namespace kzoo::judge {

// Needs at least one time.
Timing summarise(std::vector<double> microseconds);

// Sets a kernel's times on a workload beside the baseline's, and beside the GPU's peak rates.
WorkloadTimes compare_times(const Operator& op, const Workload& workload, const Gpu& gpu,
                            const Timing& kernel, const Timing& baseline);

}  // namespace kzoo::judge
