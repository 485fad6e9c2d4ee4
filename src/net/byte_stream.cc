#include "net/byte_stream.h"

namespace kstage {

void ByteStream::Consume(size_t size) {
  const bool wanted = wants_input();
  consumed_ += size;
  if (!wanted && wants_input()) ResumeInput();
}

void ByteStream::AddInput(std::string_view bytes) {
  input_.erase(0, std::exchange(consumed_, 0));
  input_ += bytes;
  Notify();
}

void ByteStream::End(Result<> end) {
  if (end_) return;
  end_ = std::move(end);
  Notify();
}

void ByteStream::Notify() {
  if (std::exchange(notifying_, true)) return;
  Task notify = lifetime_.Guard([this] {
    notifying_ = false;
    if (const std::function<void()> listener = listener_) listener();
  });
  if (urgent_) return loop_.PostUrgent(std::move(notify));
  loop_.Post(std::move(notify));
}

}  // namespace kstage
