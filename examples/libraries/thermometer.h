#pragma once

// A library that knows of temperatures, and nothing of tariff.h.

#include <cstdint>
#include <vector>

#include <spotweld/lazy.h>

namespace thermometer {

/// Hourly readings, in tenths of a degree Fahrenheit.
struct Recording {
  std::vector<std::int16_t> readings;
};

spotweld::Array<double> celsius(const spotweld::Lazy<Recording>& recording);

}  // namespace thermometer

template <>
struct spotweld::Codec<thermometer::Recording> : FixedCodec<thermometer::Recording> {
  static Type type();
  /// Borrows the readings.
  static AnyLazy encode(const thermometer::Recording& recording);
  static thermometer::Recording decode(const Value& value);
};
