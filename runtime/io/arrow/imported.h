#pragma once

// Arrow's arrays as the inputs of a graph.

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "runtime/io/arrow/binder.h"
#include "runtime/io/arrow/owned.h"

namespace spotweld::arrow {

/// Takes one of Arrow's structs over. Throws if there is none.
template <class Struct>
Owned<Struct> take_over(Struct* given, const char* noun) {
  if (given != nullptr && given->release != nullptr) return Owned<Struct>(given);
  throw Error(ErrorCode::invalid_value, "from_arrow",
              std::string("the ") + noun + " is missing, or has been released");
}

/// Throws unless arrays of `field` can be read as such elements.
std::shared_ptr<const Reader> reader_of(const Field& field, const Type& element);

/// Whether its elements are read as a column for each field, and not as one vector.
bool is_table(const Reading& reading);
/// The elements that such columns make up. A table is a zip, so that taking one column leaves the others out
/// of the graph.
ir::Expr from_columns(const Reading& reading, const ir::Exprs& columns);

/// Arrays of one type, end to end. They are read in place, and live as long as any value that views them.
class ImportedArrays : public std::enable_shared_from_this<ImportedArrays> {
 public:
  /// Errors count rows from `first_row`.
  explicit ImportedArrays(std::shared_ptr<const Reader> reader, std::int64_t first_row = 0);

  /// Takes the array over, and checks it. If that throws, this must not be used again.
  void add(ArrowArray& array);

  [[nodiscard]] std::int64_t first_row() const { return first_row_; }
  [[nodiscard]] std::int64_t end_row() const { return end_row_; }
  /// An input, or a decoder over inputs.
  [[nodiscard]] ir::Expr elements() const;
  /// The same, as `from_columns` takes them.
  [[nodiscard]] ir::Exprs columns() const;

 private:
  [[nodiscard]] ir::Vector chained(std::size_t vector) const;
  [[nodiscard]] ir::Exprs tables() const;

  std::shared_ptr<const Reader> reader_;
  std::deque<Owned<ArrowArray>> arrays_;
  std::deque<Binder> binders_;  ///< An empty one, and then one for each array.
  std::int64_t first_row_;
  std::int64_t end_row_;
};

/// Takes the arrays over. By default, elements are nullable only where the arrays have nulls.
ir::Expr import_arrays(const Field& field, std::deque<Owned<ArrowArray>> arrays,
                       const std::optional<Type>& element);

}  // namespace spotweld::arrow
