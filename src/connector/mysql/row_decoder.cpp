#include "connector/mysql/row_decoder.h"

#include "type/calendar.h"
#include "type/value_text.h"

namespace rubato::remote::mysql {
namespace {

constexpr size_t kFirstTextBytes = 256;

// A sum of integers is a decimal, which may not fit.
enum_field_types bufferTypeFor(const Type& type, const MYSQL_FIELD& field) {
  if (type.is(TypeKind::kBoolean) || (type.isInteger() && field.type != MYSQL_TYPE_NEWDECIMAL))
    return MYSQL_TYPE_LONGLONG;
  if (type.is(TypeKind::kDouble)) return MYSQL_TYPE_DOUBLE;
  if (type.is(TypeKind::kTime)) return MYSQL_TYPE_TIME;
  return type.is(TypeKind::kDate) || type.isTimeOrTimestamp() ? MYSQL_TYPE_DATETIME : MYSQL_TYPE_STRING;
}

int64_t microsOfDay(const MYSQL_TIME& time) {
  const int64_t seconds = (int64_t{time.hour} * 60 + time.minute) * 60 + time.second;
  return seconds * kMicrosPerSecond + static_cast<int64_t>(time.second_part);
}

void addTime(const MYSQL_TIME& time, ColumnWriter& column) {
  const int64_t micros = microsOfDay(time) + time.day * kMicrosPerDay;
  if (time.neg || micros >= kMicrosPerDay) {
    column.refuse(
        fmt::format("{}{:02}:{:02}:{:02}", time.neg ? "-" : "", time.hour, time.minute, time.second));
  }
  column.add(micros * kPicosPerMicro);
}

void addDate(const MYSQL_TIME& time, ColumnWriter& column) {
  const CivilDate date{time.year, static_cast<int32_t>(time.month), static_cast<int32_t>(time.day)};
  if (date.month < 1 || date.month > 12 || date.day < 1 || date.day > daysInMonth(date.year, date.month)) {
    const bool zero = date.year == 0 && date.month == 0 && date.day == 0;
    column.refuse(fmt::format("{:04}-{:02}-{:02}{}", date.year, date.month, date.day,
                              zero ? " (see zeroDateTimeBehavior in connection-url)" : ""));
  }
  if (column.type().is(TypeKind::kDate)) return column.add(toDays(date));
  const int64_t micros = toDays(date) * kMicrosPerDay + microsOfDay(time);
  column.type().isZoned() ? column.addInstant(micros) : column.add(micros);
}

void addFromText(std::string_view text, ColumnWriter& column) {
  const Type& type = column.type();
  if (type.is(TypeKind::kJson)) return column.addJson(text);
  if (!type.isNumeric()) return column.addText(text);
  if (!type.isFloating()) return column.addNumber(text);
  const std::optional<double> number = parseFloating(text, type);
  if (!number) column.refuse(text);
  column.add(*number);
}

}  // namespace

RowDecoder::RowDecoder(MYSQL_STMT* statement, std::span<const ColumnWriter> columns)
    : statement_(statement), fields_(mysql_stmt_field_count(statement)), bindings_(fields_.size()) {
  invariant(columns.empty() || columns.size() == fields_.size(),
            "a result has the columns that were asked for");
  const MYSQL_FIELD* described = mariadb_stmt_fetch_fields(statement);
  for (size_t i = 0; i < fields_.size(); ++i) {
    MYSQL_BIND& binding = bindings_[i];
    Field& field = fields_[i];
    binding.buffer_type =
        columns.empty() ? MYSQL_TYPE_STRING : bufferTypeFor(columns[i].type(), described[i]);
    binding.is_null = &field.isNull;
    binding.length = &field.length;
    if (binding.buffer_type == MYSQL_TYPE_STRING) {
      binding.buffer = field.text.resize(kFirstTextBytes);
      binding.buffer_length = kFirstTextBytes;
    } else if (binding.buffer_type == MYSQL_TYPE_LONGLONG) {
      binding.buffer = &field.integer;
    } else {
      binding.buffer =
          binding.buffer_type == MYSQL_TYPE_DOUBLE ? static_cast<void*>(&field.floating) : &field.time;
    }
  }
  bind();
}

void RowDecoder::bind() {
  if (mysql_stmt_bind_result(statement_, bindings_.data()))
    fail(ErrorCode::kJdbcError, "{}", mysql_stmt_error(statement_));
}

void RowDecoder::fetchLongText(size_t index) {
  MYSQL_BIND& binding = bindings_[index];
  binding.buffer_length = std::max(fields_[index].length, 2 * binding.buffer_length);
  binding.buffer = fields_[index].text.resize(binding.buffer_length);
  if (mysql_stmt_fetch_column(statement_, &binding, index, 0))
    fail(ErrorCode::kJdbcError, "{}", mysql_stmt_error(statement_));
  bind();
}

size_t RowDecoder::decode(std::span<ColumnWriter> columns) {
  size_t bytes = 0;
  for (size_t i = 0; i < columns.size(); ++i) {
    const Field& field = fields_[i];
    ColumnWriter& column = columns[i];
    if (field.isNull) {
      column.addNull();
      continue;
    }
    bytes += field.length;
    switch (bindings_[i].buffer_type) {
      case MYSQL_TYPE_LONGLONG:
        column.type().isInteger() ? column.add(field.integer) : column.add<uint8_t>(field.integer != 0);
        break;
      case MYSQL_TYPE_DOUBLE:
        column.add(field.floating);
        break;
      case MYSQL_TYPE_TIME:
        addTime(field.time, column);
        break;
      case MYSQL_TYPE_DATETIME:
        addDate(field.time, column);
        break;
      default:
        if (field.length > field.text.size()) fetchLongText(i);
        addFromText({field.text.data(), field.length}, column);
    }
  }
  return bytes;
}

}  // namespace rubato::remote::mysql
