#include "format/text/json_syntax.h"

#include <unordered_map>

#include "base/text.h"
#include "function/json/json_reader.h"
#include "type/value_text.h"

namespace rubato::text {
namespace {

using json::Reader;
using json::Token;

constexpr size_t kMostColumns = 10'000;
// What lies deeper is kept as text.
constexpr int kDeepestInferred = 30;

Fault notAnObject(const Cell& line, std::string_view text) {
  return {static_cast<size_t>(line.data - text.data()),
          fmt::format("is not one whole JSON object, as each line has to be: '{}'", excerpt(line.text()))};
}

Cell latestString(const Reader& reader) {
  return {reader.raw(), reader.hasEscapes() ? Cell::Kind::kQuotedWithEscapes : Cell::Kind::kQuoted};
}

// The cell of an array or object is its JSON text.
Cell takeValue(Reader& reader) {
  const Token token = reader.value();
  if (token == Token::kString) return latestString(reader);
  if (token == Token::kNull || token == Token::kInvalid) return {};
  if (!json::isContainer(token)) return {reader.raw(), Cell::Kind::kBare};
  const char* begin = reader.position() - 1;
  reader.skip(token);
  return {{begin, reader.position()}, Cell::Kind::kBare};
}

bool startsWith(const Cell& cell, char bracket) {
  return cell.kind == Cell::Kind::kBare && cell.text().starts_with(bracket);
}

Reader openContainer(const Cell& cell, char bracket) {
  if (!startsWith(cell, bracket)) {
    fail(ErrorCode::kHiveBadData, "'{}' is not a JSON {}", excerpt(cell.text()),
         bracket == '[' ? "array" : "object");
  }
  Reader reader(cell.text());
  reader.value();
  return reader;
}

class KeyIndex {
 public:
  KeyIndex(std::span<const std::string> keys, bool anyCase) : anyCase_(anyCase) {
    for (const std::string& key : keys) keys_.push_back(anyCase ? asciiLower(key) : key);
    for (size_t i = 0; i < keys_.size(); ++i) places_.emplace(keys_[i], i);
  }

  size_t size() const { return keys_.size(); }

  // size() if there is none.
  size_t find(std::string_view key, size_t likely) const {
    if (likely < keys_.size() && keys_[likely] == key) return likely;
    const auto found = anyCase_ ? places_.find(asciiLower(key)) : places_.find(key);
    return found == places_.end() ? size() : found->second;
  }

 private:
  bool anyCase_;
  std::vector<std::string> keys_;
  std::unordered_map<std::string_view, size_t> places_;
};

// Objects may each have few of many keys, so only the members that are there are kept.
class JsonRecords final : public Records {
 public:
  explicit JsonRecords(size_t columns) : members_(columns) {}

  // The reader is just inside the object.
  void addObject(Reader& reader, const KeyIndex& keys) {
    for (size_t likely = 0; reader.nextMember();) {
      const size_t index = keys.find(reader.text(buffer_), likely);
      const Cell value = takeValue(reader);
      if (index == keys.size()) continue;
      members_[index].emplace_back(count_, value);
      likely = index + 1;
    }
    ++count_;
  }
  void addNull() { ++count_; }

  size_t count() const override { return count_; }
  void column(size_t index, Cells& cells) override {
    cells.assign(count_, {});
    for (const auto& [row, cell] : members_[index]) cells[row] = cell;
  }

 private:
  std::vector<std::vector<std::pair<size_t, Cell>>> members_;
  size_t count_ = 0;
  std::string buffer_;
};

class JsonSyntax final : public Syntax {
 public:
  JsonSyntax(std::span<const std::string> keys, bool forHive) : keys_(keys, forHive), forHive_(forHive) {}

  std::unique_ptr<Records> parse(std::string_view text) const override {
    auto records = std::make_unique<JsonRecords>(keys_.size());
    for (const Cell& line : jsonLines(text)) {
      Reader reader(line.text());
      if (reader.value() != Token::kObject) throw notAnObject(line, text);
      records->addObject(reader, keys_);
      if (!reader.finished()) throw notAnObject(line, text);
    }
    return records;
  }

 private:
  ScalarRules scalarRules() const override { return {.dropsExcess = forHive_}; }

