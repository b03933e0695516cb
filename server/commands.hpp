#pragma once

#include <string>
#include <vector>

#include "support/files.hpp"

// The subcommands of kzoo. Each gives its exit code.
namespace kzoo::commands {

struct ServeOptions {
  fs::path data;
  std::string host = "127.0.0.1";
  int port = 8750;
};
int serve(const ServeOptions& options);

int ingest(const std::vector<fs::path>& paths, const fs::path& data);

struct VerifyOptions {
  std::vector<std::string> names;  // of kernels or operators; none means all
  bool only_stale = false;
  fs::path archive;  // if set, the verdicts go here and not beside their kernels
};
int verify(const VerifyOptions& options);

}  // namespace kzoo::commands
