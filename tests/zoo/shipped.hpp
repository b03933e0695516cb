#pragma once

#include "support/content.hpp"
#include "zoo/catalog.hpp"

namespace kzoo {

inline const Catalog& shipped() {
  static const Catalog kCatalog(content_folder());
  return kCatalog;
}

}  // namespace kzoo
