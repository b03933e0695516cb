#include <gmock/gmock.h>

#include "tests/zoo/shipped.hpp"
#include "zoo/notes.hpp"

namespace kzoo {
namespace {

TEST(Catalog, EveryShippedKernelHasACurrentVerdict) {
  for (const Kernel& kernel : shipped().kernels()) {
    EXPECT_EQ(kernel.status, KernelStatus::kAdmitted) << kernel.id << ": run kzoo verify --stale";
  }
}

TEST(Catalog, EveryTunedKernelTeachesATechniqueAndEveryGuideThatItNamesExists) {
  for (const Kernel& kernel : shipped().kernels()) {
    const auto techniques = read_techniques(kernel.draft.notes, kernel.draft.sources);
    EXPECT_TRUE(kernel.draft.name == "starter" || !techniques.empty()) << kernel.id;
    for (const Technique& technique : techniques) {
      EXPECT_TRUE(technique.threads) << technique.title;
      for (const std::string& guide : technique.guides) {
        EXPECT_TRUE(fs::exists(content_folder() / "guides" / (guide + ".md"))) << guide;
      }
    }
  }
}

TEST(Catalog, AVerdictOutlivesNewNotesButNoOtherChange) {
  const Kernel& kernel = *shipped().find_kernel("rmsnorm.row_in_registers");
  const auto holds_after = [&](const std::function<void(Job&)>& edit) {
    Job job = shipped().make_job(kernel.draft);
    edit(job);
    return job.is_passed_by(kernel.verdict.value());
  };
  EXPECT_TRUE(holds_after([](Job& job) { job.kernel.notes = "other"; }));
  EXPECT_FALSE(holds_after([](Job& job) { job.kernel.sources.back().content += "x"; }));
  EXPECT_FALSE(holds_after([](Job& job) { job.reference.front().content += "x"; }));
  EXPECT_FALSE(holds_after([](Job& job) { job.kernel.domain["rows"] = {}; }));
}

TEST(Sources, SharedHeadersAreAddedAsFarAsTheyAreIncluded) {
  const Sources sources = with_shared_headers(
      {{"k.cu", "#include \"a.cuh\"\n// #include \"unused.cuh\""}},
      {{"a.cuh", "  # include <b.cuh>"}, {"b.cuh", "#include \"a.cuh\""}, {"unused.cuh", ""}});
  const auto path = [](const char* name) { return testing::Field(&SourceFile::path, name); };
  EXPECT_THAT(sources, testing::ElementsAre(path("k.cu"), path("a.cuh"), path("b.cuh")));
}

}  // namespace
}  // namespace kzoo
