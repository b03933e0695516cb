#include "ingest/zoo_entries.hpp"

#include <fmt/format.h>

#include <set>

#include "ingest/guides.hpp"
#include "support/markdown.hpp"
#include "support/named_enum.hpp"
#include "support/text.hpp"
#include "zoo/notes.hpp"
#include "zoo/prototype.hpp"

namespace kzoo {
namespace {

constexpr const char* kZoo = "kzoo zoo";

std::string measurements(const Kernel& kernel) {
  if (kernel.status != KernelStatus::kAdmitted || !kernel.verdict || !kernel.verdict->gpu) {
    return "This kernel is unverified: it has no current verdict.";
  }
  std::string text = fmt::format(
      "## Measured by the judge\n\nOn an {}:\n\n"
      "| workload | µs | baseline µs | GB/s | TFLOP/s |\n|---|---|---|---|---|",
      kernel.verdict->gpu->name);
  for (const WorkloadTimes& times : kernel.verdict->times) {
    text += fmt::format("\n| {} | {:.1f} | {:.1f} | {:.0f} | {:.1f} |", times.workload,
                        times.kernel.median_us, times.baseline.median_us, times.gb_per_second,
                        times.tflops);
  }
  return text;
}

// What a kernel's entry and those of its techniques have in common.
Entry entry_about(const Kernel& kernel, Kind kind) {
  Entry entry;
  entry.kind = kind;
  entry.source = {kZoo, kernel.draft.operator_name, "/v1/kernels/" + kernel.id};
  entry.outline = {bare_name(kernel.draft.operator_name)};
  entry.kernel = {kernel.id, name_of(kernel.status), {}, std::nullopt};
  return entry;
}

Entry entry_of(const Technique& technique, const Kernel& kernel) {
  Entry entry = entry_about(kernel, Kind::kTechnique);
  entry.title = technique.title;
  entry.outline.push_back(kernel.draft.name);
  entry.text = technique.text;
  KernelPlace& place = entry.kernel.value();
  if (technique.threads) place.threads = name_of(*technique.threads);
  for (const Excerpt& excerpt : technique.lines) {
    place.lines.push_back({excerpt.path, excerpt.first, excerpt.last});
    entry.text += fmt::format("\n\n`{}`, lines {} to {}:\n\n{}", excerpt.path, excerpt.first,
                              excerpt.last, fenced_code(excerpt.code, "cuda"));
  }
  for (const std::string& guide : technique.guides) entry.uses.push_back(guide_id(guide));
  return entry;
}

}  // namespace

Entry entry_of(const Operator& op) {
  Entry entry;
  entry.id = "operator." + op.name;
  entry.kind = Kind::kOperator;
  entry.title = fmt::format("{}: {}", op.name, op.title);
  entry.source = {kZoo, op.versioned_name(), "/v1/operators/" + op.name};
  entry.text =
      fmt::format("{}\n\n{}\n\nWorkloads:\n", op.description, fenced_code(prototype(op), "cuda"));
  for (const Workload& workload : op.workloads) {
    entry.text += fmt::format("\n- `{}`: {}", workload.name, describe(workload.axes));
  }
  return entry;
}

std::vector<Entry> entries_of(const Kernel& kernel) {
  Entry whole = entry_about(kernel, Kind::kKernel);
  whole.id = kernel.id;
  whole.title = fmt::format("{}: {}", bare_name(kernel.draft.operator_name), kernel.draft.name);
  whole.text = fmt::format("{}\n\n{}", trim(kernel.draft.notes), measurements(kernel));

  std::vector<Entry> entries = {whole};
  std::set<std::string> names;
  for (const Technique& technique : read_techniques(kernel.draft.notes, kernel.draft.sources)) {
    std::string name = slug(technique.title.substr(0, 80));
    while (name.empty() || !names.insert(name).second) name += std::to_string(entries.size());
    entries.push_back(entry_of(technique, kernel));
    entries.back().id = fmt::format("technique.{}.{}", kernel.id, name);
  }
  return entries;
}

}  // namespace kzoo
