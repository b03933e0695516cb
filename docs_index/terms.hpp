#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kzoo {

// The terms by which a text is indexed, with repeats. Each word gives its stem. A name from code
// also gives itself and its dotted prefixes: `ld.global.L2` gives ld, global, l2, ld.global and
// ld.global.l2. Snake case and camel case are split likewise.
std::vector<std::string> terms_of(std::string_view text);

// The distinct terms of a query, without words such as "the" unless there is nothing else.
// No query is a syntax error.
std::vector<std::string> query_terms(std::string_view query);

}  // namespace kzoo
