"""Columns of every type, with odd values. Each becomes the column `v` of a table `shop.type_NAME`."""

from database_servers import Database

# For each name: the column's type, then its values.
type Columns = dict[str, list[str]]

POSTGRESQL: Columns = {
    "boolean": ["boolean", "true", "false"],
    "bit": ["bit(1)", "B'1'", "B'0'"],
    "bits": ["bit(3)", "B'101'"],
    "smallint": ["smallint", "-32768", "32767"],
    "integer": ["integer", "-2147483648", "7"],
    "bigint": ["bigint", "-9223372036854775808", "9223372036854775807"],
    "oid": ["oid", "4294967295"],
    "real": ["real", "1.1", "'NaN'", "'-Infinity'", "1.2345678"],
    "double": ["double precision", "0.1", "'NaN'", "'Infinity'", "'-0'", "5e-324"],
    "numeric": ["numeric(12,2)", "0", "-0.01", "1234567890.12", "10000", "0.5"],
    "numeric_18": ["numeric(18,7)", "-99999999999.9999999", "0.0000001", "20000000"],
    "numeric_38": ["numeric(38,10)", f"{'9' * 28}.{'9' * 10}", "-0.0000000001", "1e20"],
    "numeric_negative_scale": ["numeric(3,-2)", "12345"],
    "numeric_small": ["numeric(2,4)", "0.0012"],
    "numeric_nan": ["numeric(5,1)", "'NaN'"],
    "numeric_free": ["numeric", "1.005", "-2.675", "12345678901234567890.1"],
    "numeric_infinite": ["numeric", "'Infinity'"],
    "numeric_50": ["numeric(50,4)", "1.2351"],
    "numeric_huge": ["numeric(50,0)", "1e45"],
    "money": ["money", "10.54"],
    "char": ["char(3)", "'k'", "'é€ '", "''"],
    "bpchar": ["bpchar", "'k '"],
    "byte_char": ['"char"', "'k'"],
    "name": ["name", "'k'"],
    "varchar": ["varchar(20)", "'k '", "'a longer text: 😀'", "''"],
    "varchar_free": ["varchar", "'k'"],
    "text": ["text", "'it''s \\ here'"],
    "enum": ["mood", "'sad'", "'glad'"],
    "domain": ["positive", "3"],
    "bytea": ["bytea", "'\\x00ff'", "''"],
    "date": ["date", "'2024-02-29'", "'1582-10-10'", "'0044-03-15 BC'", "'12345-01-01'"],
    "date_infinite": ["date", "'infinity'"],
    "time": ["time", "'01:02:03.456789'", "'24:00:00'"],
    "time_0": ["time(0)", "'23:59:59'", "'24:00:00'"],
    "timetz": ["timetz", "'01:02:03+04'"],
    "timestamp": ["timestamp", "'1969-12-31 23:59:59.999999'", "'0044-03-15 12:00 BC'"],
    "timestamp_3": ["timestamp(3)", "'2024-03-31 02:30:00.123'"],
    "timestamp_infinite": ["timestamp", "'-infinity'"],
    "timestamptz": ["timestamptz", "'2024-01-01 03:00:00.000001+09'"],
    "timestamptz_0": ["timestamptz(0)", "'1960-06-01 00:00-05'"],
    "interval": ["interval", "'1 year 2 days'"],
    "uuid": ["uuid", "'ffeebc99-9c0b-4ef8-bb6d-6bb9bd380a11'"],
    "json": ["json", """'{"b": [1, 2.50], "a": "é"}'""", "'null'"],
    "jsonb": ["jsonb", """'{"bb": 1e2, "c": null}'"""],
    "hstore": ["hstore", "'a=>1, b=>NULL'", "''"],
    "inet": ["inet", "'192.0.2.1'"],
    "xml": ["xml", "'<a/>'"],
    "composite": ["pair", "ROW(NULL, NULL)", "ROW(1, 'x')"],
    "integers": ["integer[]", "'{1,NULL,3}'", "'{}'", "'[5:6]={7,8}'"],
    "matrix": ["integer[][]", "'{{1,2},{3,NULL}}'", "'{}'"],
    "undeclared_matrix": ["integer[]", "'{{1,2},{3,4}}'"],
    "texts": ["varchar(30)[]", """'{a,"a rather longer text",NULL}'"""],
    "chars": ["char(3)[]", "'{a}'"],
    "decimals": ["numeric(5,2)[]", "'{1.5,-2}'"],
    "doubles": ["double precision[]", "'{1.5,NaN,2}'"],
    "dates": ["date[]", "'{2024-02-29}'"],
    "instants": ["timestamptz(3)[]", "'{2024-02-29 10:00+01}'"],
    "enums": ["mood[]", "'{sad,glad}'"],
    "jsons": ["jsonb[]", """ARRAY['{"a": 1}'::jsonb]"""],
    "byteas": ["bytea[]", "ARRAY['\\x00'::bytea]"],
}

