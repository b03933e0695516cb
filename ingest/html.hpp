#pragma once

#include <gumbo.h>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kzoo::html {

// A node of a parsed page, which must outlive it.
class Node {
 public:
  explicit Node(const GumboNode* node) : node_(node) {}

  [[nodiscard]] bool is_text() const;
  // In lower case, also where HTML has no such tag; empty unless this is an element.
  [[nodiscard]] std::string tag() const;
  // Empty if absent.
  [[nodiscard]] std::string attribute(const char* name) const;
  [[nodiscard]] bool has_class(std::string_view name) const;
  [[nodiscard]] std::vector<Node> children() const;

  // All the text within, as written. A link to the place itself, Sphinx's "¶", is left out.
  [[nodiscard]] std::string text() const;

  // The nodes within that match, in order. The inside of a match is not searched.
  [[nodiscard]] std::vector<Node> find(const std::function<bool(const Node&)>& matches) const;
  [[nodiscard]] std::vector<Node> find(std::string_view tag_name) const;

 private:
  const GumboNode* node_;
};

class Page {
 public:
  // Any bytes parse. Throws BadInput only if elements nest deeper than any real page's.
  explicit Page(std::string source);
  Page(const Page&) = delete;
  Page& operator=(const Page&) = delete;

  [[nodiscard]] Node root() const { return Node(output_->root); }

 private:
  std::string source_;
  std::unique_ptr<GumboOutput, void (*)(GumboOutput*)> output_;
};

}  // namespace kzoo::html
