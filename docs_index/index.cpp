#include "docs_index/index.hpp"

#include <fmt/format.h>

#include "docs_index/terms.hpp"
#include "support/hash.hpp"
#include "support/markdown.hpp"
#include "support/named_enum.hpp"

namespace kzoo {
namespace {

// Raise this when an entry's terms or weights change: every index is then rebuilt.
constexpr int kIndexFormat = 1;

constexpr Xapian::termcount kTitleWeight = 5;
constexpr int kReadAttempts = 3;

// Words are lower case, so none can be taken for one of these.
std::string kind_term(Kind kind) { return "K" + name_of(kind); }
std::string collection_term(const std::string& key) { return "C" + sha256(key); }

Xapian::Document make_document(const Entry& entry, const std::string& collection) {
  Xapian::Document document;
  const auto add = [&](std::string_view text, Xapian::termcount weight) {
    for (const std::string& term : terms_of(text)) document.add_term(term, weight);
  };
  add(entry.title, kTitleWeight);
  for (const std::string& keyword : entry.keywords) add(keyword, kTitleWeight);
  for (const std::string& heading : entry.outline) add(heading, 1);
  add(plain_text(entry.text), 1);
  document.add_boolean_term(kind_term(entry.kind));
  document.add_boolean_term(collection_term(collection));
  document.set_data(entry.id);
  return document;
}

std::string stamp_of(EntryStore& store, int64_t revision) {
  return fmt::format("{} {}", kIndexFormat, store.mark_of(revision));
}

// The revision up to which the index is right: 0 if it is of no use.
int64_t indexed_revision(const fs::path& folder, EntryStore& store) {
  try {
    const Xapian::Database index(folder);
    const int64_t revision = std::atoll(index.get_metadata("revision").c_str());
    return index.get_metadata("stamp") == stamp_of(store, revision) ? revision : 0;
  } catch (const Xapian::DatabaseError&) {
    return 0;
  }
}

// Xapian's errors are not std::exceptions.
[[noreturn]] void rethrow(const Xapian::Error& error) {
  throw std::runtime_error("the search index: " + error.get_description());
}

}  // namespace

void update_index(const fs::path& folder, EntryStore& store) try {
  const Descriptor turn = lock_file(folder.string() + ".lock");
  const int64_t indexed = indexed_revision(folder, store);
  if (indexed == 0) fs::remove_all(folder);

  Xapian::WritableDatabase index(folder);
  index.begin_transaction();
  const int64_t newest = store.for_each_changed(indexed, [&](const Collection& collection) {
    index.delete_document(collection_term(collection.key));
    for (const Entry& entry : collection.entries) {
      index.add_document(make_document(entry, collection.key));
    }
  });
  if (newest == indexed) return;
  index.set_metadata("revision", std::to_string(newest));
  index.set_metadata("stamp", stamp_of(store, newest));
  index.commit_transaction();
} catch (const Xapian::Error& error) {
  rethrow(error);
}

IndexReader::IndexReader(const fs::path& folder) try : index_(folder) {
} catch (const Xapian::Error& error) {
  rethrow(error);
}

std::vector<std::string> IndexReader::rank(const std::vector<std::string>& terms,
                                           const std::vector<Kind>& kinds, unsigned count) {
  Xapian::Query query(Xapian::Query::OP_OR, terms.begin(), terms.end());
  if (!kinds.empty()) {
    Xapian::Query any_kind;
    for (const Kind kind : kinds) any_kind |= Xapian::Query(kind_term(kind));
    query = Xapian::Query(Xapian::Query::OP_FILTER, query, any_kind);
  }
  for (int attempt = 1;; ++attempt) {
    try {
      index_.reopen();
      Xapian::Enquire enquire(index_);
      enquire.set_query(query);
      const Xapian::MSet matches = enquire.get_mset(0, count);
      std::vector<std::string> ids;
      for (auto match = matches.begin(); match != matches.end(); ++match) {
        ids.push_back(match.get_document().get_data());
      }
      return ids;
    } catch (const Xapian::DatabaseModifiedError& overtaken_by_writers) {
      if (attempt == kReadAttempts) rethrow(overtaken_by_writers);
    } catch (const Xapian::Error& error) {
      rethrow(error);
    }
  }
}

}  // namespace kzoo
