#include "support/markdown.hpp"

#include <gmock/gmock.h>

namespace kzoo {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

TEST(Markdown, SplitsAtHeadingsOfEitherStyleButNotWithinCode) {
  const char* text = "intro\n\n## `One`\n```\n## code\n```\n### deep\n\nTwo\n---\nlast\n";
  EXPECT_THAT(
      split_sections(text, 2),
      ElementsAre(FieldsAre(0, "", "intro"), FieldsAre(2, "One", "```\n## code\n```\n### deep"),
                  FieldsAre(2, "Two", "last")));
}

TEST(Markdown, PlainTextHasNoMarkupAndNoAddresses) {
  EXPECT_EQ(plain_text("# T\n*a* [b](http://c)\n`d`"), "T\na b d\n");
}

TEST(Markdown, CodeCannotCloseItsOwnFence) {
  EXPECT_EQ(plain_text(fenced_code("a\n```\n# b", "c")), "a\n```\n# b\n");
}

}  // namespace
}  // namespace kzoo
