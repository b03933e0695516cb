#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>

#include "server/commands.hpp"
#include "support/version.hpp"

namespace kzoo {
namespace {

int run_command(int argc, char** argv) {
  CLI::App app("kzoo: the knowledge base that agents use to optimise GPU kernels");
  app.set_version_flag("--version", kVersion);
  app.require_subcommand(1);
  std::string data;
  const auto add_data_option = [&](CLI::App* command) {
    command->add_option("--data", data, "The data folder (default: ~/.local/share/kzoo)");
  };

  commands::ServeOptions serving;
  CLI::App* serve = app.add_subcommand("serve", "Answer searches and judge submissions over HTTP");
  add_data_option(serve);
  serve->add_option("--host", serving.host, "The address to listen on")->capture_default_str();
  serve->add_option("--port", serving.port, "The port; 0 takes any free one")
      ->check(CLI::Range(0, 65535))
      ->capture_default_str();

  std::vector<fs::path> paths;
  CLI::App* ingest =
      app.add_subcommand("ingest", "Make manuals searchable, with or without a server");
  ingest->add_option("PATH", paths, "Sphinx HTML pages, or folders of them")->required();
  add_data_option(ingest);

  commands::VerifyOptions verifying;
  CLI::App* verify = app.add_subcommand("verify", "Judge the shipped kernels on this machine");
  verify->add_option("NAME", verifying.names, "Kernels or operators (default: all)");
  verify->add_flag("--stale", verifying.only_stale, "Only those without a current verdict");
  verify->add_option("--archive", verifying.archive, "Write the verdicts to this tar file instead");

  CLI11_PARSE(app, argc, argv);
  if (verify->parsed()) return commands::verify(verifying);
  serving.data = data.empty() ? xdg_folder("XDG_DATA_HOME", ".local/share") : fs::path(data);
  return serve->parsed() ? commands::serve(serving) : commands::ingest(paths, serving.data);
}

}  // namespace
}  // namespace kzoo

int main(int argc, char** argv) try {
  spdlog::set_default_logger(spdlog::stderr_color_mt("kzoo"));
  return kzoo::run_command(argc, argv);
} catch (const std::exception& error) {
  std::fprintf(stderr, "kzoo: %s\n", error.what());
  return EXIT_FAILURE;
}
