#pragma once

#include <sys/stat.h>
#include <unistd.h>

namespace spotweld::io {

/// Gives an open file or folder the owner, the group and the mode of the one that it replaces, as far as this
/// user and this file system allow.
inline void inherit_permissions(int descriptor, const struct stat& old) {
  struct stat made{};
  if (::fstat(descriptor, &made) != 0) return;
  mode_t mode = old.st_mode & (S_ISDIR(old.st_mode) ? 07777 : 0777);
  if (made.st_uid != old.st_uid || made.st_gid != old.st_gid) {
    const bool has_group = ::fchown(descriptor, old.st_uid, old.st_gid) == 0 ||
                           ::fchown(descriptor, made.st_uid, old.st_gid) == 0;
    // Another group gets no more than everyone had.
    if (!has_group) mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
  }
  if ((made.st_mode & 07777) != mode) ::fchmod(descriptor, mode);
}

}  // namespace spotweld::io
