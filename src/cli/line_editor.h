#pragma once

#include <cstdint>
#include <string>

struct editline;
struct history;

namespace rubato {

// Reads lines from the terminal, with editing and a history of statements.
class LineEditor {
 public:
  enum class Event : uint8_t { kLine, kInterrupt, kEndOfInput };

  // The history is kept in `stateFolder`, for the user's eyes only. If that is empty, it is not kept.
  explicit LineEditor(const std::string& stateFolder);
  ~LineEditor();
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  // On kLine, `line` is what was typed, with its line feed.
  Event read(std::string prompt, std::string& line);
  void remember(const std::string& statement);

 private:
  static char* promptOf(editline* editor);

  std::string historyFile_;
  std::string prompt_;
  struct history* history_;
  editline* editor_;
};

}  // namespace rubato
