#pragma once

#include <memory>
#include <string>

#include "runtime/io/zarr/store/store.h"

namespace spotweld::io::zarr {

/// The folder `inner`, which is empty or ends in a slash, of the zip file that is called `name`. If the
/// archive holds nothing but one folder, as `zip -r` makes it, `inner` may be within that. `requests` is as
/// in `Store::requests_at_once`.
std::shared_ptr<const Store> open_zip_store(const std::string& name,
                                            const std::shared_ptr<const StoredFile>& archive,
                                            const std::string& inner, int requests);

}  // namespace spotweld::io::zarr
