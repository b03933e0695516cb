#include "ingest/manuals.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ingest/sphinx.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kzoo {
namespace {

bool is_html(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  return extension == ".html" || extension == ".htm";
}

// Sphinx adds these two to every site, and they hold no text.
bool is_generated(const fs::path& path) {
  return path.filename() == "genindex.html" || path.filename() == "search.html";
}

std::vector<fs::path> pages_in(const fs::path& path) {
  if (!fs::exists(path)) throw BadInput("", "there is no such file or folder");
  std::vector<fs::path> pages;
  if (fs::is_directory(path)) {
    for (const auto& file : fs::recursive_directory_iterator(path)) {
      if (file.is_regular_file() && is_html(file) && !is_generated(file)) pages.push_back(file);
    }
  } else if (is_html(path)) {
    pages.push_back(path);
  }
  if (pages.empty()) throw BadInput("", "no .html file; kzoo reads manuals built with Sphinx");
  std::ranges::sort(pages);
  return pages;
}

std::string page_name_of(const fs::path& page, const fs::path& given) {
  fs::path name = page == given ? page.filename() : page.lexically_relative(given);
  return name.stem() == "index" ? name.parent_path() : name.replace_extension();
}

}  // namespace

Manuals read_manuals(const std::vector<fs::path>& paths) {
  Manuals manuals;
  const auto attempt = [&](const fs::path& path, const auto& work) {
    try {
      work();
    } catch (const std::exception& error) {
      manuals.failures.push_back(fmt::format("{}: {}", path.string(), error.what()));
    }
  };
  for (const fs::path& path : paths) {
    std::vector<fs::path> pages;
    attempt(path, [&] { pages = pages_in(path); });
    for (const fs::path& page : pages) {
      attempt(page, [&] {
        manuals.pages.push_back(read_sphinx_page(read_text(page), page_name_of(page, path)));
      });
    }
  }
  return manuals;
}

}  // namespace kzoo
