#pragma once

#include <optional>
#include <string>

#include "support/files.hpp"
#include "zoo/machine.hpp"

namespace kzoo::judge {

// The first visible GPU, and what is needed to reach it.
struct Device {
  Gpu gpu;
  std::string bus_id;
  fs::path driver_folder;  // that of libcuda.so.1
};

// Asks the NVIDIA driver, which is loaded at run time. Nothing if there is no driver or no GPU.
// Throws if there is a driver and it does not work.
std::optional<Device> find_device();

}  // namespace kzoo::judge
