#include "zoo/notes.hpp"

#include <gmock/gmock.h>

#include "support/error.hpp"

namespace kzoo {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

constexpr const char* kSource = "zero\n  // begin: sum\none\ntwo\n  // end: sum\n";
constexpr const char* kNotes =
    "Intro\n## Prose\nNo list.\n## Summing\n- Lines: `sum`\n- Threads: warp\n- Guides: "
    "`discard`\n\nWhy.";

TEST(Notes, ATechniqueIsASectionThatNamesItsLines) {
  EXPECT_THAT(read_techniques(kNotes, {{"k.cu", kSource}}),
              ElementsAre(FieldsAre("Summing", "Why.", Scope::kWarp,
                                    ElementsAre(FieldsAre("k.cu", 3, 4, "one\ntwo\n")),
                                    ElementsAre("discard"))));
}

TEST(Notes, LinesFollowAnEdit) {
  EXPECT_THAT(read_techniques(kNotes, {{"k.cu", std::string("\n\n") + kSource}}).at(0).lines,
              ElementsAre(FieldsAre("k.cu", 5, 6, "one\ntwo\n")));
}

TEST(Notes, AMissingMarkerIsNamed) {
  const Sources unclosed = {{"k.cu", "// begin: sum\none\n"}};
  EXPECT_THAT([&] { read_techniques(kNotes, unclosed); },
              testing::ThrowsMessage<BadInput>(testing::HasSubstr("// end: sum")));
}

}  // namespace
}  // namespace kzoo
