#include "support/markdown.hpp"

#include <cmark-gfm.h>
#include <fmt/format.h>

#include <memory>

#include "support/text.hpp"

namespace kzoo {
namespace {

using Document = std::unique_ptr<cmark_node, decltype(&cmark_node_free)>;

Document parse(std::string_view markdown) {
  return {cmark_parse_document(markdown.data(), markdown.size(), CMARK_OPT_VALIDATE_UTF8),
          cmark_node_free};
}

std::string text_within(cmark_node* root) {
  const std::unique_ptr<cmark_iter, decltype(&cmark_iter_free)> walk(cmark_iter_new(root),
                                                                     cmark_iter_free);
  std::string text;
  while (cmark_iter_next(walk.get()) != CMARK_EVENT_DONE) {
    cmark_node* node = cmark_iter_get_node(walk.get());
    const cmark_node_type type = cmark_node_get_type(node);
    if (cmark_iter_get_event_type(walk.get()) == CMARK_EVENT_EXIT) {
      if (type == CMARK_NODE_PARAGRAPH || type == CMARK_NODE_HEADING) text += '\n';
    } else if (type == CMARK_NODE_SOFTBREAK || type == CMARK_NODE_LINEBREAK) {
      text += ' ';
    } else if (const char* literal = cmark_node_get_literal(node)) {
      if (!std::string_view(literal).starts_with("<!--")) text += literal;
    }
  }
  return text;
}

}  // namespace

std::vector<MarkdownSection> split_sections(std::string_view markdown, int deepest_level) {
  const Document document = parse(markdown);
  const std::vector<std::string_view> lines = split_lines(markdown);
  std::vector<MarkdownSection> sections(1);
  size_t body_begin = lines.size();  // of the open section, once it has a block

  const auto close_section = [&](size_t body_end) {
    std::string body;
    for (size_t i = body_begin; i < body_end; ++i) body.append(lines[i]).push_back('\n');
    sections.back().body = trim(body);
    body_begin = lines.size();
  };
  for (cmark_node* block = cmark_node_first_child(document.get()); block != nullptr;
       block = cmark_node_next(block)) {
    const size_t line = std::min(lines.size(), size_t(cmark_node_get_start_line(block) - 1));
    const int level = cmark_node_get_heading_level(block);
    if (level == 0 || level > deepest_level) {
      body_begin = std::min(body_begin, line);
      continue;
    }
    close_section(line);
    sections.push_back({level, one_line(text_within(block)), ""});
  }
  close_section(lines.size());
  if (sections.front().body.empty()) sections.erase(sections.begin());
  return sections;
}

std::string plain_text(std::string_view markdown) { return text_within(parse(markdown).get()); }

std::string fenced_code(std::string_view code, std::string_view language) {
  size_t longest = 2;
  size_t run = 0;
  for (const char c : code) {
    run = c == '`' ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  const std::string fence(longest + 1, '`');
  return fmt::format("{}{}\n{}{}{}", fence, language, code, code.ends_with('\n') ? "" : "\n",
                     fence);
}

}  // namespace kzoo
