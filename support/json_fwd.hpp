#pragma once

#include <nlohmann/json_fwd.hpp>

namespace kzoo {

// Keys keep their order: that of an operator's inputs is its kernels' signature.
using Json = nlohmann::ordered_json;

}  // namespace kzoo

// Declares that a type converts to and from JSON. KZOO_JSON_FIELDS defines how.
#define KZOO_JSON_TYPE(Type)                           \
  void to_json(::kzoo::Json& json, const Type& value); \
  void from_json(const ::kzoo::Json& json, Type& value)
