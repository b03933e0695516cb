#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "zoo/verdict.hpp"

namespace kzoo::judge {

// The errors in the output of nvcc's front end, of the host compiler, of ptxas and of the linker.
// `root` is the prefix to drop from paths. An error of ptxas has the file and line of the PTX.
std::vector<Finding> parse_diagnostics(std::string_view output, std::string_view root);

// Moves an error of ptxas to the source line that it came from. The PTX must have line information.
void trace_to_source(Finding& finding, std::string_view ptx, std::string_view root);

// Puts "file:line: " before each message that has a place.
void prefix_places(std::vector<Finding>& findings);

}  // namespace kzoo::judge
