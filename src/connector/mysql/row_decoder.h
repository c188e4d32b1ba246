#pragma once

#include <mariadb/mysql.h>

#include "connector/remote/column_writer.h"

namespace rubato::remote::mysql {

// The buffers that a prepared statement's rows are fetched into, and their way on to vectors.
class RowDecoder {
 public:
  // For a statement that has been executed. Without columns, the rows are only counted.
  RowDecoder(MYSQL_STMT* statement, std::span<const ColumnWriter> columns);

  // Adds the row that was just fetched, and returns its size.
  size_t decode(std::span<ColumnWriter> columns);

 private:
  struct Field {
    int64_t integer = 0;
    double floating = 0;
    MYSQL_TIME time{};
    PodVector<char> text;
    unsigned long length = 0;  // NOLINT(google-runtime-int): the library's type
    my_bool isNull = 0;
  };

  void bind();
  void fetchLongText(size_t index);

  MYSQL_STMT* statement_;
  std::vector<Field> fields_;
  std::vector<MYSQL_BIND> bindings_;
};

}  // namespace rubato::remote::mysql
