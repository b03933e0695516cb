#pragma once

#include "server/service.hpp"
#include "support/json_fwd.hpp"

// The JSON of the replies. docs/api.md describes each.
namespace kzoo::render {

Json health(const Machine& machine);
Json results(const Query& query, const Results& results);
Json entry(const Hit& hit);
Json operators(const std::vector<Operator>& operators);
Json contract(const Operator& op, const Sources& reference);
Json starter(const Kernel& starter);
Json kernels(const std::vector<KernelSummary>& kernels);
Json kernel(const Kernel& kernel);
Json submission(const Submission& submission);

}  // namespace kzoo::render
