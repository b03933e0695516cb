#include "zoo/judge/sandbox.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "support/text.hpp"

namespace kzoo::judge {
namespace {

constexpr auto kStartLimit = std::chrono::seconds(30);
constexpr int64_t kGiB = int64_t{1} << 30;
constexpr int64_t kMemoryBytes = 8 * kGiB;  // of each process, on the host
constexpr int64_t kFileBytes = kGiB;        // of each file, and of each writable tmpfs

void append(Command& command, const Command& more) {
  command.insert(command.end(), more.begin(), more.end());
}

Command system_files(const Toolkit& toolkit) {
  const std::string size = std::to_string(kFileBytes);
  Command options = {"--proc", "/proc", "--dev", "/dev"};
  append(options, {"--size", size, "--tmpfs", "/tmp", "--size", size, "--tmpfs", "/dev/shm"});
  for (const char* path : {"/usr", "/bin", "/lib", "/lib64", "/etc/alternatives",
                           "/etc/ld.so.cache", "/etc/nvcc.profile"}) {
    append(options, {"--ro-bind-try", path, path});
  }
  append(options, {"--ro-bind", toolkit.root(), toolkit.root()});
  return options;
}

Command gpu_access(const Device& device, const Toolkit& toolkit) {
  const fs::path driver = fs::canonical(device.driver_folder);
  Command options = {"--ro-bind", "/sys", "/sys", "--ro-bind", driver, driver};
  for (const fs::path& node : list_folder("/dev")) {
    if (node.filename().string().starts_with("nvidia")) append(options, {"--dev-bind", node, node});
  }
  append(options, {"--setenv", "LD_LIBRARY_PATH",
                   fmt::format("{}:{}", driver.string(), toolkit.libraries.string())});
  for (const char* variable : {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"}) {
    if (const char* value = std::getenv(variable)) append(options, {"--setenv", variable, value});
  }
  return options;
}

}  // namespace

Sandbox::Sandbox(Toolkit toolkit) : toolkit_(std::move(toolkit)) {
  const auto bubblewrap = find_program("bwrap");
  if (!bubblewrap) {
    throw std::runtime_error("bubblewrap is missing: install it, so that bwrap is on PATH");
  }
  bubblewrap_ = *bubblewrap;

  const Completed probe = run(confine({"g++", "-dumpfullversion"}, {}), kStartLimit);
  const std::string output = shorten(trim(probe.output), 500);
  if (probe.exit_code != 0 && output.starts_with("bwrap:")) {
    throw std::runtime_error(fmt::format(
        "the sandbox cannot start ({}). It needs user namespaces, which containers and AppArmor "
        "often forbid; docs/security.md says how to allow them",
        output));
  }
  if (probe.exit_code != 0) {
    throw std::runtime_error(
        fmt::format("nvcc needs g++ in /usr/bin, and it does not run: {}", output));
  }
  compiler_ = {toolkit_.version, "gcc " + output};
}

Command Sandbox::confine(const Command& command, const std::vector<Mount>& mounts,
                         const Device* device) const {
  Command confined = {bubblewrap_,  "--unshare-all", "--die-with-parent", "--new-session",
                      "--cap-drop", "ALL",           "--clearenv"};
  append(confined, {"--setenv", "PATH", toolkit_.nvcc.parent_path().string() + ":/usr/bin:/bin"});
  append(confined, system_files(toolkit_));
  if (device != nullptr) append(confined, gpu_access(*device, toolkit_));
  append(confined, {"--dir", "/job", "--chdir", "/job"});
  for (const Mount& mount : mounts) {
    append(confined, {mount.writable ? "--bind" : "--ro-bind", mount.host, "/job/" + mount.name});
  }
  append(confined, {"--remount-ro", "/dev", "--remount-ro", "/"});
  append(confined, {"--", "prlimit", "--core=0", fmt::format("--data={}", kMemoryBytes),
                    fmt::format("--fsize={}", kFileBytes), "--"});
  append(confined, command);
  return confined;
}

}  // namespace kzoo::judge
