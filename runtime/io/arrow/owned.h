#pragma once

namespace spotweld::arrow {

/// One of Arrow's structs, which it releases.
template <class Struct>
struct Owned : Struct {
  Owned() : Struct{} {}
  explicit Owned(Struct* given) : Struct(*given) { given->release = nullptr; }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (this->release != nullptr) this->release(this);
  }
};

}  // namespace spotweld::arrow