  void resolve(Cells& cells, const Type& type, StringArena& arena) const override {
    std::string buffer;
    for (Cell& cell : cells) {
      if (forHive_ && (startsWith(cell, '[') || startsWith(cell, '{'))) {
        fail(ErrorCode::kHiveBadData, "'{}' is not a value of type {}", excerpt(cell.text()), type);
      }
      if (cell.kind != Cell::Kind::kQuotedWithEscapes) continue;
      Reader reader({cell.data - 1, cell.size + size_t{2}});
      reader.value();
      const std::string_view text = reader.text(buffer);
      char* copy = arena.allocate(text.size());
      cell = {{copy, text.copy(copy, text.size())}, Cell::Kind::kQuoted};
    }
  }

  void splitArray(const Cell& cell, int /*depth*/, Cells& elements) const override {
    for (Reader reader = openContainer(cell, '['); reader.nextElement();)
      elements.push_back(takeValue(reader));
  }

  void splitMap(const Cell& cell, int /*depth*/, Cells& keys, Cells& values) const override {
    for (Reader reader = openContainer(cell, '{'); reader.nextMember();) {
      keys.push_back(latestString(reader));
      values.push_back(takeValue(reader));
    }
  }

  std::unique_ptr<Records> splitRows(const Cells& cells, const Type& type, int /*depth*/) const override {
    const KeyIndex keys(type.fieldNames(), forHive_);
    auto records = std::make_unique<JsonRecords>(keys.size());
    for (const Cell& cell : cells) {
      if (cell.isNull()) {
        records->addNull();
        continue;
      }
      Reader reader = openContainer(cell, '{');
      records->addObject(reader, keys);
    }
    return records;
  }

  KeyIndex keys_;
  bool forHive_;
};

class ShapeFinder {
 public:
  ShapeFinder(std::string_view text, uint64_t offset) : start_(text.data()), offset_(offset) {}

  // The reader is just inside the object. Stops adding fields beyond `most`.
  void addMembers(Reader& reader, Shape& shape, size_t most, int depth) {
    shape.addObject();
    while (reader.nextMember()) {
      if (shape.fieldCount() > most) {
        reader.skip(reader.value());
      } else {
        addValue(reader, shape.field(reader.text(buffer_), offset_ + (reader.position() - start_)),
                 depth + 1);
      }
    }
  }

 private:
  void addValue(Reader& reader, Shape& shape, int depth) {
    const Token token = reader.value();
    if (token == Token::kNull || token == Token::kInvalid) return;
    if (shape.isText() || depth > kDeepestInferred) {
      shape.addPlainText();
      reader.skip(token);
    } else if (token == Token::kObject) {
      addMembers(reader, shape, kMostNestedFields, depth);
    } else if (token == Token::kArray) {
      for (Shape& element = shape.addArray(); reader.nextElement();) addValue(reader, element, depth + 1);
    } else if (token == Token::kString) {
      shape.addString(reader.text(buffer_));
    } else {
      shape.addAnyText(reader.raw(), ".");
    }
  }

  const char* start_;
  uint64_t offset_;
  std::string buffer_;
};

}  // namespace

std::shared_ptr<const Syntax> makeJsonSyntax(std::span<const std::string> keys, bool forHive) {
  return std::make_shared<JsonSyntax>(keys, forHive);
}

Cells jsonLines(std::string_view text) {
  Cells lines = splitLines(text);
  std::erase_if(lines, [](const Cell& line) { return trimBlanks(line.text()).empty(); });
  return lines;
}

size_t addJsonLines(std::string_view text, uint64_t offset, Shape& shape) {
  ShapeFinder finder(text, offset);
  const Cells lines = jsonLines(text);
  for (const Cell& line : lines) {
    Reader reader(line.text());
    if (reader.value() != Token::kObject) throw notAnObject(line, text);
    finder.addMembers(reader, shape, kMostColumns, 0);
    if (!reader.finished()) throw notAnObject(line, text);
    if (shape.fieldCount() > kMostColumns) {
      throw Fault(line.data - text.data(),
                  fmt::format("brings the different keys to more than {}", kMostColumns));
    }
  }
  return lines.size();
}

}  // namespace rubato::text
