#include "state/database.h"

#include <sqlite3.h>

#include "base/shared_library.h"

namespace rubato::state {
namespace {

// SQLite brings ICU with it, and linking both would slow every start by milliseconds.
#define RUBATO_SQLITE(name) RUBATO_FROM_LIBRARY("libsqlite3.so.0", sqlite3_##name)

void check(int status) {
  if (status == SQLITE_OK) return;
  throw DatabaseError(RUBATO_SQLITE(errstr)(status), status == SQLITE_CORRUPT || status == SQLITE_NOTADB);
}

}  // namespace

Statement::Statement(sqlite3_stmt* handle) : handle_(handle, RUBATO_SQLITE(finalize)) {}

bool Statement::step() {
  const int status = RUBATO_SQLITE(step)(handle_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) check(status);
  return status == SQLITE_ROW;
}

int64_t Statement::integer(int column) const { return RUBATO_SQLITE(column_int64)(handle_.get(), column); }

double Statement::real(int column) const { return RUBATO_SQLITE(column_double)(handle_.get(), column); }

std::string Statement::bytes(int column) const {
  const auto* data = static_cast<const char*>(RUBATO_SQLITE(column_blob)(handle_.get(), column));
  return data ? std::string(data, RUBATO_SQLITE(column_bytes)(handle_.get(), column)) : "";
}

void Statement::reset() { check(RUBATO_SQLITE(reset)(handle_.get())); }

void Statement::bind(int position, int64_t value) {
  check(RUBATO_SQLITE(bind_int64)(handle_.get(), position, value));
}

void Statement::bind(int position, double value) {
  check(RUBATO_SQLITE(bind_double)(handle_.get(), position, value));
}

void Statement::bind(int position, std::string_view bytes) {
  check(RUBATO_SQLITE(bind_blob64)(handle_.get(), position, bytes.data(), bytes.size(), SQLITE_STATIC));
}

Database::Database(const std::string& path, std::chrono::milliseconds patience)
    : handle_(nullptr, RUBATO_SQLITE(close_v2)) {
  constexpr int kFlags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  sqlite3* opened = nullptr;
  const int status = RUBATO_SQLITE(open_v2)(path.c_str(), &opened, kFlags, nullptr);
  handle_.reset(opened);
  check(status);
  check(RUBATO_SQLITE(busy_timeout)(opened, static_cast<int>(patience.count())));
}

void Database::execute(const std::string& sql) {
  check(RUBATO_SQLITE(exec)(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

Statement Database::prepare(std::string_view sql) {
  sqlite3_stmt* prepared = nullptr;
  check(
      RUBATO_SQLITE(prepare_v2)(handle_.get(), sql.data(), static_cast<int>(sql.size()), &prepared, nullptr));
  return Statement(prepared);
}

int64_t Database::integer(std::string_view sql) {
  Statement statement = prepare(sql);
  return statement.step() ? statement.integer(0) : 0;
}

}  // namespace rubato::state
