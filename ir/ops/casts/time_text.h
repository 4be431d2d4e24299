// Times to and from text, in DuckDB's spelling. Operands are atoms, and results lazy graphs.
#pragma once

#include "ir/ops/casts/text_reader.h"
#include "ir/ops/casts/text_writer.h"
#include "ir/ops/time/wall_clock.h"

namespace spotweld::ir::ops {

/// The most digits that a year of a date or a timestamp has.
int year_digits(const Type& type);

/// Reads Z, or a sign and hours, and perhaps minutes and seconds. Gives the i64 seconds ahead of UTC.
Expr read_offset(TextReader& reader);

/// A time's fields as i64s, which need not be in their ranges.
struct TimeFields {
  Expr year = integer(1'900);
  Expr month = integer(1);
  Expr day = integer(1);
  Expr seconds = integer(0);  ///< Of the day.
  Expr nanoseconds = integer(0);
  Expr offset = integer(0);
  Expr has_offset = literal(false);

  /// Whether the calendar has such a day.
  [[nodiscard]] Expr is_date() const;
  /// It is sound if it fits the type. Only a timestamp that has a zone heeds the offset.
  [[nodiscard]] Parsed as_type(const Type& type) const;
};

/// Of anything temporal, a vec[u8].
Expr time_to_text(const Expr& time);
/// To a date, a time of day or a timestamp.
Parsed time_from_text(const Expr& bytes, const Type& type);

}  // namespace spotweld::ir::ops
