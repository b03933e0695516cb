// All that an operator's reference.hpp needs. It defines, in namespace kzoo::reference::<operator>:
//
//   struct Problem;   a member for each input, output, axis and option, named as in operator.json
//   template <class Run> void generate(Problem, Random, Run&);   fills the inputs
//   template <class Run> void check(Problem, Run&);              states every output
//
// A Run is the CPU in tests and the GPU in the judge. Its steps take effect in order:
//
//   run.each(count, [=] KZOO_HD(int64_t i) { ... });   independent work for each i below count
//   run.template scratch<T>(count)                     memory for results between steps
//   run.expect(output, count, [=] KZOO_HD(int64_t i) { return Expected{...}; });
//
// A timed call is checked only in part, and `expect` then passes over most elements. A reference
// whose cost lies in earlier steps takes run.sample() and does the choosing itself.
//
// An in-place tensor `t` has a second member, `t_before`, which holds its values before the call.
#pragma once

#include "common/reference/expected.hpp"
#include "common/reference/numbers.hpp"
#include "common/reference/random.hpp"
