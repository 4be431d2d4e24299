#pragma once

// Signatures in the form in which files hold them.

#include <spotweld/signatures.h>

#include "runtime/io/corpus/signature_file.h"

namespace spotweld::detail {

io::OriginNumbers origin_numbers(const SignatureOrigin& origin);
/// Signatures of the kind that the array's shape implies.
Value view_stored(const io::SignatureFile& file);

}  // namespace spotweld::detail
