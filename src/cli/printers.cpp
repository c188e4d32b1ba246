#include "cli/printers.h"

#include <algorithm>

#include "cli/table_printer.h"
#include "engine/value_display.h"
#include "server/json_writer.h"

namespace rubato {
namespace {

void appendQuoted(std::string& out, std::string_view text) {
  out += '"';
  for (size_t quote = text.find('"'); quote != std::string_view::npos; quote = text.find('"')) {
    out.append(text.substr(0, quote + 1)) += '"';
    text.remove_prefix(quote + 1);
  }
  out.append(text) += '"';
}

void appendUnquoted(std::string& out, std::string_view text) { out += text; }

void appendBackslashed(std::string& out, std::string_view text) {
  constexpr std::string_view kSpecial("\0\b\f\n\r\t\\", 7);
  for (const char byte : text) {
    const size_t special = byte <= '\r' || byte == '\\' ? kSpecial.find(byte) : std::string_view::npos;
    if (special != std::string_view::npos) out += '\\';
    out += special != std::string_view::npos ? "0bfnrt\\"[special] : byte;
  }
}

// CSV and TSV. NULL is an empty field.
class SeparatedPrinter final : public Printer {
 public:
  using AppendField = void (*)(std::string&, std::string_view);

  SeparatedPrinter(char separator, AppendField appendField, bool header, Output& output)
      : separator_(separator), appendField_(appendField), wantsHeader_(header), output_(output) {}

  void begin(const std::vector<ColumnSchema>& columns) override {
    for (size_t i = 0; wantsHeader_ && i < columns.size(); ++i) {
      appendField_(header_, columns[i].name);
      header_ += i + 1 < columns.size() ? separator_ : '\n';
    }
  }

  void append(const Batch& batch) override {
    printHeader();
    const std::vector<VectorPtr>& columns = batch.load();
    std::string& out = output_.text();
    std::string field;
    for (uint32_t row = 0; row < batch.rows(); ++row) {
      for (size_t i = 0; i < columns.size(); ++i) {
        field.clear();
        if (!columns[i]->isNull(row)) appendDisplayText(field, *columns[i], row);
        appendField_(out, field);
        out += i + 1 < columns.size() ? separator_ : '\n';
      }
      output_.flushIfFull();
    }
  }

  void finish() override { printHeader(); }

 private:
  // Not sooner, so that a statement that fails before its first row prints nothing.
  void printHeader() { output_.text() += std::exchange(header_, ""); }

  char separator_;
  AppendField appendField_;
  bool wantsHeader_;
  Output& output_;
  std::string header_;
};

// An object a line.
class JsonPrinter final : public Printer {
 public:
  explicit JsonPrinter(Output& output) : output_(output) {}

  void begin(const std::vector<ColumnSchema>& columns) override {
    for (const ColumnSchema& column : columns) {
      keys_.push_back((keys_.empty() ? "{" : ",") + jsonString(column.name) + ":");
    }
  }

  void append(const Batch& batch) override {
    std::string& out = output_.text();
    for (uint32_t row = 0; row < batch.rows(); ++row) {
      for (size_t i = 0; i < batch.width(); ++i) {
        const Vector& column = *batch.column(i);
        out += keys_[i];
        if (column.type().is(TypeKind::kVarbinary) && !column.isNull(row)) {
          appendDisplayText(out += '"', column, row);
          out += '"';
        } else {
          appendJsonValue(out, column, row, Timestamps::kParametric);
        }
      }
      out += "}\n";
      output_.flushIfFull();
    }
  }

 private:
  Output& output_;
  std::vector<std::string> keys_;
};

class NullPrinter final : public Printer {
 public:
  explicit NullPrinter(Output&) {}
  void begin(const std::vector<ColumnSchema>&) override {}
  void append(const Batch&) override {}
};

template <typename Kind, auto... kArguments>
std::unique_ptr<Printer> make(Output& output) {
  return std::make_unique<Kind>(kArguments..., output);
}

struct Format {
  std::string_view name;
  std::unique_ptr<Printer> (*make)(Output&);
};

using Layout = TablePrinter::Layout;

constexpr Format kFormats[] = {
    {"AUTO", make<TablePrinter, Layout::kAuto>},
    {"ALIGNED", make<TablePrinter, Layout::kAligned>},
    {"VERTICAL", make<TablePrinter, Layout::kVertical>},
    {"MARKDOWN", make<TablePrinter, Layout::kMarkdown>},
    {"TSV", make<SeparatedPrinter, '\t', appendBackslashed, false>},
    {"TSV_HEADER", make<SeparatedPrinter, '\t', appendBackslashed, true>},
    {"CSV", make<SeparatedPrinter, ',', appendQuoted, false>},
    {"CSV_HEADER", make<SeparatedPrinter, ',', appendQuoted, true>},
    {"CSV_UNQUOTED", make<SeparatedPrinter, ',', appendUnquoted, false>},
    {"CSV_HEADER_UNQUOTED", make<SeparatedPrinter, ',', appendUnquoted, true>},
    {"JSON", make<JsonPrinter>},
    {"NULL", make<NullPrinter>},
};

}  // namespace

std::vector<std::string> outputFormatNames() {
  std::vector<std::string> names;
  for (const Format& format : kFormats) names.emplace_back(format.name);
  return names;
}

std::unique_ptr<Printer> makePrinter(std::string_view format, Output& output) {
  const Format* found = std::ranges::find(kFormats, format, &Format::name);
  invariant(found != std::end(kFormats), "unknown output format");
  return found->make(output);
}

}  // namespace rubato
