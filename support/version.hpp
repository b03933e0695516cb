#pragma once

namespace kzoo {

constexpr const char* kVersion = "0.1.0";

}  // namespace kzoo