POSTGRESQL_SETUP = """
    CREATE EXTENSION hstore SCHEMA public;
    CREATE TYPE public.mood AS ENUM ('sad', 'glad');
    CREATE DOMAIN public.positive AS integer CHECK (VALUE > 0);
    CREATE TYPE public.pair AS (a integer, b text);
"""

MYSQL: Columns = {
    "boolean": ["boolean", "true", "5"],
    "bit": ["bit(1)", "1", "0"],
    "bits": ["bit(9)", "256", "0"],
    "tinyint": ["tinyint", "-128"],
    "tinyint_unsigned": ["tinyint unsigned", "255"],
    "smallint": ["smallint", "-32768"],
    "smallint_unsigned": ["smallint unsigned", "65535"],
    "mediumint": ["mediumint", "-8388608"],
    "mediumint_unsigned": ["mediumint unsigned", "16777215"],
    "int": ["int", "-2147483648"],
    "int_unsigned": ["int unsigned", "4294967295"],
    "int_zerofill": ["int(5) zerofill", "42"],
    "bigint": ["bigint", "-9223372036854775808"],
    "bigint_unsigned": ["bigint unsigned", "18446744073709551615", "0"],
    "float": ["float", "1.1", "1.2345678", "123456789"],
    "double": ["double", "0.1", "-1.7976931348623157e308"],
    "double_fixed": ["double(10,2)", "1.005", "3.14"],
    "double_unsigned": ["double unsigned", "1.5"],
    "decimal": ["decimal(12,2)", "-0.01", "1234567890.12"],
    "decimal_unsigned": ["decimal(5,2) unsigned", "1.5"],
    "decimal_38": ["decimal(38,10)", f"-{'9' * 28}.{'9' * 10}"],
    "decimal_50": ["decimal(50,4)", "1.2351"],
    "char": ["char(3)", "'k '", "'é€'"],
    "char_0": ["char(0)", "''"],
    "varchar": ["varchar(20)", "'k '", "'a longer text: 😀'"],
    "latin1": ["varchar(5) character set latin1", "'é€'"],
    "utf16": ["varchar(5) character set utf16", "'é😀'"],
    "tinytext": ["tinytext", "'k'"],
    "text": ["text", "repeat('long ', 300)", "'k'"],
    "mediumtext": ["mediumtext", "'k'"],
    "longtext": ["longtext", "'k'"],
    "enum": ["enum('sad', 'glad', '1')", "'glad'", "'1'"],
    "set": ["set('a', 'bb')", "'bb,a'"],
    "binary": ["binary(3)", "x'ff'"],
    "varbinary": ["varbinary(9)", "x'00ff'", "''"],
    "blob": ["blob", "x'00ff'"],
    "json": ["json", """'{"bb": [1, 2.50], "c": "é"}'""", "'null'"],
    "date": ["date", "'2024-02-29'", "'1582-10-10'", "'0001-01-01'"],
    "date_zero": ["date", "'0000-00-00'"],
    "date_zero_day": ["date", "'2024-02-00'"],
    "year": ["year", "2024"],
    "time": ["time(3)", "'01:02:03.456'"],
    "time_long": ["time", "'100:00:00'"],
    "time_negative": ["time", "'-01:00:00'"],
    "datetime": ["datetime(6)", "'1969-12-31 23:59:59.999999'"],
    "datetime_0": ["datetime", "'2024-03-31 02:30:00'"],
    "datetime_zero": ["datetime", "'0000-00-00 00:00:00'"],
    "timestamp": ["timestamp(3) null", "'2024-01-01 03:00:00.001'"],
    "timestamp_zero": ["timestamp null", "'0000-00-00 00:00:00'"],
    "point": ["point", "NULL"],
}

MYSQL_SETUP = "SET sql_mode = '';"


def create_type_tables(database: Database) -> Columns:
    setup, columns = (MYSQL_SETUP, MYSQL) if database.connector == "mysql" else (POSTGRESQL_SETUP, POSTGRESQL)
    for name, (column, *values) in columns.items():
        rows = ", ".join(f"({i}, {value})" for i, value in enumerate(["NULL", *values]))
        setup += f"CREATE TABLE type_{name} (id integer, v {column}); INSERT INTO type_{name} VALUES {rows};"
    database.run(setup)
    return columns
