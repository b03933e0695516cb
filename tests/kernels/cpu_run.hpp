// Runs an operator's generator and reference on the CPU. common/reference/reference.hpp describes
// a Run.
#pragma once

#include <initializer_list>
#include <map>
#include <memory>
#include <vector>

#include "common/reference/reference.hpp"

namespace kzoo::reference {

// Stands for Expected::anything() among expected values.
constexpr double kAnything = 1e300;

class CpuRun {
 public:
  template <class Work>
  void each(int64_t count, Work work) {
    for (int64_t i = 0; i < count; ++i) work(i);
  }

  template <class T>
  T* scratch(int64_t count) {
    const auto memory = std::make_shared<std::vector<T>>(static_cast<size_t>(count));
    scratch_.push_back(memory);
    return memory->data();
  }

  static Sample sample() { return {}; }

  template <class Reference>
  void expect(const void* output, int64_t count, Reference expected_at) {
    std::vector<double>& values = expected_[output];
    values.clear();
    each(count, [&](int64_t i) {
      const Expected expected = expected_at(i);
      values.push_back(expected.kind == Expected::Kind::kAnything ? kAnything : expected.value);
    });
  }

  // What the reference expects of an output: values, or the indexes of the rules that are broken.
  [[nodiscard]] const std::vector<double>& expected(const void* output) const {
    return expected_.at(output);
  }

  // A tensor with these values.
  template <class T>
  T* tensor(std::initializer_list<float> values) {
    T* const data = scratch<T>(std::ssize(values));
    T* element = data;
    for (const float value : values) {
      if constexpr (std::is_arithmetic_v<T>) {
        *element++ = static_cast<T>(value);
      } else {
        *element++ = T::nearest(value);
      }
    }
    return data;
  }

 private:
  std::vector<std::shared_ptr<void>> scratch_;
  std::map<const void*, std::vector<double>> expected_;
};

}  // namespace kzoo::reference
