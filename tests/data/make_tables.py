"""Wrote the small files in tables/. Needs pyarrow, which the benchmark's environment has."""

from decimal import Decimal
from pathlib import Path

import pyarrow
import pyarrow.orc
import pyarrow.parquet

TABLES = Path(__file__).resolve().parent / "tables"
NULL = "__HIVE_DEFAULT_PARTITION__"


def place(name: str) -> Path:
    path = TABLES / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def parquet(name: str, **columns: object) -> None:
    pyarrow.parquet.write_table(pyarrow.table(columns), place(name), store_schema=False)


def orc(name: str, **columns: object) -> None:
    pyarrow.orc.write_table(pyarrow.table(columns), place(name))


parquet("Plain.parquet", Id=[1, 2, None], label=["a", "b", "c"])
orc("misnamed.parquet", id=[7])
parquet("keyed.parquet", k=[row % 100 for row in range(300)], v=list(range(300)))

parquet("evolved/1.parquet", a=pyarrow.array([1], pyarrow.int32()), c=[Decimal("3.25")])
orc("evolved/deeper/2", C=[Decimal("10.125")], b=["new"], a=[5_000_000_000])
for marker in ("_SUCCESS", ".1.parquet.crc", "_temporary/part"):
    place(f"evolved/{marker}").write_text("not data\n")

for number, value in enumerate(["9%3A30", "c++", "a%2Fb", "5%25"]):
    parquet(f"escaped/p={value}/0.parquet", id=[number])
parquet("partitioned/n=1/day=2024-02-29/month=02/0.parquet", id=[1])
parquet(f"partitioned/n={NULL}/day=2024-03-01/month=3/0.parquet", id=[2])

parquet("conflict/1.parquet", id=[1])
parquet("conflict/2.parquet", id=["one"])
parquet("twice.parquet", id=[1], ID=[2])
parquet("uneven/0.parquet", id=[1])
parquet("uneven/p=1/0.parquet", id=[2])
parquet("damaged/1.parquet", id=[1])
place("damaged/2.parquet").write_bytes(place("damaged/1.parquet").read_bytes()[:40])
place("empty.orc").touch()
place("foreign.txt").write_text("not data\n")
