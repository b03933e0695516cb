#pragma once

#include "zoo/kernel.hpp"
#include "zoo/operator.hpp"

namespace kzoo {

// All that a judge needs to decide on one kernel. It refers to no file and no database.
struct Job {
  Operator contract;
  Sources reference;  // the operator's reference.hpp, then the headers that it includes
  Sources baseline;
  Draft kernel;
  // An earlier verdict on this kernel. If the compiled code is still the same, the judge carries it
  // over, and needs no GPU.
  std::optional<Verdict> previous;

  // Covers what the author supplies, but for the name and the notes.
  [[nodiscard]] std::string sources_hash() const;

  // Covers what the kernel is held to: the definition, the reference, its domain and its claims.
  [[nodiscard]] std::string contract_hash() const;

  // Whether a verdict admits these very sources, under this contract and today's rules.
  [[nodiscard]] bool is_passed_by(const Verdict& verdict) const;
};
KZOO_JSON_TYPE(Job);

}  // namespace kzoo
