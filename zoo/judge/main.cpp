// kzoo-judge: reads one job, as a line of JSON, and writes a line for each stage and then one with
// the verdict. With --probe it writes what this machine has to judge with.
#include <sys/prctl.h>

#include <iostream>
#include <thread>

#include "support/json.hpp"
#include "support/signals.hpp"
#include "zoo/judge/judge.hpp"

namespace kzoo::judge {
namespace {

void emit(const Json& event) { std::cout << dump(event) << std::endl; }

void judge_one_job() {
  // If told to stop, or left behind by the server, tidy up and go. The sandboxes end with us.
  const StopSignals signals;
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  std::optional<TempFolder> folder(std::in_place);
  std::thread([signals, path = folder->path()] {
    signals.wait();
    std::error_code ignored;
    fs::remove_all(path, ignored);
    std::_Exit(EXIT_FAILURE);
  }).detach();

  std::string line;
  std::getline(std::cin, line);
  const Verdict verdict = decide(Json::parse(line).get<Job>(), folder->path(), [](Stage stage) {
    emit({{"stage", stage}});
  });
  folder.reset();
  emit({{"verdict", verdict}});
}

}  // namespace
}  // namespace kzoo::judge

int main(int argc, char** argv) try {
  if (argc == 1) {
    kzoo::judge::judge_one_job();
  } else if (argc == 2 && std::string_view(argv[1]) == "--probe") {
    kzoo::judge::emit(kzoo::judge::probe());
  } else {
    throw std::runtime_error("usage: kzoo-judge [--probe]; without it, a job is read from stdin");
  }
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
