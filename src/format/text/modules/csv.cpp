#include <arrow/csv/parser.h>

#include "format/text/csv_syntax.h"

namespace rubato::text {
namespace {

using arrow::csv::BlockParser;
using arrow::csv::InvalidRow;

void check(const arrow::Status& status) {
  if (!status.ok()) fail(ErrorCode::kHiveBadData, "{}", status.message());
}

arrow::csv::ParseOptions optionsOf(const CsvDialect& dialect) {
  arrow::csv::ParseOptions options;
  options.delimiter = dialect.delimiter;
  options.quoting = dialect.quote != 0;
  options.quote_char = dialect.quote;
  options.newlines_in_values = true;
  return options;
}

// Rows with another number of fields are left out, and noted in `misfits`.
std::unique_ptr<BlockParser> parseRows(std::string_view text, const CsvDialect& dialect, size_t columns,
                                       std::vector<InvalidRow>& misfits) {
  arrow::csv::ParseOptions options = optionsOf(dialect);
  options.invalid_row_handler = [&misfits](const InvalidRow& row) {
    misfits.push_back(row);
    return arrow::csv::InvalidRowResult::Skip;
  };
  const auto mostRows = static_cast<int32_t>(text.size() + 1);
  auto parser = std::make_unique<BlockParser>(std::move(options), columns, -1, mostRows);
  uint32_t parsed = 0;
  check(parser->ParseFinal(text, &parsed));
  invariant(parsed == text.size(), "a block of CSV is parsed whole");
  return parser;
}

void forEachCell(const BlockParser& parser, size_t column, const auto& visit) {
  check(
      parser.VisitColumn(static_cast<int32_t>(column), [&](const uint8_t* data, uint32_t size, bool quoted) {
        visit(std::string_view(reinterpret_cast<const char*>(data), size), quoted);
        return arrow::Status::OK();
      }));
}

class CsvRecords final : public Records {
 public:
  CsvRecords(std::string_view text, const CsvDialect& dialect) : dialect_(dialect) {
    std::vector<InvalidRow> misfits;
    parser_ = parseRows(text, dialect, dialect.columns, misfits);
    if (!std::ranges::all_of(misfits, [&](const InvalidRow& row) { return isBlank(row.text); })) {
      const std::string mended = withRowsMended(text, misfits);
      parser_ = parseRows(mended, dialect, dialect.columns, misfits);
    }
    findEmptyRows();
  }

  size_t count() const override { return parser_->num_rows() - emptyRows_.size(); }

  void column(size_t index, Cells& cells) override {
    cells.resize(parser_->num_rows());
    Cell* next = cells.data();
    const std::string_view nullText = dialect_.nullText;
    forEachCell(*parser_, index, [&](std::string_view text, bool quoted) {
      const bool isNull = text.empty() || (!nullText.empty() && text == nullText);
      *next++ = Cell(text, quoted ? Cell::Kind::kQuoted : isNull ? Cell::Kind::kNull : Cell::Kind::kBare);
    });
    if (emptyRows_.empty()) return;
    size_t dropped = 0;
    for (size_t row = 0; row < cells.size(); ++row) {
      if (dropped < emptyRows_.size() && emptyRows_[dropped] == row) {
        ++dropped;
      } else {
        cells[row - dropped] = cells[row];
      }
    }
    cells.resize(count());
  }

 private:
  bool isBlank(std::string_view row) const {
    return std::ranges::all_of(
        row, [&](char c) { return static_cast<uint8_t>(c) <= ' ' || c == dialect_.delimiter; });
  }

  // Drops needless delimiters at the ends of rows and, if the dialect says so, adds missing ones.
  std::string withRowsMended(std::string_view text, std::span<const InvalidRow> misfits) const {
    std::string mended;
    size_t copied = 0;
    for (const InvalidRow& row : misfits) {
      if (isBlank(row.text)) continue;
      const auto begin = static_cast<size_t>(row.text.data() - text.data());
      invariant(begin <= text.size(), "Arrow points into the text that it was given");
      const size_t excess = std::max(row.actual_columns - row.expected_columns, 0);
      const size_t lastDelimiters = row.text.size() - (row.text.find_last_not_of(dialect_.delimiter) + 1);
      if (excess > 0 ? excess > lastDelimiters : !dialect_.padsShortRows) throw Fault(begin, describe(row));
      mended += text.substr(copied, begin + row.text.size() - excess - copied);
      mended.append(std::max(row.expected_columns - row.actual_columns, 0), dialect_.delimiter);
      copied = begin + row.text.size();
    }
    return mended += text.substr(copied);
  }

