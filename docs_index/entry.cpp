#include "docs_index/entry.hpp"

#include "support/json.hpp"

namespace kzoo {

KZOO_JSON_FIELDS(Origin, name, version, url);
KZOO_JSON_FIELDS(LineRange, path, first, last);
KZOO_JSON_FIELDS(KernelPlace, id, status, lines, threads);
KZOO_JSON_FIELDS(Entry, id, kind, title, source, outline, keywords, requirements, conditions,
                 kernel, uses, text);

}  // namespace kzoo
