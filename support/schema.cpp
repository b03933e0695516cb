#include "support/schema.hpp"

#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include "support/json.hpp"
#include "support/text.hpp"

namespace kzoo {
namespace {

// Keys are sorted here, unlike in Json: an object with very many of them is still read quickly.
using Tree = nlohmann::json;
using Adapter = valijson::adapters::NlohmannJsonAdapter;

constexpr int kMaxDepth = 32;
constexpr size_t kMaxQuotedBytes = 80;

Tree parse_tree(std::string_view text) {
  const auto limit_depth = [](int depth, Tree::parse_event_t, const Tree&) {
    if (depth <= kMaxDepth) return true;
    throw BadInput("", fmt::format("JSON may be nested at most {} deep", kMaxDepth));
  };
  try {
    return Tree::parse(text, limit_depth);
  } catch (const Tree::exception& error) {
    const std::string_view message = error.what();  // begins with "[json.exception...] "
    throw BadInput("", "not valid JSON: " + shorten(message.substr(message.find(' ') + 1), 240));
  }
}

// A value in the document, with the part of the schema that governs it.
struct Place {
  std::string path;
  const Tree* value;
  const Tree* rule;

  [[nodiscard]] std::string path_of(const std::string& key) const {
    return (path.empty() ? "" : path + ".") + shorten(key, kMaxQuotedBytes);
  }
};

const Tree* resolve(const Tree& root, const Tree& rule) {
  if (!rule.contains("$ref")) return &rule;
  return &root.at(Tree::json_pointer(rule["$ref"].get<std::string>().substr(1)));
}

// Follows valijson's context, which reads like "<root>", "[sources]", "[0]", "[path]".
Place locate(const Tree& root, const Tree& document, const std::vector<std::string>& context) {
  Place place{"", &document, &root};
  for (size_t i = 1; i < context.size(); ++i) {
    const std::string key = context[i].substr(1, context[i].size() - 2);
    const Tree& rule = *place.rule;
    if (place.value->is_array()) {
      place = {place.path + context[i], &place.value->at(std::stoul(key)), &rule.at("items")};
    } else if (rule.contains("properties") && rule["properties"].contains(key)) {
      place = {place.path_of(key), &place.value->at(key), &rule["properties"][key]};
    } else {
      place = {place.path_of(key), &place.value->at(key), &rule.at("additionalProperties")};
    }
    place.rule = resolve(root, *place.rule);
  }
  return place;
}

std::string expectation(const Tree& rule) {
  if (rule.contains("enum")) return "one of " + rule["enum"].dump();
  return rule.value("description", "a value of type " + rule.value("type", Tree()).dump());
}

// Throws if an object has a field that it may not have, or lacks one that it must.
void blame_fields(const Tree& root, const Place& place) {
  if (!place.value->is_object() || !place.rule->contains("properties")) return;
  const Tree& fields = (*place.rule)["properties"];
  std::vector<std::string> names;
  for (const auto& field : fields.items()) names.push_back(field.key());
  for (const auto& field : place.value->items()) {
    if (fields.contains(field.key())) continue;
    throw BadInput(place.path_of(field.key()),
                   fmt::format("unknown field; the fields are {}", fmt::join(names, ", ")));
  }
  for (const std::string name : place.rule->value("required", Tree::array())) {
    if (place.value->contains(name)) continue;
    throw BadInput(place.path_of(name),
                   "missing; expected " + expectation(*resolve(root, fields[name])));
  }
}

}  // namespace

struct Schema::Compiled {
  Tree tree;
  valijson::Schema schema;
};

Schema::Schema(const fs::path& path) : compiled_(std::make_unique<Compiled>()) {
  compiled_->tree = Tree::parse(read_text(path));
  valijson::SchemaParser().populateSchema(Adapter(compiled_->tree), compiled_->schema);
}

Schema::~Schema() = default;

Json Schema::parse(std::string_view text) const {
  const Tree document = parse_tree(text);
  valijson::ValidationResults results;
  if (valijson::Validator().validate(compiled_->schema, Adapter(document), &results)) {
    return Json::parse(text);
  }
  const Place place = locate(compiled_->tree, document, results.begin()->context);
  blame_fields(compiled_->tree, place);
  throw BadInput(place.path,
                 fmt::format("got {}; expected {}", shorten(place.value->dump(), kMaxQuotedBytes),
                             expectation(*place.rule)));
}

}  // namespace kzoo
