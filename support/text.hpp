#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kzoo {

// Drops a byte-order mark and turns every line ending into "\n".
std::string clean_text(std::string_view text);

std::string_view trim(std::string_view text);

// The lines of a text, without their endings. The views point into `text`.
std::vector<std::string_view> split_lines(std::string_view text);

// The text with each run of white space as one space, and none at the ends.
std::string one_line(std::string_view text);

// At most `max_bytes` of the text, cut between UTF-8 characters, with "…" after a cut.
std::string shorten(std::string_view text, size_t max_bytes);

std::string lower_case(std::string_view text);

// Lower-case letters and digits joined by single hyphens: safe in a URL path. Bytes beyond ASCII
// become hexadecimal, so that names in other scripts stay distinct.
std::string slug(std::string_view text);

// The present moment in RFC 3339 form, in UTC.
std::string timestamp_now();

}  // namespace kzoo
