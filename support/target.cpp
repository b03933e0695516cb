#include "support/target.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "support/json.hpp"

namespace kzoo {
namespace {

constexpr std::array<std::string_view, 34> kKnownTargets = {
    "sm_50",   "sm_52",  "sm_53",   "sm_60",   "sm_61",  "sm_62",   "sm_70",   "sm_72",  "sm_75",
    "sm_80",   "sm_86",  "sm_87",   "sm_88",   "sm_89",  "sm_90",   "sm_90a",  "sm_100", "sm_100a",
    "sm_100f", "sm_101", "sm_101a", "sm_101f", "sm_103", "sm_103a", "sm_103f", "sm_110", "sm_110a",
    "sm_110f", "sm_120", "sm_120a", "sm_120f", "sm_121", "sm_121a", "sm_121f"};

constexpr int kFirstWithArchitectureFeatures = 90;

}  // namespace

std::optional<Version> Version::parse(std::string_view text) {
  static const RE2 kForm(R"((\d{1,4})(?:\.(\d{1,2})(?:\.\d+)?)?)");
  Version version;
  std::string minor;
  if (!RE2::FullMatch(text, kForm, &version.major, &minor)) return std::nullopt;
  version.minor = minor.empty() ? 0 : std::stoi(minor);
  return version;
}

std::string Version::text() const { return fmt::format("{}.{}", major, minor); }

void to_json(Json& json, const Version& value) { json = value.text(); }

void from_json(const Json& json, Version& value) {
  value = Version::parse(json.get<std::string>()).value();
}

std::optional<Target> Target::parse(std::string_view name) {
  static const RE2 kForm(R"(sm_(\d{2,3})([af]?))");
  Target target;
  std::string suffix;
  if (!RE2::FullMatch(name, kForm, &target.sm, &suffix)) return std::nullopt;
  if (suffix == "a") target.features = Features::kArchitecture;
  if (suffix == "f") target.features = Features::kFamily;
  return target;
}

Target Target::known(std::string_view name, const std::string& field) {
  if (std::ranges::find(kKnownTargets, name) == kKnownTargets.end()) {
    throw BadInput(field, fmt::format("unknown target \"{}\"; known targets are {}", name,
                                      fmt::join(kKnownTargets, ", ")));
  }
  return parse(name).value();
}

Target Target::of_gpu(int sm) {
  return {sm, sm >= kFirstWithArchitectureFeatures ? Features::kArchitecture : Features::kPortable};
}

std::string Target::text() const {
  constexpr std::array kSuffixes = {"", "f", "a"};
  return fmt::format("sm_{}{}", sm, kSuffixes.at(static_cast<size_t>(features)));
}

void to_json(Json& json, const Target& value) { json = value.text(); }

void from_json(const Json& json, Target& value) {
  value = Target::parse(json.get<std::string>()).value();
}

}  // namespace kzoo
