#pragma once

#include <optional>
#include <vector>

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// How a loop falls into *runs*: ranges of iterations within which a quotient or a comparison of its index
/// stays the same. A row of an array is one. What is the same for a whole run is worked out once, before its
/// lanes open, and a remainder then steps by one as the index does.
class Runs {
 public:
  enum class Kind : std::uint8_t {
    varying,
    fixed,     ///< The same throughout a run.
    stepping,  ///< An i64 that grows by one in each iteration of a run.
    striding,  ///< The same, but by a step that may be long.
  };

  explicit Runs(const ir::For& loop);

  /// The divisions and comparisons whose change ends a run. If there are none, the loop is not worth cutting.
  [[nodiscard]] const ir::Exprs& cuts() const { return cuts_; }
  /// Of a node in the loop's body.
  [[nodiscard]] Kind kind_of(const ir::Expr& node) const;
  /// What a variable of the body is bound to. Null for any other node.
  [[nodiscard]] const ir::Expr* definition(const ir::Expr& variable) const;
  /// The key of the loop's merges into its builder of that number, if that is a vecmerger into which each
  /// iteration merges once, at a key that is fixed.
  [[nodiscard]] const std::optional<ir::Expr>& fixed_key(std::size_t builder) const { return keys_[builder]; }

  /// If the loop walks rows but reads an array down its columns, the length of a row. Its iterations may then
  /// go in any order.
  [[nodiscard]] const std::optional<ir::Expr>& tiled_row() const { return tiled_row_; }

 private:
  Kind visit(const ir::Expr& expr);
  Kind visit(const ir::Expr& expr, const ir::Binary& node);

  ir::ExprMap<Kind> kinds_;
  ir::ExprMap<ir::Expr> definitions_;
  ir::Exprs cuts_;
  bool reads_columns_ = false;
  std::optional<ir::Expr> tiled_row_;
  std::vector<std::optional<ir::Expr>> keys_;
};

}  // namespace spotweld::compiler
