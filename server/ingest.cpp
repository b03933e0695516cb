#include <fmt/format.h>

#include "docs_index/library.hpp"
#include "ingest/manuals.hpp"
#include "server/commands.hpp"

namespace kzoo::commands {

int ingest(const std::vector<fs::path>& paths, const fs::path& data) {
  const Manuals manuals = read_manuals(paths);
  for (const std::string& failure : manuals.failures) fmt::print(stderr, "kzoo: {}\n", failure);
  if (!manuals.pages.empty()) {
    const int changed = Library(data).publish(manuals.pages);
    for (const Collection& page : manuals.pages) {
      const Origin& manual = page.entries.front().source;
      fmt::print("{} {}: {} sections\n", manual.name, manual.version, page.entries.size());
    }
    fmt::print("{} of {} pages new or changed in {}\n", changed, manuals.pages.size(),
               data.string());
  }
  return manuals.failures.empty() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace kzoo::commands
