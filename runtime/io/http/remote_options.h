#pragma once

#include <spotweld/remote.h>

#include "runtime/io/http/url.h"

namespace spotweld::io::http {

/// What `set_remote_options` and the environment say for `url`. Throws if that is not valid.
RemoteOptions options_for(const Url& url);

}  // namespace spotweld::io::http
