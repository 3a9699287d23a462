"""Prints, as JSON, what pandas finds in each table of a folder and in some that it writes itself.

Usage: pandas_readings.py TABLES SCRATCH
"""

import datetime
import json
import sys
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import feather, parquet

Cell = float | str | None

# What pandas has to be told, and cdml has to find out.
OPTIONS: dict[str, dict[str, Any]] = {
    "penn_jae.dat": {"sep": r"\s+"},
    "dummy.tsv": {"sep": "\t"},
    "sniff_limit.csv": {"sep": ";"},
    "test_latin1.csv": {"encoding": "cp1252"},
    "test_utf16_little.csv": {"encoding": "utf-16"},
    "test_locale.csv": {"decimal": ",", "thousands": "."},
    "blanks.csv": {"na_values": ["NONE", "."]},
    "FY09_EDU_Recipients_by_State.csv": {"thousands": ","},
    "ks_1033_data.csv": {"parse_dates": ["ship_date"]},
    "deaths.xlsx": {"skiprows": 4, "nrows": 10},
    "date_1904.xlsx": {"header": None},
    "dates-1900-LibreOffice.xlsx": {"header": None},
}
REFUSALS = {"errors.xlsx": "only errors"}


def cell(value: object) -> Cell:
    """Dates are days since 1970, and lists have no value."""
    if isinstance(value, (list, dict, np.ndarray)) or pd.isna(value):
        return None
    if isinstance(value, bytes):
        value = value.decode()
    if isinstance(value, str):
        return value.replace("\r\n", "\n").replace("\r", "\n") or None
    if isinstance(value, datetime.timedelta):
        # Spreadsheets store fifteen digits.
        return float(f"{value.total_seconds() / 86400:.15g}")
    if isinstance(value, datetime.date):
        return float(pd.Timestamp(value).timestamp()) / 86400
    assert isinstance(value, (int, float, Decimal, np.number, np.bool_)), value
    return float(value)


def as_shown(value: object) -> str:
    return str(value).upper().removesuffix(" 00:00:00")


def cells(column: pd.Series) -> list[Cell]:
    if any(isinstance(value, (str, datetime.timedelta)) for value in column):
        # Among words or durations, a spreadsheet's dates and truth values stay as it shows them.
        shown = (bool, datetime.date)
        read = [as_shown(value) if isinstance(value, shown) else cell(value) for value in column]
        # The text "true" is one label with the truth value.
        truths = {"TRUE", "FALSE"}.intersection(read)
        return [str(value).upper() if str(value).upper() in truths else value for value in read]
    return [cell(value) for value in column]


def frames(path: Path) -> Iterator[tuple[str | None, pd.DataFrame]]:
    options = OPTIONS.get(path.name, {})
    if path.suffix == ".dta":
        frame = pd.read_stata(path, convert_categoricals=False)
        # pandas leaves %tC times as stored, and cdml does so with weeks, months and years.
        stored = pd.read_stata(path, convert_categoricals=False, convert_dates=False)
        for name in map(str, frame):
            if name.endswith("ly_date"):
                frame[name] = stored[name]
            elif name == "datetime_big_c":
                frame[name] = stored[name] / 864e5 - 3653
        yield None, frame
    elif path.suffix == ".parquet":
        frame = parquet.read_table(path).to_pandas()
        # In the other files, no date shows whether the day or the month comes first.
        if path.stem in ("alltypes_dictionary", "alltypes_tiny_pages"):
            frame["date_string_col"] = pd.to_datetime(
                frame["date_string_col"].map(cell), format="%m/%d/%y"
            )
        yield None, frame
    elif path.suffix == ".feather":
        yield None, pd.read_feather(path)
    elif path.suffix == ".xlsx":
        yield from pd.read_excel(path, sheet_name=None, dtype=object, **options).items()
    elif path.suffix in (".csv", ".tsv", ".dat", ".gz"):
        frame = pd.read_csv(path, **options)
        yield None, frame.dropna(how="all") if len(frame) > 1 else frame


def readings(path: Path) -> Iterator[dict[str, object]]:
    if path.name in REFUSALS:
        yield {"file": str(path), "refusal": REFUSALS[path.name], "columns": []}
        return
    for sheet, frame in frames(path):
        columns = [
            cells(column)
            for name, column in frame.items()
            if not (str(name).startswith("Unnamed") and column.isna().all())
        ]
        yield {"file": str(path), "sheet": sheet, "columns": columns}


def write_every_type(folder: Path) -> None:
    rng = np.random.default_rng(0)
    moments = pd.to_datetime(rng.integers(0, 2 * 10**9, 50), unit="s")
    frame = pd.DataFrame(
        {
            "number": np.where(rng.random(50) < 0.1, np.nan, rng.normal(size=50)),
            "single": rng.normal(size=50).astype("float32"),
            "small": rng.integers(-100, 100, 50).astype("int8"),
            "flag": rng.random(50) < 0.5,
            "city": rng.choice(["Zürich", "Ulm"], 50),
            "moment": moments,
        }
    )
    frame.to_excel(folder / "types.xlsx", index=False)
    for version in (114, 117, 118, 119):
        frame.to_stata(folder / f"{version}.dta", version=version, write_index=False)
    frame["level"] = frame["city"].astype("category")
    frame["ranked"] = frame["level"].cat.as_ordered()
    frame["coded"] = frame["small"].astype("category")
    frame["money"] = [Decimal(int(cents)) / 100 for cents in rng.integers(0, 10**9, 50)]
    frame["zoned"] = moments.tz_localize("UTC").tz_convert("Asia/Tokyo")
    frame["day"] = moments.date
    frame["nothing"] = None
    frame["record"] = [{"a": 1}] * 50
    table = pa.Table.from_pandas(frame)
    for codec in ("none", "snappy", "gzip", "brotli", "lz4", "zstd"):
        parquet.write_table(table, folder / f"{codec}.parquet", 20, compression=codec)
    for codec in ("uncompressed", "lz4", "zstd"):
        feather.write_feather(table, folder / f"{codec}.feather", codec, chunksize=20)


def main() -> None:
    tables, scratch = map(Path, sys.argv[1:])
    write_every_type(scratch)
    paths = sorted([*tables.rglob("*"), *scratch.iterdir()])
    json.dump([reading for path in paths for reading in readings(path)], sys.stdout)


if __name__ == "__main__":
    main()
