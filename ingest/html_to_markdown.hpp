#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ingest/html.hpp"

namespace kzoo::html {

// Gives the address that a link or an image should have, or nothing to leave only its text.
using ResolveLink = std::function<std::string(const std::string& address)>;

// Renders Sphinx's HTML as GitHub-flavoured Markdown. Code keeps its white space. A table keeps its
// grid: a cell that spans rows or columns is repeated in each, so that every row stands alone.
std::string to_markdown(const std::vector<Node>& nodes, const ResolveLink& resolve);

}  // namespace kzoo::html
