#include "zoo/verdict.hpp"

#include <cmath>

#include "support/json.hpp"

namespace kzoo {

void to_json(Json& json, const Number& value) {
  if (std::isfinite(value.value)) {
    json = value.value;
  } else {
    json = std::isnan(value.value) ? "nan" : fmt::to_string(value.value);
  }
}

void from_json(const Json& json, Number& value) {
  value.value = json.is_string() ? std::stod(json.get<std::string>()) : json.get<double>();
}

KZOO_JSON_FIELDS(Mismatch, output, index, expected, actual, allowed_error, unwritten,
                 wrong_elements, last_index);
KZOO_JSON_FIELDS(Finding, code, message, file, line, shape, mismatch);
KZOO_JSON_FIELDS(Timing, median_us, spread_us, min_us, calls);
KZOO_JSON_FIELDS(WorkloadTimes, workload, kernel, baseline, speedup, gb_per_second, tflops,
                 limit_us);
KZOO_JSON_FIELDS(CodeHash, compiler, hash);
KZOO_JSON_FIELDS(Hashes, sources, contract, code);
KZOO_JSON_FIELDS(Verdict, outcome, stage, reason, findings, checks, times, copy_gb_per_second,
                 target, gpu, compiler, hashes, rules, judged_at);

}  // namespace kzoo
