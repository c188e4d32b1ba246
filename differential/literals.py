"""Values to try for each type: the ordinary, and those at the edges."""

from random import Random

from differential.terms import Term

_TEXT = [
    "",
    " ",
    "a",
    "A",
    "ab",
    "abc abc",
    "a,b,,c",
    "Straße",
    "日本語",
    "😀x",
    "it''s",
    "10",
    "-1.5",
    "%_",
    "a.*",
]
_DATES = ["1970-01-01", "1969-12-31", "2000-02-29", "2021-03-14", "2023-01-31", "2024-12-30", "1900-03-01"]
_CLOCKS = ["00:00:00.000000", "02:30:00.500000", "12:34:56.789012", "23:59:59.999999"]
_ZONES = ["UTC", "+05:30", "America/New_York", "Europe/Berlin"]


def _moments(digits: int) -> list[str]:
    return [f"{date} {clock[: 9 + digits]}" for date in _DATES for clock in _CLOCKS]


# Each is cast to its type.
POOLS: dict[str, list[str]] = {
    "boolean": ["true", "false"],
    "tinyint": ["0", "1", "-3", "127", "-128"],
    "smallint": ["0", "2", "-7", "300", "32767"],
    "integer": ["0", "1", "2", "3", "-1", "-2", "10", "2147483647", "-2147483648"],
    "bigint": ["0", "1", "2", "3", "4", "-1", "-3", "7", "16", "100", "9223372036854775807", "-5000000000"],
    "real": ["0e0", "1.5e0", "-2.25e0", "1e10", "0.1e0", "nan()"],
    "double": ["0e0", "0.5e0", "1e0", "-1.5e0", "2.5e0", "0.1e0", "1e18", "1e-7", "nan()", "-infinity()"],
    "decimal(6,2)": ["0", "1.50", "-2.25", "0.05", "9999.99", "10"],
    "decimal(30,10)": ["0", "0.5", "-1.0000000001", "12345678901234567890.123", "3"],
    "varchar": [f"'{text}'" for text in _TEXT],
    "varbinary": ["X''", "X'00'", "X'6162'", "X'ff00fe80'", "X'0102030405060708'"],
    "date": [f"DATE '{date}'" for date in _DATES],
    "time(3)": [f"TIME '{clock[:12]}'" for clock in _CLOCKS],
    "timestamp(3)": [f"TIMESTAMP '{moment}'" for moment in _moments(3)],
    "timestamp(6)": [f"TIMESTAMP '{moment}'" for moment in _moments(6)],
    "timestamp(3) with time zone": [f"TIMESTAMP '{m} {zone}'" for m in _moments(3)[::4] for zone in _ZONES],
    "interval day to second": ["INTERVAL '1' DAY", "INTERVAL '-36' HOUR", "INTERVAL '1.5' SECOND"],
    "interval year to month": ["INTERVAL '1' MONTH", "INTERVAL '-13' MONTH", "INTERVAL '4' YEAR"],
    "json": ["JSON '1'", "JSON 'null'", """JSON '[1,"a",null]'""", """JSON '{"b":1.5,"a":[true]}'"""],
    "array(bigint)": ["ARRAY[]", "ARRAY[1]", "ARRAY[3,1,2]", "ARRAY[1,NULL,1]", "ARRAY[2,2,-1,7]"],
    "array(varchar)": ["ARRAY[]", "ARRAY['a']", "ARRAY['b','','a','b']", "ARRAY[NULL,'é']"],
    "map(varchar,bigint)": ["MAP()", "MAP(ARRAY['a'],ARRAY[1])", "MAP(ARRAY['b','a'],ARRAY[2,NULL])"],
}


def literal(random: Random, type_name: str) -> Term:
    value = "NULL" if random.random() < 0.08 else random.choice(POOLS[type_name])
    return Term(type_name, f"CAST({value} AS {type_name})", is_literal=True)
