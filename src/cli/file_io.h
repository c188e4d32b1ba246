#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace rubato {

// These throw, naming the file and the cause.
std::string readFile(const std::string& path);
std::string readStandardInput();

// The columns of the terminal behind a file descriptor, or 0 if it is no terminal.
size_t terminalWidth(int descriptor);

// A failure here has nowhere to be reported.
void writeStandardError(std::string_view text);

// Buffered standard output. What has not been flushed when it is destroyed is dropped.
class Output {
 public:
  explicit Output(std::function<void()> beforeWrite) : beforeWrite_(std::move(beforeWrite)) {}

  // Append to it, then call flushIfFull().
  std::string& text() { return text_; }

  // These throw if the text cannot be written.
  void flush();
  void flushIfFull() {
    if (text_.size() >= kFullBytes) flush();
  }

  // A write failed, and perhaps only because the reader of a pipe has had enough.
  bool broken() const { return errorNumber_ != 0; }
  bool closedByReader() const;

 private:
  static constexpr size_t kFullBytes = size_t{64} << 10;

  std::function<void()> beforeWrite_;
  std::string text_;
  int errorNumber_ = 0;
};

}  // namespace rubato
