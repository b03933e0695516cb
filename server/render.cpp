#include "server/render.hpp"

#include "support/json.hpp"
#include "support/version.hpp"
#include "zoo/notes.hpp"
#include "zoo/prototype.hpp"

namespace kzoo::render {
namespace {

constexpr size_t kHiddenListed = 10;

template <class T, class Render>
Json each(const std::vector<T>& items, Render render) {
  Json array = Json::array();
  for (const T& item : items) array.push_back(render(item));
  return array;
}

// Enough of an entry to decide whether to read it.
Json mention(const Entry& entry) {
  Json json = {{"id", entry.id}, {"kind", entry.kind}, {"title", entry.title}};
  put_field(json, "kernel", entry.kernel);
  return json;
}

Json hit(const Hit& hit) {
  const Entry& entry = hit.entry;
  Json json = mention(entry);
  json["snippet"] = hit.snippet;
  json["source"] = entry.source;
  if (entry.requirements.ptx || !entry.requirements.targets.empty()) {
    json["requirements"] = entry.requirements;
  }
  put_field(json, "conditions", entry.conditions);
  put_field(json, "caveat", hit.caveat);
  if (!hit.used_by.empty()) json["used_by"] = each(hit.used_by, mention);
  return json;
}

Json hidden(const std::vector<HiddenEntry>& entries) {
  Json listed = Json::array();
  for (const HiddenEntry& one : entries) {
    if (listed.size() == kHiddenListed) break;
    listed.push_back(mention(one.entry));
    listed.back()["reason"] = one.reason;
  }
  return {{"count", entries.size()}, {"entries", listed}};
}

template <class T>
Json or_any(const std::optional<T>& value) {
  return value ? Json(*value) : Json("any");
}

}  // namespace

Json health(const Machine& machine) {
  return {{"status", "ok"}, {"version", kVersion}, {"judge", machine}};
}

Json results(const Query& query, const Results& results) {
  return {{"target", or_any(query.platform.target)},
          {"cuda", or_any(query.platform.cuda)},
          {"hits", each(results.hits, hit)},
          {"hidden", hidden(results.hidden)}};
}

Json entry(const Hit& hit) {
  Json json = hit.entry;
  json["used_by"] = each(hit.used_by, mention);
  return json;
}

Json operators(const std::vector<Operator>& operators) {
  return {{"operators", each(operators, [](const Operator& op) {
             return Json{{"name", op.name}, {"version", op.version}, {"title", op.title}};
           })}};
}

Json contract(const Operator& op, const Sources& reference) {
  Json json = op;
  json["prototype"] = prototype(op);
  json["reference"] = reference.at(0).content;
  return json;
}

Json starter(const Kernel& starter) {
  const Draft& draft = starter.draft;
  return {{"operator", bare_name(draft.operator_name)},
          {"name", draft.name},
          {"notes", draft.notes},
          {"sources", draft.sources}};
}

Json kernels(const std::vector<KernelSummary>& kernels) {
  return {{"kernels", each(kernels, [](const KernelSummary& kernel) {
             return Json{{"id", kernel.id},
                         {"operator", kernel.operator_name},
                         {"name", kernel.name},
                         {"status", kernel.status},
                         {"shipped", kernel.shipped}};
           })}};
}

Json kernel(const Kernel& kernel) {
  Json json = {{"id", kernel.id}, {"status", kernel.status}, {"shipped", kernel.shipped}};
  json.update(kernel.draft);
  json["operator"] = bare_name(kernel.draft.operator_name);
  json["contract"] = kernel.draft.operator_name;
  json["techniques"] = read_techniques(kernel.draft.notes, kernel.draft.sources);
  json["verdicts"] = Json::array();
  if (kernel.verdict) json["verdicts"].push_back(*kernel.verdict);
  return json;
}

Json submission(const Submission& submission) {
  Json json = {{"id", submission.id},
               {"status", submission.status},
               {"stage", submission.stage},
               {"operator", bare_name(submission.draft.operator_name)},
               {"name", submission.draft.name},
               {"mode", submission.mode},
               {"submitted_at", submission.submitted_at}};
  if (submission.verdict) put_field(json, "reason", submission.verdict->reason);
  put_field(json, "kernel", submission.kernel_id);
  put_field(json, "verdict", submission.verdict);
  return json;
}

}  // namespace kzoo::render
