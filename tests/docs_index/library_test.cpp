#include "docs_index/library.hpp"

#include <gmock/gmock.h>

#include "docs_index/entry_store.hpp"

namespace kzoo {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Entry entry(const std::string& id, const std::string& title, const std::string& text) {
  Entry made;
  made.id = id;
  made.title = title;
  made.text = text;
  return made;
}

std::vector<std::string> find(Library& library, const std::string& text) {
  std::vector<std::string> ids;
  for (const Hit& hit : library.search({text, {}, {}}).hits) ids.push_back(hit.entry.id);
  return ids;
}

class LibraryTest : public testing::Test {
 protected:
  TempFolder folder_;
  fs::path data_ = folder_.path();
  Library library_{data_};
};

TEST_F(LibraryTest, ATitleOutranksTheText) {
  library_.publish({{"c", {entry("a", "other", "a fence"), entry("b", "fence", "other words")}}});
  EXPECT_THAT(find(library_, "fences"), ElementsAre("b", "a"));
}

TEST_F(LibraryTest, ACollectionIsReplacedWholeAndOnlyIfItChanged) {
  EXPECT_EQ(library_.publish({{"c", {entry("a", "old", "")}}, {"d", {entry("k", "kept", "")}}}), 2);
  EXPECT_EQ(library_.publish({{"c", {entry("b", "new", "")}}, {"d", {entry("k", "kept", "")}}}), 1);
  EXPECT_THAT(find(library_, "old"), IsEmpty());
  EXPECT_THAT(find(library_, "new kept"), testing::UnorderedElementsAre("b", "k"));
}

TEST_F(LibraryTest, HiddenEntriesAreCountedAndLeaveTheLimitFilled) {
  Collection collection{"c", {entry("usable", "other", "a copy among many more words")}};
  for (int i = 0; i < 30; ++i) {
    collection.entries.push_back(entry(std::to_string(i), "copy", ""));
    collection.entries.back().requirements.targets = {Target{90}};
  }
  library_.publish({collection});
  const Results results = library_.search({"copy", {Target{80}, {}}, {}, 1});
  ASSERT_EQ(results.hits.size(), 1);
  EXPECT_EQ(results.hits[0].entry.id, "usable");
  EXPECT_EQ(results.hidden.size(), 30);
}

TEST_F(LibraryTest, TheIndexCatchesUpWithAStoreThatGotAhead) {
  library_.publish({{"c", {entry("a", "first", "")}}});
  EntryStore(data_ / "library.db").replace({{"d", {entry("b", "second", "")}}});
  Library reopened(data_);
  EXPECT_THAT(find(reopened, "second"), ElementsAre("b"));
}

TEST_F(LibraryTest, ADamagedIndexIsRebuilt) {
  library_.publish({{"c", {entry("a", "word", "")}}});
  write_file(data_ / "index/iamglass", "damaged");
  Library reopened(data_);
  EXPECT_THAT(find(reopened, "word"), ElementsAre("a"));
}

TEST_F(LibraryTest, AnIndexOfOtherDataIsRebuilt) {
  library_.publish({{"c", {entry("a", "ours", "")}}});
  const TempFolder other;
  Library(other.path()).publish({{"c", {entry("b", "theirs", "")}}});
  fs::remove_all(data_ / "index");
  fs::copy(other.path() / "index", data_ / "index");
  Library reopened(data_);
  EXPECT_THAT(find(reopened, "ours theirs"), ElementsAre("a"));
}

}  // namespace
}  // namespace kzoo
