"""A query for each family of functions and operators, over one table. Each gives one small row."""

ROWS = 10_000_000

# For DuckDB, over `range`. `k` has 1,000 values and `g` a million.
TABLE = """SELECT range AS id, (hash(range) % 1000)::BIGINT AS k, (hash(range + 1) % 1000000)::BIGINT AS g,
  (hash(range + 2) % 1000000007)::BIGINT AS n, n / 1000 + 1 AS x, (n % 10000000 / 100)::DECIMAL(12,2) AS d,
  'user' || n || ' Order-' || k || ',' || g AS s,
  TIMESTAMP '2015-01-01' + to_seconds(n % 300000000) AS ts, strftime(ts, '%Y-%m-%d %H:%M:%S') AS ts_text,
  '{"id":' || range || ',"tags":["a","b"],"item":{"name":"n' || g || '"}}' AS j,
  'https://host' || k || '.example.com/p/' || g || '?q=' || n AS url"""


def _over(expression: str, duckdb_expression: str | None = None) -> tuple[str, str]:
    return f"SELECT {expression} FROM t", f"SELECT {duckdb_expression or expression} FROM t"


def _both(sql: str) -> tuple[str, str]:
    return sql, sql


def _window(call: str) -> tuple[str, str]:
    return _both(f"SELECT sum(w) FROM (SELECT {call} AS w FROM t)")


# Trino's text, then DuckDB's.
QUERIES = {
    "math": _over("count_if(sqrt(x) + ln(x) + abs(sin(x)) + power(x, 0.3e0) + round(x, 1) > 500000)"),
    "bitwise": _over(
        "sum(bit_count(bitwise_xor(n, bitwise_left_shift(g, 3)), 64))", "sum(bit_count(xor(n, g << 3)))"
    ),
    "decimal": _over("sum(round(d * d, 1) + d % 7)"),
    "casts": _over("sum(CAST(CAST(n AS varchar) AS bigint) + length(CAST(d AS varchar)))"),
    "strings": _over(
        "sum(length(upper(s) || replace(s, 'Order', 'O')) + strpos(s, ',') + length(lpad(s, 40, '*')))"
    ),
    "regexp": _over(
        r"count_if(regexp_like(s, 'r\d+7 O')), max(regexp_extract(s, '-(\d+),', 1))",
        r"count_if(regexp_matches(s, 'r\d+7 O')), max(regexp_extract(s, '-(\d+),', 1))",
    ),
    "dates": _over("sum(year(ts) + hour(ts) + day(date_trunc('week', ts)) + month(ts + INTERVAL '5' MONTH))"),
    "datetext": _over(
        "max(date_format(ts, '%d/%m/%Y')), max(year(date_parse(ts_text, '%Y-%m-%d %H:%i:%s')))",
        "max(strftime(ts, '%d/%m/%Y')), max(year(strptime(ts_text, '%Y-%m-%d %H:%M:%S')))",
    ),
    "zones": _over(
        "sum(hour(with_timezone(ts, 'UTC') AT TIME ZONE 'Europe/Berlin'))",
        "sum(hour(ts AT TIME ZONE 'UTC' AT TIME ZONE 'Europe/Berlin'))",
    ),
    "json": _over("max(json_extract_scalar(j, '$.item.name'))", "max(json_extract_string(j, '$.item.name'))"),
    "binary": _over(
        "max(to_hex(md5(to_utf8(s)))), max(to_base64(to_utf8(s)))",
        "upper(max(md5(s))), max(to_base64(encode(s)))",
    ),
    "url": _over("max(url_encode(url))"),
    "arrays": _over(
        "sum(array_sort(ARRAY[n, g, k])[2] + cardinality(split(s, ','))), count_if(contains(ARRAY[g, k], 7))",
        "sum(list_sort([n, g, k])[2] + len(split(s, ','))), count_if(list_contains([g, k], 7))",
    ),
    "lambdas": _over(
        "sum(cardinality(filter(transform(ARRAY[n, g, k], e -> e + id), e -> e % 3 = 0)))",
        "sum(len(list_filter(list_transform([n, g, k], lambda e: e + id), lambda e: e % 3 = 0)))",
    ),
    "maps": _over("sum(map(ARRAY['a', 'b'], ARRAY[g, k])['b'])", "sum(map(['a', 'b'], [g, k])['b'])"),
    "unnest": _both("SELECT sum(e + id) FROM t, UNNEST(ARRAY[n, g, k]) u(e)"),
    "moments": _both(
        "SELECT count_if(a > b + c) FROM (SELECT stddev(x) a, corr(x, g) b, max_by(x, n) c FROM t GROUP BY k)"
    ),
    "sketches": _over(
        "approx_distinct(g) > 0, approx_percentile(x, 0.5) > 0",
        "approx_count_distinct(g) > 0, approx_quantile(x, 0.5) > 0",
    ),
    "collect": _both("SELECT sum(a[1]) FROM (SELECT array_agg(n ORDER BY n) a FROM t GROUP BY g)"),
    "ranks": _window("rank() OVER (PARTITION BY k ORDER BY n)"),
    "running": _window("sum(k) OVER (ORDER BY n, id)"),
    "sliding": _window("max(k) OVER (PARTITION BY g ORDER BY id ROWS BETWEEN 3 PRECEDING AND 3 FOLLOWING)"),
    "sort": _both("SELECT n FROM t ORDER BY n OFFSET 9999999"),
    "textsort": _both("SELECT s FROM t ORDER BY s OFFSET 9999999"),
    "distinct": _both("SELECT count(*) FROM (SELECT DISTINCT n, k FROM t)"),
    "uniques": _over("count(DISTINCT s)"),
    "sets": _both("SELECT count(*) FROM (SELECT n FROM t EXCEPT SELECT id FROM t INTERSECT SELECT g FROM t)"),
}
