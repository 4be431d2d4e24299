#include "thermometer.h"

#include <spotweld/arithmetic.h>
#include <spotweld/inputs.h>

namespace sw = spotweld;
using thermometer::Recording;

sw::Type sw::Codec<Recording>::type() { return Type::vector(ScalarKind::i16); }
sw::AnyLazy sw::Codec<Recording>::encode(const Recording& recording) { return view(recording.readings); }

Recording sw::Codec<Recording>::decode(const Value& value) {
  const auto readings = value.as<Vec<std::int16_t>>();
  return {{readings.begin(), readings.end()}};
}

sw::Array<double> thermometer::celsius(const sw::Lazy<Recording>& recording) {
  return (sw::Array<std::int16_t>(recording) - 320) / 18.0;
}
