#pragma once

// Between elements and lazy values. Each of these throws for an element that is unreadable.

#include <string>
#include <vector>

#include "runtime/engine/engine.h"
#include "runtime/jobs/anndata/element.h"

namespace spotweld::jobs::anndata {

/// The result of `graph`, as an input.
ir::Expr evaluated(const ir::Expr& graph, runtime::Engine& engine);
std::int64_t evaluated_length(const ir::Expr& vector, runtime::Engine& engine);

/// What an element's blocks hold, end to end: a vector in C order, or a matrix.
ir::Expr blocks_graph(const Element& element);

/// A matrix, a vector in C order, a single value, or a vector of structs. An ordered categorical gives an
/// enum, whose categories this reads, and any other the values that its codes stand for.
ir::Expr values_of(const Element& element, runtime::Engine& engine);
/// A sparse matrix, of one or of an array of two axes.
ir::Expr matrix_of(const Element& element);
/// A categorical's codes, as i32, each of which is checked.
ir::Expr codes_of(const Element& categorical);
/// The strings of a table's index. A null is an error of `operation`.
ir::Expr names_of(const Element& index, const std::string& operation);
std::vector<std::string> evaluated_names(const Element& table, const std::string& operation,
                                         runtime::Engine& engine);

/// The way back from `values_of`. An extent that is -1 or missing is found by evaluating. An
/// enum, and values that came as a categorical, give one. A table's index counts its rows.
Element element_of(const ir::Expr& values, Extents shape, runtime::Engine& engine);
Element strings_element(const std::vector<std::string>& texts);
/// "0", "1" and so on.
Element counting_index(std::int64_t length);

/// The distinct values that are not null, sorted.
ir::Expr sorted_distinct(const ir::Expr& values);
/// The i32 position of each value among distinct `categories`, or -1.
ir::Expr codes_among(const ir::Expr& categories, const ir::Expr& values);
/// A categorical of those values, whose categories are sorted.
Element categorized(const ir::Expr& values, std::int64_t length, runtime::Engine& engine);

}  // namespace spotweld::jobs::anndata
