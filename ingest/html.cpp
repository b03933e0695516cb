#include "ingest/html.hpp"

#include <fmt/format.h>

#include "support/error.hpp"
#include "support/text.hpp"

namespace kzoo::html {
namespace {

constexpr int kMaxDepth = 256;  // which bounds every recursion over a page

void check_depth(const Node& node, int depth) {
  if (depth > kMaxDepth) {
    throw BadInput("", fmt::format("its elements are nested more than {} deep", kMaxDepth));
  }
  for (const Node& child : node.children()) check_depth(child, depth + 1);
}

GumboOutput* parse(const std::string& source) {
  GumboOptions options = kGumboDefaultOptions;
  options.max_errors = 0;  // recording them takes time and memory, and nothing reads them
  return gumbo_parse_with_options(&options, source.data(), source.size());
}

void destroy(GumboOutput* output) { gumbo_destroy_output(&kGumboDefaultOptions, output); }

}  // namespace

bool Node::is_text() const {
  return node_->type == GUMBO_NODE_TEXT || node_->type == GUMBO_NODE_WHITESPACE;
}

std::string Node::tag() const {
  if (node_->type != GUMBO_NODE_ELEMENT) return "";
  const GumboElement& element = node_->v.element;
  if (element.tag != GUMBO_TAG_UNKNOWN) return gumbo_normalized_tagname(element.tag);
  GumboStringPiece name = element.original_tag;
  gumbo_tag_from_original_text(&name);
  return lower_case({name.data, name.length});
}

std::string Node::attribute(const char* name) const {
  if (node_->type != GUMBO_NODE_ELEMENT) return "";
  const GumboAttribute* found = gumbo_get_attribute(&node_->v.element.attributes, name);
  return found != nullptr ? found->value : "";
}

bool Node::has_class(std::string_view name) const {
  return fmt::format(" {} ", attribute("class")).find(fmt::format(" {} ", name)) !=
         std::string::npos;
}

std::vector<Node> Node::children() const {
  if (node_->type != GUMBO_NODE_ELEMENT) return {};
  const GumboVector& list = node_->v.element.children;
  std::vector<Node> nodes;
  for (void* child : std::span(list.data, list.length)) {
    nodes.emplace_back(static_cast<const GumboNode*>(child));
  }
  return nodes;
}

std::string Node::text() const {
  if (is_text()) return node_->v.text.text;
  if (has_class("headerlink")) return "";
  std::string all;
  for (const Node& child : children()) all += child.text();
  return all;
}

std::vector<Node> Node::find(const std::function<bool(const Node&)>& matches) const {
  std::vector<Node> found;
  for (const Node& child : children()) {
    const std::vector<Node> more = matches(child) ? std::vector{child} : child.find(matches);
    found.insert(found.end(), more.begin(), more.end());
  }
  return found;
}

std::vector<Node> Node::find(std::string_view tag_name) const {
  return find([&](const Node& node) { return node.tag() == tag_name; });
}

Page::Page(std::string source) : source_(std::move(source)), output_(parse(source_), destroy) {
  check_depth(root(), 0);
}

}  // namespace kzoo::html
