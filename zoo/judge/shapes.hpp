#pragma once

#include <cstdint>
#include <vector>

#include "zoo/operator.hpp"

namespace kzoo::judge {

// Shapes within a domain that no author can foresee: the smallest, each axis at its largest where
// that is affordable, and random ones, half of them with every axis an odd multiple of its step.
std::vector<Workload> secret_shapes(const Operator& op, const Domain& domain, uint64_t seed);

// Shapes just outside a domain, at which the operator still has a meaning.
std::vector<Workload> outside_shapes(const Operator& op, const Domain& domain, uint64_t seed);

}  // namespace kzoo::judge
