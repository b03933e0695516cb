#include "zoo/judge/shapes.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace kzoo::judge {
namespace {

constexpr int kRandomShapes = 16;
constexpr int kAttempts = 10'000;
constexpr double kMaxBytes = 256 << 20;
constexpr double kMaxFlops = 1e10;

class ShapeDrawer {
 public:
  ShapeDrawer(const Operator& op, const Domain& domain, uint64_t seed)
      : op_(op), domain_(domain), random_(seed) {}

  // The scalars and the constant axes come from one of the operator's own workloads.
  Workload smallest() {
    Workload workload = op_.workloads.at(random_() % op_.workloads.size());
    workload.name.clear();
    for (const auto& [axis, range] : domain_) workload.axes[axis] = range.first();
    return workload;
  }

  // An affordable random shape, after `adjust` has changed it; nothing if none turns up.
  template <class Adjust>
  std::optional<Workload> draw(bool odd, Adjust adjust) {
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      Workload workload = smallest();
      for (const auto& [axis, range] : domain_) workload.axes[axis] = draw_value(range, odd);
      adjust(workload.axes);
      if (is_usable(workload.axes)) return workload;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool is_usable(const Shape& shape) const {
    return op_.is_defined_at(shape) && op_.tensor_bytes(shape) <= kMaxBytes &&
           evaluate(op_.flops, shape) <= kMaxFlops;
  }

 private:
  // Every order of magnitude is as likely as any other.
  int64_t draw_value(const Range& range, bool odd) {
    const int64_t least = range.first() / range.multiple_of;
    const int64_t most = range.last() / range.multiple_of;
    std::uniform_real_distribution<double> exponent(0, std::log(most - least + 2));
    int64_t steps = std::min(most, least - 1 + static_cast<int64_t>(std::exp(exponent(random_))));
    // In a short range, odd values alone would leave out too much.
    if (odd && most - least > 4 && steps < most) steps |= 1;
    return steps * range.multiple_of;
  }

  const Operator& op_;
  const Domain& domain_;
  std::mt19937_64 random_;
};

void add_if_drawn(std::vector<Workload>& shapes, const std::optional<Workload>& shape) {
  if (shape) shapes.push_back(*shape);
}

}  // namespace

std::vector<Workload> secret_shapes(const Operator& op, const Domain& domain, uint64_t seed) {
  ShapeDrawer drawer(op, domain, seed);
  std::vector<Workload> shapes;
  if (const Workload smallest = drawer.smallest(); drawer.is_usable(smallest.axes)) {
    shapes.push_back(smallest);
  }
  for (const auto& axis : domain) {
    const auto stretch = [&](Shape& shape) { shape[axis.first] = axis.second.last(); };
    add_if_drawn(shapes, drawer.draw(false, stretch));
  }
  for (int i = 0; i < kRandomShapes; ++i) {
    add_if_drawn(shapes, drawer.draw(i % 2 == 0, [](Shape& /*shape*/) {}));
  }
  return shapes;
}

std::vector<Workload> outside_shapes(const Operator& op, const Domain& domain, uint64_t seed) {
  ShapeDrawer drawer(op, domain, seed);
  std::vector<Workload> shapes;
  for (const Axis& axis : op.axes) {
    if (axis.value) continue;
    const Range& range = domain.at(axis.name);
    const int64_t between = range.first() + axis.defined.multiple_of;
    for (const int64_t value :
         {range.first() - range.multiple_of, between, range.last() + range.multiple_of}) {
      if (range.contains(value) || !axis.defined.contains(value)) continue;
      add_if_drawn(shapes, drawer.draw(false, [&](Shape& shape) { shape[axis.name] = value; }));
    }
  }
  return shapes;
}

}  // namespace kzoo::judge
