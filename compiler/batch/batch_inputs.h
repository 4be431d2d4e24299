#pragma once

#include <span>

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// How a batch's columns are stored. No type here has labels.
struct Encoding {
  /// Vectors that the stored elements point into, such as a column's dictionary.
  ir::Exprs tables;
  /// For each column, (position, stored element) -> element. It reads only the tables.
  std::vector<ir::Lambda> decoders;

  /// A copy of a decoder's code, for these operands. `given` takes the place of the tables, unless it is
  /// empty.
  [[nodiscard]] ir::Expr decode(std::size_t column, const ir::Expr& position, const ir::Expr& stored,
                                std::span<const ir::Expr> given = {}) const;
  [[nodiscard]] bool is_plain(std::size_t column) const {
    return decoders[column].body.is(decoders[column].parameters[1]);
  }
};

/// The variables through which a kernel sees a batch.
struct BatchInputs {
  /// `program` is the `rest` of a `Staged`.
  BatchInputs(const ir::Lambda& program, const Encoding& stored_as);

  /// The constants, the tables and the stored columns, in the order in which kernels take them.
  [[nodiscard]] ir::Exprs all() const;

  const Encoding& encoding;
  ir::Exprs columns;  ///< As the program reads them.
  ir::Exprs constants;
  ir::Exprs stored;
  ir::Expr selection;  ///< The vec[u32] of the rows that count, for a kernel that takes one.
};

}  // namespace spotweld::compiler
