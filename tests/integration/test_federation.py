"""One query over every kind of source."""

from collections.abc import Callable

from catalogs import Rubato
from database_servers import Database
from minio_server import Minio
from trino_server import Trino

QUERY = """
SELECT n.name, p.label, count(*), sum(o.totalprice * p.weight), max(o.orderdate), min(c.name)
FROM fed_s3.fed.orders o
JOIN hive.fed.customer c ON c.custkey = o.custkey
JOIN fed_postgres.shop.fed_nation n ON n.nationkey = c.nationkey
LEFT JOIN fed_mysql.shop.fed_priority p ON p.priority = o.orderpriority AND p.weight > 0
WHERE o.orderdate >= DATE '1995-01-01' AND n.name < 'a' AND c.acctbal > 0
GROUP BY 1, 2
ORDER BY 1, 2
"""


def test_a_join_of_s3_local_files_postgresql_and_mysql_gives_trinos_answer(
    trino_server: Trino,
    minio: Minio,
    postgres: Database,
    mysql: Database,
    rubato_with: Callable[..., Rubato],
) -> None:
    folder = {"hive.metastore.catalog.dir": f"s3://{minio.new_bucket()}/lake"}
    catalogs = {
        "fed_s3": trino_server.hive_properties | minio.properties | folder | {"hive.security": "allow-all"},
        "fed_postgres": postgres.properties,
        "fed_mysql": mysql.properties,
    }
    for name, properties in catalogs.items():
        trino_server.add_catalog(name, properties)
    orders = "orderkey, custkey, CAST(totalprice AS decimal(12,2)) totalprice, orderdate, orderpriority"
    for sql in [
        "CREATE SCHEMA fed_s3.fed",
        f"CREATE TABLE fed_s3.fed.orders WITH (format = 'ORC') AS SELECT {orders} FROM tpch.tiny.orders",
        "CREATE SCHEMA hive.fed",
        "CREATE TABLE hive.fed.customer WITH (format = 'PARQUET') AS SELECT * FROM tpch.tiny.customer",
    ]:
        trino_server.rows(sql)
    postgres.run(
        "CREATE TABLE fed_nation (nationkey bigint, name text);"
        "INSERT INTO fed_nation VALUES (0, 'Algeria'), (1, 'argentina'), (2, 'Brazil'), (2, 'Z'), (3, NULL)"
    )
    mysql.run(
        "CREATE TABLE fed_priority (priority varchar(15), label varchar(9), weight decimal(3,1));"
        "INSERT INTO fed_priority VALUES ('1-URGENT', 'now', 2.5), ('2-high', 'never', 1), "
        "('3-MEDIUM', 'Now', 0.5), ('5-LOW', 'later', 0)"
    )

    expected = trino_server.rows(QUERY)
    assert len(expected) == 9
    with rubato_with(hive=trino_server.hive_properties, **catalogs).serve() as server:
        assert server.rows(QUERY) == expected