  std::string describe(const InvalidRow& row) const {
    return fmt::format(
        "has {} field{} where the first row has {}, with {:?} as the delimiter: '{}'. Set the session "
        "property "
        "csv_delimiter if that is wrong, csv_skip_lines if the table starts further down{}",
        row.actual_columns, row.actual_columns == 1 ? "" : "s", row.expected_columns, dialect_.delimiter,
        excerpt(row.text),
        row.actual_columns < row.expected_columns ? ", or csv_null_padding=true to fill short rows with NULL"
                                                  : "");
  }

  void findEmptyRows() {
    uint32_t row = 0;
    forEachCell(*parser_, 0, [&](std::string_view text, bool quoted) {
      if (text.empty() && !quoted) emptyRows_.push_back(row);
      ++row;
    });
    std::vector<uint8_t> filled;
    for (size_t index = 1; index < dialect_.columns && !emptyRows_.empty(); ++index) {
      filled.clear();
      forEachCell(*parser_, index,
                  [&](std::string_view text, bool quoted) { filled.push_back(!text.empty() || quoted); });
      std::erase_if(emptyRows_, [&](uint32_t candidate) { return filled[candidate]; });
    }
  }

  const CsvDialect& dialect_;
  std::unique_ptr<BlockParser> parser_;
  std::vector<uint32_t> emptyRows_;
};

class CsvSyntax final : public Syntax {
 public:
  explicit CsvSyntax(CsvDialect dialect) : dialect_(std::move(dialect)) {}

  // Goes from quote to quote, and keeps the last line break between quoted fields.
  size_t wholeRecords(std::string_view text, bool atEnd) const override {
    std::vector<std::string_view> unquoted;
    size_t begin = 0;
    for (size_t opening = findOpening(text, 0); opening != text.npos; opening = findOpening(text, begin)) {
      unquoted.push_back(text.substr(begin, opening - begin));
      begin = endOfQuoted(text, opening);
      if (begin != text.npos) continue;
      if (atEnd)
        throw Fault(opening,
                    "opens a quote that is never closed. If quotes mean nothing here, set the session "
                    "property csv_quote=''");
      break;
    }
    if (atEnd) return text.size();
    if (begin != text.npos) unquoted.push_back(text.substr(begin));
    for (; !unquoted.empty(); unquoted.pop_back()) {
      const size_t end = unquoted.back().find_last_of("\r\n");
      if (end != text.npos) return unquoted.back().data() - text.data() + end + 1;
    }
    return 0;
  }

  std::unique_ptr<Records> parse(std::string_view text) const override {
    return std::make_unique<CsvRecords>(text, dialect_);
  }

 private:
  ScalarRules scalarRules() const override {
    return {.decimalComma = dialect_.points.find(',') != std::string::npos};
  }

  // A quote opens a field only at its start.
  size_t findOpening(std::string_view text, size_t from) const {
    if (dialect_.quote == 0) return text.npos;
    for (size_t at = text.find(dialect_.quote, from); at != text.npos;
         at = text.find(dialect_.quote, at + 1)) {
      if (at == 0 || text[at - 1] == dialect_.delimiter || text[at - 1] == '\n' || text[at - 1] == '\r')
        return at;
    }
    return text.npos;
  }

  size_t endOfQuoted(std::string_view text, size_t opening) const {
    for (size_t at = text.find(dialect_.quote, opening + 1); at != text.npos;
         at = text.find(dialect_.quote, at + 2)) {
      if (at + 1 == text.size() || text[at + 1] != dialect_.quote) return at + 1;
    }
    return text.npos;
  }

  CsvDialect dialect_;
};

std::shared_ptr<const Syntax> makeCsvSyntax(CsvDialect dialect) {
  return std::make_shared<CsvSyntax>(std::move(dialect));
}

CsvRecord firstCsvRecord(std::string_view text, const CsvDialect& dialect) {
  BlockParser parser(optionsOf(dialect), -1, -1, 1);
  uint32_t parsed = 0;
  check(parser.ParseFinal(text, &parsed));
  CsvRecord record{.bytes = parsed};
  for (int32_t column = 0; parser.num_rows() > 0 && column < parser.num_cols(); ++column) {
    forEachCell(parser, column,
                [&](std::string_view field, bool /*quoted*/) { record.fields.emplace_back(field); });
  }
  return record;
}

std::vector<size_t> csvFieldCounts(std::string_view text, const CsvDialect& dialect) {
  std::vector<InvalidRow> misfits;
  parseRows(text, dialect, 1, misfits);
  std::vector<size_t> counts;
  counts.reserve(misfits.size());
  for (const InvalidRow& row : misfits) counts.push_back(row.actual_columns);
  return counts;
}

}  // namespace

extern "C" const CsvParser rubatoModule = {makeCsvSyntax, firstCsvRecord, csvFieldCounts};

}  // namespace rubato::text
