#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// What is known, at one place in a program, of the order of its integers. It reasons about their true
/// values, and so about a sum or a cast only where that cannot wrap. Each question takes bounded time.
class Ordering {
 public:
  /// Stands for a value. Expressions that have one term are equal.
  using Term = std::size_t;

  Term term(const ir::Expr& expr);
  /// Gives a variable the term of its value.
  void define(const ir::Binding& binding);

  /// Takes it that `left <= right + slack`.
  void assume(Term left, Term right, int slack);
  /// Takes it that the integers in `comparison` compare as `truth` says.
  void assume(const ir::Binary& comparison, bool truth);
  /// `forget` drops what was assumed after the `mark` that it is given.
  [[nodiscard]] std::size_t mark() const { return assumed_.size(); }
  void forget(std::size_t mark);

  /// Whether `left <= right + slack` follows.
  bool proves(Term left, Term right, int slack);

 private:
  __extension__ using Wide = __int128;

  struct Interval {
    Wide low = 0;
    Wide high = 0;
    [[nodiscard]] bool holds(const Interval& other) const { return low <= other.low && other.high <= high; }
  };

  struct Edge {
    Term other;
    int slack;
  };

  struct Entry {
    ir::Expr expr;
    std::vector<Term> operands;
    std::vector<Edge> above;  ///< this <= other + slack
    std::vector<Edge> below;  ///< other <= this + slack
  };

  static Interval limits(const ir::Expr& expr);
  Term add(const ir::Expr& expr, std::vector<Term> operands = {});
  void assume_unequal(Term value, Term other);
  void see_through_unsigned(Term lesser);
  void begin_question();

  Interval interval(Term term);
  /// What the term's operator gives, if that is known and cannot wrap.
  std::optional<Interval> computed(Term term);
  bool reaches(Term left, Term right, Wide slack);
  bool reaches_by_operands(Term left, Term right, Wide slack);

  std::vector<Entry> entries_;
  ir::ExprMap<Term> variables_;
  std::map<std::vector<std::uint64_t>, Term> operations_;
  std::vector<std::pair<Term, Term>> assumed_;

  // These last for one question.
  std::unordered_map<Term, Interval> intervals_;
  std::unordered_map<Term, Wide> slacks_tried_;
  std::size_t steps_ = 0;
};

}  // namespace spotweld::compiler
