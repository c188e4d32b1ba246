// Hive's text formats, in which a line is a row whatever it holds.
#include <numeric>

#include "base/text.h"
#include "format/text/json_syntax.h"
#include "format/text/text_blocks.h"
#include "format/text/text_file.h"
#include "function/utf8.h"
#include "type/value_text.h"

namespace rubato {
namespace text {
namespace {

class Parameters {
 public:
  explicit Parameters(const HiveTextLayout& layout) : values_(layout.parameters) {}

  // The first of the names that is set.
  std::optional<std::string> find(std::initializer_list<const char*> names) const {
    for (const char* name : names) {
      if (const auto found = values_.find(name); found != values_.end()) return found->second;
    }
    return std::nullopt;
  }

  char character(const char* name, char fallback) const {
    const std::string value = find({name}).value_or("");
    if (value.empty()) return fallback;
    if (static_cast<uint8_t>(value[0]) >= 0x80)
      fail(ErrorCode::kNotSupported, "its table's {} is not ASCII", name);
    return value[0];
  }

  // A small number stands for the byte of that value, and other text for its first character.
  char byte(std::initializer_list<const char*> names, char fallback) const {
    const std::string value = find(names).value_or("");
    if (value.empty()) return fallback;
    const std::optional<int64_t> number = parseInteger(value);
    if (number && *number == static_cast<int8_t>(*number)) return static_cast<char>(*number);
    return static_cast<char>(utf8::decode(value, 0));
  }

  uint64_t count(const char* name) const {
    const std::optional<int64_t> number = parseInteger(find({name}).value_or("0"));
    if (!number || *number < 0) fail(ErrorCode::kHiveInvalidMetadata, "its table's {} is not a count", name);
    return *number;
  }

 private:
  const std::map<std::string, std::string>& values_;
};

// The fields of each record, one after another. A record has NULL for those that it lacks.
class SplitRecords final : public Records {
 public:
  size_t count() const override { return ends_.size(); }
  void column(size_t index, Cells& cells) override {
    cells.resize(count());
    for (size_t row = 0, begin = 0; row < count(); begin = ends_[row++]) {
      cells[row] = begin + index < ends_[row] ? fields_[begin + index] : Cell();
    }
  }

  Cells& fields() { return fields_; }
  StringArena& arena() { return arena_; }
  void endRecord() { ends_.push_back(fields_.size()); }

 private:
  Cells fields_;
  std::vector<size_t> ends_;
  StringArena arena_;
};

Cell copyOf(std::string_view text, StringArena& arena) {
  char* copy = arena.allocate(text.size());
  return {{copy, text.copy(copy, text.size())}, Cell::Kind::kBare};
}

// TEXTFILE: each level of nesting has a separator of its own.
class DelimitedSyntax final : public Syntax {
 public:
  DelimitedSyntax(const Parameters& parameters, size_t columns)
      : columns_(columns),
        nullText_(parameters.find({"serialization.null.format"}).value_or("\\N")),
        lastTakesRest_(asciiLower(parameters.find({"serialization.last.column.takes.rest"}).value_or("")) ==
                       "true") {
    separators_[0] = parameters.byte({"field.delim", "serialization.format"}, separators_[0]);
    // The second spelling is that of Hive before version 3.
    separators_[1] = parameters.byte({"collection.delim", "colelction.delim"}, separators_[1]);
    separators_[2] = parameters.byte({"mapkey.delim"}, separators_[2]);
    if (parameters.find({"escape.delim"})) escape_ = parameters.byte({"escape.delim"}, '\\');
  }

  std::unique_ptr<Records> parse(std::string_view text) const override {
    return splitRecords(splitLines(text), columns_, 0);
  }

 private:
  ScalarRules scalarRules() const override {
    return {.badIsNull = true, .dropsExcess = true, .base64 = true};
  }
  bool keepsLastKey() const override { return false; }

