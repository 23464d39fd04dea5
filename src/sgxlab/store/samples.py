"""A visit's Parquet files: one row for each raw sample, readable without sgxlab."""

import json
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sgxlab.store import durable
from sgxlab.store.documents import damaged
from sgxlab.store.records import Attempt, Series, Visit

Values = NDArray[np.float64]
Block = tuple[Attempt, Series, Values]

# A series is read by its row numbers, and a reader has to decode whole row groups.
_ROW_GROUP = 65_536
# Opening a file costs far more than reading a few samples, so small files are read once and kept.
_SMALL_FILE = 16_384
_KEPT_SAMPLES = 2_000_000


def write(path: Path, visit: Visit, blocks: list[Block]) -> None:
    block_of_row = pl.Series(
        np.repeat(np.arange(len(blocks), dtype=np.uint32), [len(values) for _, _, values in blocks])
    )

    def column(name: str, text_of_block: list[str]) -> pl.Series:
        return pl.Series(name, text_of_block, dtype=pl.Categorical).gather(block_of_row)

    varying = pl.DataFrame(
        [
            column("workload", [attempt.workload for attempt, _, _ in blocks]),
            column("params", [_as_json(attempt) for attempt, _, _ in blocks]),
            column("runtime", [attempt.runtime for attempt, _, _ in blocks]),
            column("metric", [series.metric for _, series, _ in blocks]),
            column("unit", [series.unit for _, series, _ in blocks]),
            pl.Series("value", np.concatenate([values for _, _, values in blocks]), dtype=pl.Float64),
        ]
    )
    table = varying.lazy().select(
        pl.lit(visit.host, dtype=pl.Categorical).alias("host"),
        pl.lit(visit.machine, dtype=pl.Categorical).alias("machine"),
        pl.lit(visit.round, dtype=pl.Int32).alias("round"),
        pl.lit(visit.platform, dtype=pl.Categorical).alias("platform"),
        pl.all(),
    )
    with durable.replacing(path) as partial, partial.open("wb") as file:
        table.collect().write_parquet(file, row_group_size=_ROW_GROUP)


def _as_json(attempt: Attempt) -> str:
    return json.dumps(attempt.params, sort_keys=True, ensure_ascii=False)


class SampleReader:
    """Reads one series at a time."""

    def __init__(self) -> None:
        self._heads: dict[Path, Values] = {}
        self._kept = 0

    def read(self, path: Path, series: Series) -> Values:
        end = series.offset + series.count
        if end <= _SMALL_FILE and path not in self._heads and self._kept < _KEPT_SAMPLES:
            self._heads[path] = _read(path, 0, _SMALL_FILE)
            self._kept += len(self._heads[path])
        if end <= _SMALL_FILE and path in self._heads:
            values = self._heads[path][series.offset : end]
        else:
            values = _read(path, series.offset, series.count)
        if len(values) != series.count:
            raise damaged(path, "it holds fewer samples than its visit records")
        return values


def _read(path: Path, offset: int, count: int) -> Values:
    if not path.is_file():
        raise damaged(path, "the file is missing")
    try:
        table = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        return table.select("value").slice(offset, count).collect().to_series().to_numpy()
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise damaged(path, str(error).partition("\n")[0]) from error
