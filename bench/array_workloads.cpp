// The rows of bench/arrays that take doubles, as a user of C++ writes them.

#include <functional>
#include <map>
#include <string>

#include "bench/handles.h"

namespace {

using Flat = const sw::Array<double>&;
using Grid = const sw::Tensor<double>&;

sw::AnyLazy stencil(Grid u, Grid /*unused*/) {
  const sw::Slice inner{.start = 1, .stop = -1};
  const sw::Slice before{.stop = -2};
  const sw::Slice after{.start = 2};
  return (0.25 * (u(before, inner) + u(after, inner) + u(inner, before) + u(inner, after))).flat();
}

const std::map<std::string, std::function<sw::AnyLazy(Flat, Flat)>>& flat_jobs() {
  static const std::map<std::string, std::function<sw::AnyLazy(Flat, Flat)>> kJobs = {
      {"axpy", [](Flat x, Flat y) { return 2.5 * x + y; }},
      {"formula", [](Flat x, Flat y) { return exp(-x * x) * sin(y) + log(y); }},
      {"power", [](Flat x, Flat y) { return pow(x, y); }},
      {"where", [](Flat x, Flat y) { return if_else(x > 0, x, y); }},
      {"sum", [](Flat x, Flat) { return sum(x); }},
      {"dot", [](Flat x, Flat y) { return sum(x * y); }},
      {"mask", [](Flat x, Flat) { return filter(x, [](auto one) { return one > 0; }); }},
      {"cumsum", [](Flat x, Flat) { return scan(x); }},
      {"sort", [](Flat x, Flat) { return sort(x); }},
      {"top-100", [](Flat x, Flat) { return slice(sort(x), 0, 100); }},
  };
  return kJobs;
}

const std::map<std::string, std::function<sw::AnyLazy(Grid, Grid)>>& grid_jobs() {
  static const std::map<std::string, std::function<sw::AnyLazy(Grid, Grid)>> kJobs = {
      {"matrix-vector", [](Grid a, Grid v) { return matmul(a, v).flat(); }},
      {"matrix-matrix", [](Grid a, Grid b) { return matmul(a, b).flat(); }},
      {"row-squares", [](Grid a, Grid) { return sum(a * a, sw::Axis{1}).flat(); }},
      {"column-sums", [](Grid a, Grid) { return sum(a, sw::Axis{0}).flat(); }},
      {"row-argmax", [](Grid a, Grid) { return argmax(a, sw::Axis{1}).flat(); }},
      {"middle-sums", [](Grid c, Grid) { return sum(c, sw::Axis{1}).flat(); }},
      {"broadcast", [](Grid a, Grid v) { return (a * v + 1).flat(); }},
      {"transpose", [](Grid a, Grid) { return transpose(a).flat(); }},
      {"stencil", stencil},
      {"row-cumsum", [](Grid a, Grid) { return scan(a, sw::Axis{1}).flat(); }},
      {"row-sort", [](Grid a, Grid) { return sort(a, sw::Axis{1}).flat(); }},
  };
  return kJobs;
}

sw::Tensor<double> shaped(Doubles values, Ids shape) {
  return {view(values), {shape.data, shape.data + shape.length}};
}

}  // namespace

BENCH_API bool bench_has_array_job(const char* name) {
  return flat_jobs().contains(name) || grid_jobs().contains(name);
}

/// Builds the graph and evaluates it, so many times.
BENCH_API Handle* bench_array_job(const Handle* context, const char* name, std::int64_t calls, Doubles x,
                                  Ids x_shape, Doubles y, Ids y_shape) {
  return guarded([&] {
    const auto flat = flat_jobs().find(name);
    const auto run = [&] {
      return evaluate_in(context, flat != flat_jobs().end()
                                      ? flat->second(view(x), view(y))
                                      : grid_jobs().at(name)(shaped(x, x_shape), shaped(y, y_shape)));
    };
    for (; calls > 1; --calls) run();
    return columns_of(run());
  });
}
