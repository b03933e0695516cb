#include "docs_index/availability.hpp"

#include <algorithm>
#include <array>

#include "support/json.hpp"
#include "support/text.hpp"

namespace kzoo {

KZOO_JSON_FIELDS(Requirements, ptx, targets);

namespace {

struct Release {
  Version cuda;
  Version ptx;
};

// Each release that brought a new version of PTX.
constexpr auto kReleases = std::to_array<Release>({
    {{9, 0}, {6, 0}},  {{9, 1}, {6, 1}},  {{9, 2}, {6, 2}},  {{10, 0}, {6, 3}}, {{10, 1}, {6, 4}},
    {{10, 2}, {6, 5}}, {{11, 0}, {7, 0}}, {{11, 1}, {7, 1}}, {{11, 2}, {7, 2}}, {{11, 3}, {7, 3}},
    {{11, 4}, {7, 4}}, {{11, 5}, {7, 5}}, {{11, 6}, {7, 6}}, {{11, 7}, {7, 7}}, {{11, 8}, {7, 8}},
    {{12, 0}, {8, 0}}, {{12, 1}, {8, 1}}, {{12, 2}, {8, 2}}, {{12, 3}, {8, 3}}, {{12, 4}, {8, 4}},
    {{12, 5}, {8, 5}}, {{12, 7}, {8, 6}}, {{12, 8}, {8, 7}}, {{12, 9}, {8, 8}}, {{13, 0}, {9, 0}},
    {{13, 1}, {9, 1}}, {{13, 2}, {9, 2}},
});

// sm_101 was renamed sm_110, and is no member of the family of sm_100.
int canonical_sm(Target target) { return target.sm == 101 ? 110 : target.sm; }

bool has_features_of(Target have, Target need) {
  const int have_sm = canonical_sm(have);
  const int need_sm = canonical_sm(need);
  if (need.features == Target::Features::kPortable) return have_sm >= need_sm;
  if (need.features == Target::Features::kArchitecture) {
    return have_sm == need_sm && have.features == Target::Features::kArchitecture;
  }
  return have.features != Target::Features::kPortable && have_sm / 10 == need_sm / 10 &&
         have_sm >= need_sm;
}

std::string describe(const std::vector<Target>& targets) {
  std::vector<std::string> names;
  for (const Target target : targets) {
    const bool and_later = target.features == Target::Features::kPortable;
    names.push_back(target.text() + (and_later ? " or later" : ""));
  }
  return fmt::to_string(fmt::join(names, " or "));
}

}  // namespace

std::optional<std::string> why_unavailable(const Requirements& needs, const Platform& platform) {
  std::vector<std::string> reasons;
  const auto is_met = [&](Target need) { return has_features_of(*platform.target, need); };
  if (platform.target && !needs.targets.empty() && std::ranges::none_of(needs.targets, is_met)) {
    reasons.push_back(fmt::format("needs {}, and the target is {}", describe(needs.targets),
                                  platform.target->text()));
  }
  if (platform.cuda && needs.ptx && *needs.ptx > kReleases.front().ptx) {
    // A version beyond the table came with some release after the table's last.
    const std::optional<Version> first = first_cuda_with(*needs.ptx);
    if (first ? *platform.cuda < *first : *platform.cuda <= kReleases.back().cuda) {
      reasons.push_back(fmt::format("needs PTX {}{}, which CUDA {} lacks", needs.ptx->text(),
                                    first ? " (CUDA " + first->text() + " or later)" : "",
                                    platform.cuda->text()));
    }
  }
  if (reasons.empty()) return std::nullopt;
  return fmt::to_string(fmt::join(reasons, "; "));
}

std::optional<Version> first_cuda_with(Version ptx) {
  const auto* release = std::ranges::find(kReleases, ptx, &Release::ptx);
  return release == kReleases.end() ? std::nullopt : std::optional(release->cuda);
}

Version parse_cuda_release(const std::string& text, const std::string& field) {
  const std::optional<Version> cuda = Version::parse(text);
  if (!cuda || *cuda < kReleases.front().cuda || cuda->major > 99) {
    throw BadInput(field,
                   fmt::format("got \"{}\"; expected a CUDA release from {} on, such as 12.8 "
                               "or 13.0, or \"any\"",
                               shorten(text, 40), kReleases.front().cuda.text()));
  }
  return *cuda;
}

}  // namespace kzoo
