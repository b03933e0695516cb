#include "support/text.hpp"

#include <gmock/gmock.h>

namespace kzoo {
namespace {

TEST(Text, CleaningDropsTheByteOrderMarkAndCarriageReturns) {
  EXPECT_EQ(clean_text("\xEF\xBB\xBFone\r\ntwo\rthree\n"), "one\ntwo\nthree\n");
}

TEST(Text, LinesKeepTheEmptyOnesWithin) {
  EXPECT_THAT(split_lines("a\n\nb\n"), testing::ElementsAre("a", "", "b"));
}

TEST(Text, ShorteningNeverSplitsACharacter) {
  EXPECT_EQ(shorten("aµb", 2), "a…");
  EXPECT_EQ(shorten("aµb", 4), "aµb");
}

TEST(Text, OneLineTakesEveryKindOfSpaceForASpace) { EXPECT_EQ(one_line(" a\u00A0\n\tb "), "a b"); }

TEST(Text, SlugsAreSafeInAUrlAndKeepOtherScriptsApart) {
  EXPECT_EQ(slug("  PTX ISA 9.1 / ../?"), "ptx-isa-9-1");
  EXPECT_EQ(slug("快 é"), "e5bfab-c3a9");
}

}  // namespace
}  // namespace kzoo