  void resolve(Cells& cells, const Type& type, StringArena& arena) const override {
    if (!escape_ || !type.isText()) return;
    for (Cell& cell : cells) {
      if (cell.isNull() || cell.text().find(*escape_) == std::string_view::npos) continue;
      std::string plain;
      for (size_t i = 0; i < cell.size; ++i) {
        if (cell.data[i] == *escape_ && i + 1 < cell.size) ++i;
        plain += cell.data[i];
      }
      cell = copyOf(plain, arena);
    }
  }

  void splitArray(const Cell& cell, int depth, Cells& elements) const override {
    if (cell.size > 0) split(cell.text(), depth, SIZE_MAX, false, elements);
  }

  void splitMap(const Cell& cell, int depth, Cells& keys, Cells& values) const override {
    Cells entries;
    splitArray(cell, depth, entries);
    Cells parts;
    for (const Cell& entry : entries) {
      parts.clear();
      split(entry.text(), depth + 1, 2, true, parts);
      keys.push_back(parts[0]);
      values.push_back(parts.size() > 1 ? parts[1] : Cell());
    }
  }

  std::unique_ptr<Records> splitRows(const Cells& cells, const Type& type, int depth) const override {
    return splitRecords(cells, type.children().size(), depth);
  }

  std::unique_ptr<Records> splitRecords(const Cells& cells, size_t fields, int depth) const {
    auto records = std::make_unique<SplitRecords>();
    for (const Cell& cell : cells) {
      if (!cell.isNull()) split(cell.text(), depth, fields, lastTakesRest_, records->fields());
      records->endRecord();
    }
    return records;
  }

  // Adds at least one part, and at most `most`.
  void split(std::string_view text, int depth, size_t most, bool lastTakesRest, Cells& parts) const {
    if (std::cmp_greater_equal(depth, separators_.size())) {
      fail(ErrorCode::kNotSupported, "a text file cannot nest more than {} levels deep", separators_.size());
    }
    for (; most > 0; --most) {
      const size_t end = lastTakesRest && most == 1 ? text.npos : findSeparator(text, separators_[depth]);
      const std::string_view part = text.substr(0, end);
      parts.emplace_back(part, part == nullText_ ? Cell::Kind::kNull : Cell::Kind::kBare);
      if (end == text.npos) return;
      text.remove_prefix(end + 1);
    }
  }

  size_t findSeparator(std::string_view text, char separator) const {
    if (!escape_) return text.find(separator);
    for (size_t i = 0; i < text.size(); ++i) {
      if (text[i] == separator) return i;
      if (text[i] == *escape_) ++i;
    }
    return text.npos;
  }

  size_t columns_;
  std::string nullText_;
  bool lastTakesRest_;
  // The control characters, but for tab, LF, FF, CR and escape.
  std::string separators_ = "\1\2\3\4\5\6\7\10\13\16\17\20\21\22\23\24\25\26\27\30\31\32\34\35\36\37";
  std::optional<char> escape_;
};

// CSV as Hive's OpenCSVSerde reads it, oddities included.
class OpenCsvSyntax final : public Syntax {
 public:
  explicit OpenCsvSyntax(const Parameters& parameters)
      : separator_(parameters.character("separatorChar", ',')),
        quote_(parameters.character("quoteChar", '"')),
        escape_(parameters.character("escapeChar", '\\')) {
    if (escape_ == '"') escape_ = '\\';
  }

  std::unique_ptr<Records> parse(std::string_view text) const override {
    auto records = std::make_unique<SplitRecords>();
    std::string field;
    for (const Cell& line : splitLines(text)) {
      for (size_t at = 0; line.size > 0 && at <= line.size; ++at) {
        if (takeField(line.text(), at, field)) records->fields().push_back(copyOf(field, records->arena()));
      }
      records->endRecord();
    }
    return records;
  }

 private:
  ScalarRules scalarRules() const override { return {.badIsNull = true}; }

