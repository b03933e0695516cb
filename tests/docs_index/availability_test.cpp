#include "docs_index/availability.hpp"

#include <gmock/gmock.h>

namespace kzoo {
namespace {

bool has(const char* target, const char* needed) {
  return !why_unavailable({{}, {Target::parse(needed).value()}}, {Target::parse(target), {}});
}

bool has_ptx(Version cuda, Version ptx) { return !why_unavailable({ptx, {}}, {{}, cuda}); }

TEST(Availability, APortableFeatureIsOnAllLaterTargets) {
  EXPECT_FALSE(has("sm_75", "sm_80"));
  EXPECT_TRUE(has("sm_80", "sm_80"));
  EXPECT_TRUE(has("sm_120a", "sm_80"));
}

TEST(Availability, AnArchitectureFeatureIsOnThatTargetAlone) {
  EXPECT_TRUE(has("sm_90a", "sm_90a"));
  EXPECT_FALSE(has("sm_90", "sm_90a"));
  EXPECT_FALSE(has("sm_100a", "sm_90a"));
}

TEST(Availability, AFamilyFeatureIsOnLaterMembersThatAskForIt) {
  EXPECT_TRUE(has("sm_103a", "sm_100f"));
  EXPECT_TRUE(has("sm_110f", "sm_101f"));
  EXPECT_FALSE(has("sm_103", "sm_100f"));
  EXPECT_FALSE(has("sm_120f", "sm_100f"));
}

TEST(Availability, EachCudaReleaseHasItsPtx) {
  EXPECT_FALSE(has_ptx({11, 3}, {7, 4}));
  EXPECT_TRUE(has_ptx({11, 4}, {7, 4}));
  EXPECT_FALSE(has_ptx({12, 6}, {8, 6}));
  EXPECT_TRUE(has_ptx({9, 0}, {2, 0}));
  EXPECT_FALSE(has_ptx({13, 0}, {12, 0}));
}

TEST(Availability, TheReasonNamesBothWants) {
  EXPECT_EQ(why_unavailable({Version{7, 4}, {Target{80}}}, {Target{75}, Version{11, 2}}),
            "needs sm_80 or later, and the target is sm_75; "
            "needs PTX 7.4 (CUDA 11.4 or later), which CUDA 11.2 lacks");
}

}  // namespace
}  // namespace kzoo
