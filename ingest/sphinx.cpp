#include "ingest/sphinx.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <map>
#include <set>
#include <utility>

#include "ingest/html_to_markdown.hpp"
#include "ingest/ptx_notes.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kzoo {
namespace {

using html::Node;

constexpr const char* kPtxManual = "PTX ISA";

struct Section {
  std::string anchor;
  std::string title;
  std::vector<std::string> outline;
  std::vector<Node> content;  // without its heading and its subsections
};

// Older Sphinx writes <div class="section">.
bool is_section(const Node& node) {
  return (node.tag() == "section" || node.has_class("section")) && !node.attribute("id").empty();
}

// Sphinx goes on past HTML's h6.
bool is_heading(const Node& node) {
  static const RE2 kHeading(R"(h\d+)");
  return RE2::FullMatch(node.tag(), kHeading);
}

std::string title_of(const Node& heading) {
  static const RE2 kNumber(R"(^(\d+\.)+\d* )");
  std::string title = one_line(heading.text());
  RE2::Replace(&title, kNumber, "");
  return title;
}

void collect(const Node& node, std::vector<std::string> outline, std::vector<Section>& sections) {
  Section section{node.attribute("id"), "", outline, {}};
  for (const Node& child : node.children()) {
    if (is_heading(child) && section.title.empty()) {
      section.title = title_of(child);
    } else if (!is_section(child)) {
      section.content.push_back(child);
    }
  }
  outline.push_back(section.title);
  sections.push_back(std::move(section));
  for (const Node& child : node.children()) {
    if (is_section(child)) collect(child, outline, sections);
  }
}

// Sphinx titles a page "1. Introduction — PTX ISA 9.1 documentation".
Origin identify(const Node& root) {
  static const RE2 kTitle(R"((?:.* — )?(.+?)(?: v?(\d[\d.]*))?(?: documentation)?)");
  const std::vector<Node> titles = root.find("title");
  Origin origin;
  if (titles.empty() ||
      !RE2::FullMatch(one_line(titles.front().text()), kTitle, &origin.name, &origin.version)) {
    throw BadInput("", "it has no <title> to name the manual; expected a page built with Sphinx");
  }
  for (const Node& link : root.find("link")) {
    if (link.attribute("rel") == "canonical") origin.url = link.attribute("href");
  }
  const auto ptx = origin.name == kPtxManual ? Version::parse(origin.version) : std::nullopt;
  if (const auto cuda = ptx ? first_cuda_with(*ptx) : std::nullopt) {
    origin.url = fmt::format(
        "https://docs.nvidia.com/cuda/archive/{}.0/parallel-thread-execution/index.html",
        cuda->text());
  }
  return origin;
}

class PageReader {
 public:
  PageReader(const Node& root, const std::string& page_name) : origin_(identify(root)) {
    for (const Node& top : root.find(is_section)) collect(top, {}, sections_);
    // The PTX manual is one page, under whatever name it was saved.
    const std::string page = origin_.name == kPtxManual ? "" : slug(page_name);
    prefix_ = fmt::format("manual.{}.{}", slug(origin_.name + " " + origin_.version),
                          page.empty() ? "" : page + ".");
    assign_ids();
  }

  [[nodiscard]] Collection read() const {
    Collection collection{prefix_, {}};
    for (size_t i = 0; i < sections_.size(); ++i) {
      if (!ids_[i].empty()) collection.entries.push_back(entry_of(sections_[i], ids_[i]));
    }
    if (collection.entries.empty()) {
      throw BadInput("", "it has no <section> with text; expected a page built with Sphinx");
    }
    return collection;
  }

 private:
  // A section that is only a heading gets no entry. Links to it lead to the next one that does.
  void assign_ids() {
    std::set<std::string> taken;
    std::vector<std::string> unplaced;
    const auto is_anchor = [](const Node& node) { return !node.attribute("id").empty(); };
    for (const Section& section : sections_) {
      unplaced.push_back(section.anchor);
      bool has_text = false;
      for (const Node& node : section.content) {
        has_text = has_text || !trim(node.text()).empty();
        if (is_anchor(node)) unplaced.push_back(node.attribute("id"));
        for (const Node& inner : node.find(is_anchor)) unplaced.push_back(inner.attribute("id"));
      }
      std::string& id = ids_.emplace_back();
      if (!has_text) continue;
      id = prefix_ + slug(section.anchor);
      for (int copy = 2; !taken.insert(id).second; ++copy) {
        id = fmt::format("{}{}-{}", prefix_, slug(section.anchor), copy);
      }
      for (const std::string& anchor : std::exchange(unplaced, {})) entry_at_.emplace(anchor, id);
    }
  }

  [[nodiscard]] std::string resolve(const std::string& address) const {
    static const RE2 kAbsolute(R"(https?://[^\s()<>]+)");
    static const RE2 kRelative(R"([\w./#-]+)");
    if (address.starts_with('#')) {
      const auto entry = entry_at_.find(address.substr(1));
      return entry == entry_at_.end() ? "" : "/v1/entries/" + entry->second;
    }
    if (RE2::FullMatch(address, kAbsolute)) return address;
    if (origin_.url.empty() || !RE2::FullMatch(address, kRelative)) return "";
    return origin_.url.substr(0, origin_.url.rfind('/') + 1) + address;
  }

  [[nodiscard]] Entry entry_of(const Section& section, const std::string& id) const {
    Entry entry;
    entry.id = id;
    entry.kind = Kind::kManual;
    entry.title = section.title;
    entry.outline = section.outline;
    entry.source = {origin_.name, origin_.version, origin_.url + "#" + section.anchor};
    entry.text = html::to_markdown(section.content, [&](const auto& to) { return resolve(to); });
    if (origin_.name == kPtxManual) entry.requirements = read_ptx_requirements(entry.text);
    return entry;
  }

  Origin origin_;
  std::string prefix_;
  std::vector<Section> sections_;
  std::vector<std::string> ids_;                 // of each section; empty if it has no entry
  std::map<std::string, std::string> entry_at_;  // by anchor
};

}  // namespace

Collection read_sphinx_page(std::string source, const std::string& page_name) {
  const html::Page page(std::move(source));
  return PageReader(page.root(), page_name).read();
}

}  // namespace kzoo
