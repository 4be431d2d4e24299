#pragma once

// Changing an AnnData's parts. <spotweld/anndata.h> has the contracts.

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "runtime/jobs/anndata/element.h"

namespace spotweld::jobs::anndata {

// As `Element`'s own, for elements that a user gives.
Element checked_categorical(const Element& codes, const Element& categories, bool is_ordered);
Element checked_table(const std::string& index_name, const Element& index,
                      const std::vector<Member>& columns);
Element checked_records(const std::vector<Member>& fields);

/// A root with that shape, and nothing but names that count.
Element blank_root(std::array<std::int64_t, 2> shape);
/// `root` with another part, or with another member of it. A null element removes.
Element replaced(const Element& root, const std::string& part, const std::optional<std::string>& name,
                 const Element& element);
/// The root of "raw", which has the cells' table too.
std::optional<Element> raw_of(const Element& root);

}  // namespace spotweld::jobs::anndata