  // Moves to the separator or the end. False if the line ends within quotes, which makes the field NULL.
  bool takeField(std::string_view line, size_t& at, std::string& field) const {
    field.clear();
    bool quoted = false;
    bool begun = false;
    for (; at < line.size() && (quoted || line[at] != separator_); ++at) {
      const char c = line[at];
      const bool mayEscape = (quoted || begun) && at + 1 < line.size();
      if (c == escape_) {
        if (mayEscape && (line[at + 1] == quote_ || line[at + 1] == escape_)) field += line[++at];
      } else if (c != quote_) {
        field += c;
        begun = true;
      } else {
        if (mayEscape && line[at + 1] == quote_) {
          field += line[++at];
        } else {
          quoted = !quoted;
          addInnerQuote(line, at, field);
        }
        begun = !begun;
      }
    }
    return !quoted;
  }

  // A quote that touches no separator and neither end of the line is text, unless only blanks precede it.
  void addInnerQuote(std::string_view line, size_t at, std::string& field) const {
    if (at < 3 || at + 1 == line.size() || line[at - 1] == separator_ || line[at + 1] == separator_) return;
    if (!field.empty() && trimBlanks(field).empty()) {
      field.clear();
    } else {
      field += quote_;
    }
  }

  char separator_;
  char quote_;
  char escape_;
};

std::shared_ptr<const Syntax> syntaxOf(const HiveTextLayout& layout) {
  const Parameters parameters(layout);
  if (parameters.find({"timestamp.formats"}))
    fail(ErrorCode::kNotSupported, "its table's timestamp.formats is not supported");
  if (layout.format == HiveTextLayout::Format::kCsv) return std::make_shared<OpenCsvSyntax>(parameters);
  if (layout.format == HiveTextLayout::Format::kTextFile)
    return std::make_shared<DelimitedSyntax>(parameters, layout.columns.size());
  std::vector<std::string> keys;
  keys.reserve(layout.columns.size());
  for (const ColumnSchema& column : layout.columns) keys.push_back(column.name);
  return makeJsonSyntax(keys, true);
}

void dropLastRows(std::span<Block> blocks, uint64_t rows) {
  for (size_t i = blocks.size(); i > 0 && rows > 0; --i) {
    const uint64_t dropped = std::min<uint64_t>(rows, blocks[i - 1].rows);
    blocks[i - 1].rows -= dropped;
    rows -= dropped;
  }
}

FileFooterPtr readHiveFooter(const InputFile& file, const HiveTextLayout& layout) {
  const Parameters parameters(layout);
  const TextCoding coding{.compression = std::string(compressionSuffix(file.path()))};
  std::shared_ptr<const Syntax> syntax = syntaxOf(layout);
  const uint64_t start = offsetAfterLines(file, coding, parameters.count("skip.header.line.count"));
  BlockIndex index = indexBlocks(file, coding, start, *syntax, [&](size_t, std::string_view text, uint64_t) {
    return (layout.format == HiveTextLayout::Format::kJson ? jsonLines(text) : splitLines(text)).size();
  });
  dropLastRows(index.blocks, parameters.count("skip.footer.line.count"));
  std::vector<size_t> sources(layout.columns.size());
  std::iota(sources.begin(), sources.end(), 0);
  return std::make_shared<TextFooter>(std::move(index), std::move(syntax), layout.columns,
                                      std::move(sources));
}

}  // namespace
}  // namespace text

std::string HiveTextLayout::key() const {
  std::string key = std::to_string(static_cast<int>(format));
  for (const ColumnSchema& column : columns) key += fmt::format(" {:?}:{}", column.name, column.type);
  for (const auto& [name, value] : parameters) key += fmt::format(" {:?}={:?}", name, value);
  return key;
}

DataFile readHiveTextFile(const FileSystemPtr& fileSystem, const std::string& path,
                          const FileVersion& version, const HiveTextLayout& layout) try {
  return {path, version, text::readHiveFooter(*fileSystem->reopen(path, version), layout), fileSystem};
} catch (...) {
  rethrowNamingFile(path);
}

}  // namespace rubato
