#include "server/request.hpp"

#include <fmt/format.h>

#include <charconv>

#include "support/error.hpp"
#include "support/text.hpp"

namespace kzoo {

std::string Request::text(const std::string& name) const {
  return parameters.contains(name) ? parameters.at(name) : "";
}

double Request::number(const std::string& name, double least, double most, double if_absent) const {
  const std::string given = text(name);
  if (given.empty()) return if_absent;
  double value = 0;
  const char* end = given.data() + given.size();
  const auto [parsed_to, error] = std::from_chars(given.data(), end, value);
  if (error != std::errc() || parsed_to != end || !(value >= least && value <= most)) {
    throw BadInput(name, fmt::format("got \"{}\"; expected a number from {} to {}",
                                     shorten(given, 40), least, most));
  }
  return value;
}

}  // namespace kzoo
