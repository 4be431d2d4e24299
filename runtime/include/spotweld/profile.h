#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <spotweld/export.h>

namespace spotweld {

/// One step of a plan, with its figures added up over all the times that it ran.
struct StepProfile {
  std::string name;    ///< What the step gives, as `explain` names it in the plan.
  std::string action;  ///< The rest of its first line there, such as "parallel for prices".
  int depth = 0;       ///< How many branches and repeats it lies in. Their times include its own.
  std::int64_t runs = 0;
  double run_seconds = 0;
  double compile_seconds = 0;  ///< Spent on making its kernels, or on waiting for another call to do so.
  /// How many iterations a loop made, or the length of the longest vector that a task was given.
  std::int64_t rows_in = 0;
  /// The length of the longest vector or dictionary that it gave, or 1 if it gave neither.
  std::int64_t rows_out = 0;
  std::int64_t bytes_in = 0;  ///< The size of all that a loop or a task was given, whether or not it read it.
  std::int64_t bytes_out = 0;  ///< The size of what it gave, which may be a view of what it was given.
  std::string
      operation;  ///< What a user would call it, such as "filter". It is empty if it touches no elements.
  /// The names of the columns that it reads. If it reads none, those from which its inputs were made.
  std::vector<std::string> columns;
};

/// Where the time of one call went, by the clock on the wall. The four times do not overlap.
struct SPOTWELD_API Profile {
  double encode_seconds = 0;   ///< Turning lazy values, or a program's arguments, into a program's inputs.
  double compile_seconds = 0;  ///< Planning the program or finding its plan, and making kernels.
  double run_seconds = 0;
  double decode_seconds = 0;  ///< Packing the results, and turning them into C++ values.
  /// Every step, in the order of the plan, whether it ran or not. The interpreter has none.
  std::vector<StepProfile> steps;

  /// A table for people.
  [[nodiscard]] std::string to_string() const;
};

}  // namespace spotweld
