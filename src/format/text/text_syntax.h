#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "vector/string_arena.h"
#include "vector/vector.h"

// What a text format supplies: how text falls into records, records into cells, and a nested value's cell
// into further cells. Only the cells of wanted rows and columns are ever turned into values.
namespace rubato::text {

// The text of one value.
struct Cell {
  enum class Kind : uint8_t { kNull, kBare, kQuoted, kQuotedWithEscapes };

  Cell() = default;
  Cell(std::string_view text, Kind cellKind)
      : data(text.data()), size(static_cast<uint32_t>(text.size())), kind(cellKind) {}

  std::string_view text() const { return {data, size}; }
  bool isNull() const { return kind == Kind::kNull; }

  const char* data = "";
  uint32_t size = 0;
  Kind kind = Kind::kNull;
};

using Cells = std::vector<Cell>;

// Thrown for a fault at a place in a block's text. Whoever holds the block turns it into a line number.
struct Fault : std::exception {
  Fault(size_t place, std::string text) : offset(place), problem(std::move(text)) {}

  uint64_t offset;
  // Follows "line 7 ".
  std::string problem;
};

// Some whole records. Their text outlives this, and this its cells.
class Records {
 public:
  virtual ~Records() = default;

  virtual size_t count() const = 0;
  // Fills `cells` with one for each record.
  virtual void column(size_t index, Cells& cells) = 0;
};

// How the text of a value that is not nested is read.
struct ScalarRules {
  // Otherwise text that is no value of the type is an error.
  bool badIsNull = false;
  // As Hive reads: an integer may have a fraction and a date a time, which are dropped.
  bool dropsExcess = false;
  bool decimalComma = false;
  bool base64 = false;
};

class Syntax {
 public:
  virtual ~Syntax() = default;

  // How much of the text, which starts with a record, is whole records. With `atEnd`, no more follows.
  virtual size_t wholeRecords(std::string_view text, bool atEnd) const;
  virtual std::unique_ptr<Records> parse(std::string_view text) const = 0;

  VectorPtr decode(Cells cells, const Type& type, int depth = 1) const;

 protected:
  virtual ScalarRules scalarRules() const = 0;
  // Gives the cells of scalars their final text.
  virtual void resolve(Cells& /*cells*/, const Type& /*type*/, StringArena& /*arena*/) const {}

  // For formats with nested values. They add the parts of a cell that is not NULL.
  virtual void splitArray(const Cell& cell, int depth, Cells& elements) const;
  virtual void splitMap(const Cell& cell, int depth, Cells& keys, Cells& values) const;
  // The result's columns are the fields.
  virtual std::unique_ptr<Records> splitRows(const Cells& cells, const Type& type, int depth) const;
  // Which entry of a map stays if a key repeats.
  virtual bool keepsLastKey() const { return true; }

 private:
  void decodeMaps(const Cells& cells, int depth, Vector& maps) const;
};

// Takes a line, which ends with LF, CR or both, from the text.
std::string_view takeLine(std::string_view& text);
Cells splitLines(std::string_view text);
// The start of the text, short enough for a message.
std::string excerpt(std::string_view text);

}  // namespace rubato::text
