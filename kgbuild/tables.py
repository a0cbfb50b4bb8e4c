"""Records to Parquet and back. The schema is the record's own annotations."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

import pyarrow as pa
import pyarrow.parquet as pq

from kgbuild import imports

with imports.lean():
    pa.array([0])  # The first array settles whether pyarrow loads pandas.

T = TypeVar("T")
R = TypeVar("R", bound=tuple[Any, ...])
_SCALARS = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def _required(hint: Any) -> Any:
    return get_args(hint)[0] if type(None) in get_args(hint) else hint


@cache
def _arrow_type(hint: Any) -> pa.DataType:
    hint = _required(hint)
    if hint in _SCALARS:
        return _SCALARS[hint]
    if get_origin(hint) is tuple:
        return pa.list_(_arrow_type(get_args(hint)[0]))
    return pa.struct([(name, _arrow_type(field)) for name, field in hint.__annotations__.items()])


def _decode(array: pa.Array, hint: Any) -> list[Any]:
    # Column by column, which is several times quicker than a dictionary for each row.
    hint = _required(hint)
    if hint in _SCALARS:
        return list(array.to_pylist())
    if get_origin(hint) is tuple:
        values = _decode(array.flatten(), get_args(hint)[0])
        ends = array.offsets.to_pylist()
        return [tuple(values[a - ends[0] : b - ends[0]]) for a, b in pairwise(ends)]
    # A field that an earlier format lacked takes its default.
    columns = [
        _decode(array.field(name), field)
        if array.type.get_field_index(name) >= 0
        else [hint._field_defaults[name]] * len(array)
        for name, field in hint.__annotations__.items()
    ]
    records = list(map(hint._make, zip(*columns, strict=True)))
    if not array.null_count:
        return records
    return [r if ok else None for r, ok in zip(records, array.is_valid().to_pylist(), strict=True)]


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, size)), [])


def schema(record: type[R]) -> pa.Schema:
    return pa.schema(_arrow_type(record))


def to_batch(record: type[R], rows: Sequence[R]) -> pa.RecordBatch:
    return pa.RecordBatch.from_struct_array(pa.array(rows, _arrow_type(record)))


def from_table(record: type[R], table: pa.Table) -> list[R]:
    return [row for batch in table.to_batches() for row in _decode(batch.to_struct_array(), record)]


def write(path: Path, record: type[R], rows: Sequence[R]) -> None:
    pq.write_table(pa.table(to_batch(record, rows)), path, compression="zstd")


def read(path: Path, record: type[R]) -> Iterator[R]:
    with pq.ParquetFile(path) as file:
        for group in range(file.num_row_groups):
            yield from from_table(record, file.read_row_group(group))


def columns(path: Path, names: list[str]) -> pa.Table:
    """Those named by their dotted paths, without the cost of the others."""
    with pq.ParquetFile(path) as file:
        return file.read(names, use_threads=False)
