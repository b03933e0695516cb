#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kzoo {

// SHA-256, as 64 hexadecimal digits.
std::string sha256(std::string_view bytes);

// 64 bits from the operating system's generator, fit for secrets.
uint64_t random_bits();

}  // namespace kzoo
