#include "docs_index/terms.hpp"

#include <gmock/gmock.h>

#include "docs_index/snippet.hpp"

namespace kzoo {
namespace {

using testing::ElementsAre;
using testing::IsSupersetOf;
using testing::UnorderedElementsAre;

TEST(Terms, ADottedNameGivesItsPartsAndPrefixes) {
  EXPECT_THAT(terms_of("ld.global.L2."),
              UnorderedElementsAre("ld", "global", "l2", "ld.global", "ld.global.l2"));
}

TEST(Terms, AQualifierIsFoundAloneAndWithinAnInstruction) {
  EXPECT_THAT(terms_of("createpolicy.L2::evict_first"), IsSupersetOf(terms_of("evict_first")));
  EXPECT_THAT(terms_of("cudaMemcpyAsync"), IsSupersetOf(terms_of("memcpy async")));
  EXPECT_THAT(terms_of("cudaMemcpyAsync"), IsSupersetOf(terms_of("cudamemcpyasync")));
}

TEST(Terms, CaseAndInflectionDoNotMatter) {
  EXPECT_EQ(terms_of("Writing TILES Größe"), terms_of("writes tile größe"));
}

TEST(Terms, AQueryLosesItsStopWordsUnlessItHasNoOther) {
  EXPECT_THAT(query_terms("how to use the cache"), ElementsAre("cach"));
  EXPECT_THAT(query_terms("not"), ElementsAre("not"));
}

TEST(Terms, OddInputGivesTheWordsThatThereAre) {
  EXPECT_THAT(query_terms("\"( warp \xFF* ^" + std::string(500, 'x')), ElementsAre("warp"));
}

TEST(Snippet, BeginsAtTheBestSentence) {
  EXPECT_EQ(snippet_of("A tile. Dirty *tiles* go\nback. End.", query_terms("dirty tile")),
            "Dirty tiles go back. End.");
}

}  // namespace
}  // namespace kzoo
