#include "docs_index/library.hpp"

#include <fmt/format.h>

#include "docs_index/index.hpp"
#include "docs_index/snippet.hpp"
#include "docs_index/terms.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kzoo {
namespace {

constexpr const char* kStoreFile = "library.db";
constexpr const char* kIndexFolder = "index";
constexpr size_t kMaxIdleReaders = 16;
constexpr int64_t kUsersInHit = 3;
constexpr int64_t kUsersInEntry = 50;

std::optional<std::string> caveat_of(const Entry& entry, const Platform& platform,
                                     EntryStore& store) {
  for (const std::string& id : entry.uses) {
    const std::optional<Entry> used = store.find(id);
    if (const auto reason = used ? why_unavailable(used->requirements, platform) : std::nullopt) {
      return fmt::format("uses {}, which {}", used->id, *reason);
    }
  }
  return std::nullopt;
}

// Sorts ranked entries into hits and hidden ones, until there are enough hits.
Results sift(const std::vector<std::string>& ranked, const Query& query, EntryStore& store) {
  Results results;
  for (const std::string& id : ranked) {
    if (results.hits.size() == query.limit) break;
    std::optional<Entry> entry = store.find(id);
    if (!entry) continue;  // replaced a moment ago, and the index has yet to follow
    if (const auto reason = why_unavailable(entry->requirements, query.platform)) {
      results.hidden.push_back({std::move(*entry), *reason});
    } else {
      results.hits.push_back({std::move(*entry), "", std::nullopt, {}});
    }
  }
  return results;
}

}  // namespace

struct Library::Reader {
  explicit Reader(const fs::path& folder)
      : store(folder / kStoreFile), index(folder / kIndexFolder) {}

  EntryStore store;
  IndexReader index;
};

Library::Library(fs::path folder) : folder_(std::move(folder)) {
  fs::create_directories(folder_);
  publish({});
}

Library::~Library() = default;

template <class Work>
auto Library::with_reader(Work work) {
  std::unique_ptr<Reader> reader;
  if (const std::lock_guard lock(mutex_); !idle_readers_.empty()) {
    reader = std::move(idle_readers_.back());
    idle_readers_.pop_back();
  }
  if (!reader) reader = std::make_unique<Reader>(folder_);
  auto result = work(*reader);
  const std::lock_guard lock(mutex_);
  if (idle_readers_.size() < kMaxIdleReaders) idle_readers_.push_back(std::move(reader));
  return result;
}

int Library::publish(const std::vector<Collection>& collections) {
  EntryStore store(folder_ / kStoreFile);
  const int changed = store.replace(collections);
  update_index(folder_ / kIndexFolder, store);
  return changed;
}

Results Library::search(const Query& query) {
  const std::vector<std::string> terms = query_terms(query.text);
  return with_reader([&](Reader& reader) {
    // Rank more and more, until what is hidden leaves enough.
    Results results;
    for (unsigned count = 2 * query.limit;; count *= 4) {
      const std::vector<std::string> ranked = reader.index.rank(terms, query.kinds, count);
      results = sift(ranked, query, reader.store);
      if (results.hits.size() == query.limit || ranked.size() < count) break;
    }
    for (Hit& hit : results.hits) {
      hit.snippet = snippet_of(hit.entry.text, terms);
      hit.caveat = caveat_of(hit.entry, query.platform, reader.store);
      hit.used_by = reader.store.users_of(hit.entry.id, kUsersInHit);
    }
    return results;
  });
}

Hit Library::read(const std::string& id) {
  std::optional<Hit> hit = with_reader([&](Reader& reader) -> std::optional<Hit> {
    std::optional<Entry> entry = reader.store.find(id);
    if (!entry) return std::nullopt;
    return Hit{std::move(*entry), "", std::nullopt, reader.store.users_of(id, kUsersInEntry)};
  });
  if (!hit) {
    throw NotFound(fmt::format("there is no entry \"{}\"; take an id from the hits of /v1/search",
                               shorten(id, 200)));
  }
  return std::move(*hit);
}

}  // namespace kzoo
