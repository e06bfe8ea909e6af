"""Writes Parquet with PyArrow and DuckDB, and says what PyArrow reads.

    peers.py OUT           writes files to OUT, each with a NAME.json beside it
    peers.py OUT FILE...   writes only the NAME.json of each FILE

A NAME.json has a line for each row, spelled as Penstock spells it.
"""

import datetime
import decimal
import json
import math
import pathlib
import random
import sys
import uuid

import pyarrow as pa
import pyarrow.parquet as pq

T = pa.types
NANOS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
EPOCH = datetime.datetime(1970, 1, 1)


def clock(nanos):
    seconds, fraction = divmod(nanos, 10**9)
    cycles, seconds = divmod(seconds, 146097 * 86400)  # of 400 years, since datetime ends at 9999
    when = EPOCH + datetime.timedelta(seconds=seconds)
    return f"{when.year + 400 * cycles:04}{when:-%m-%dT%H:%M:%S}" + f".{fraction:09}".rstrip("0").rstrip(".")


def real(f):
    return repr(f) if math.isfinite(f) else '"NaN"' if math.isnan(f) else f'"{f}"'


def spell(array, zoned):
    """Returns the JSON of each value. zoned is for INT96, which PyArrow gives no zone."""
    t = array.type
    if T.is_dictionary(t):
        return spell(array.dictionary_decode(), zoned)
    if T.is_struct(t):
        fields = [[json.dumps(f.name) + ":" + v for v in spell(array.field(i), zoned)] for i, f in enumerate(t)]
        texts = ["{" + ",".join(row) + "}" for row in zip(*fields)]
    elif T.is_map(t) or T.is_list(t) or T.is_large_list(t):
        if T.is_map(t):
            keys = [k if k[0] == '"' else json.dumps(k) for k in spell(array.keys, zoned)]
            items, around = [k + ":" + v for k, v in zip(keys, spell(array.items, zoned))], "{%s}"
        else:
            items, around = spell(array.values, zoned), "[%s]"
        ends = array.offsets.to_pylist()
        texts = [around % ",".join(items[a:b]) for a, b in zip(ends, ends[1:])]
    else:
        if T.is_temporal(t):
            array = array.view(pa.int32() if t.bit_width == 32 else pa.int64())
        one = speller(t, zoned)
        return ["null" if v is None else one(v) for v in array.to_pylist()]
    return [text if valid else "null" for text, valid in zip(texts, array.is_valid().to_pylist())]


def speller(t, zoned):
    if T.is_timestamp(t):
        zone = "Z" if t.tz or zoned else ""
        return lambda v: f'"{clock(v * NANOS[t.unit])}{zone}"'
    if T.is_time(t):
        return lambda v: f'"{clock(v * NANOS[t.unit])[11:]}"'
    if T.is_date(t):
        return lambda v: f'"{clock(v * 86400 * 10**9)[:10]}"'
    if T.is_floating(t):
        return real
    if T.is_decimal(t):
        return lambda v: format(v, "f")
    if T.is_integer(t) or t == pa.json_():
        return str
    if t == pa.uuid():
        return lambda v: f'"{v}"'
    return lambda v: f'"{v.hex()}"' if isinstance(v, bytes) else json.dumps(v)


def expect(data, path, out, zoned=False):
    with open(out / (path.name + ".json"), "w", encoding="utf-8") as lines:
        for batch in data.to_batches():
            lines.writelines(row + "\n" for row in spell(batch.to_struct_array(), zoned))


def explain(path, out):
    file = pq.ParquetFile(path, arrow_extensions_enabled=True)
    expect(file.read(use_threads=False), path, out, any(column.physical_type == "INT96" for column in file.schema))


rng = random.Random(5)


def draw(t, nulls, nullable=True):
    if T.is_null(t) or nullable and rng.random() < nulls:
        return None
    if T.is_struct(t):
        return {f.name: draw(f.type, nulls, f.nullable) for f in t}
    if T.is_map(t):
        keys = dict.fromkeys(draw(t.key_type, 0) for _ in range(rng.randrange(4)))
        return [(k, draw(t.item_type, nulls)) for k in keys]
    if T.is_list(t):
        return [draw(t.value_type, nulls, t.value_field.nullable) for _ in range(rng.choice([0, 1, 2, 5]))]
    if T.is_boolean(t):
        return rng.random() < 0.7
    if T.is_integer(t):
        low = -(2 ** (t.bit_width - 1)) if T.is_signed_integer(t) else 0
        return rng.choice([low, low + 2**t.bit_width - 1, low + rng.getrandbits(t.bit_width), rng.randrange(100)])
    if T.is_floating(t):
        return rng.choice([math.nan, -math.inf, -0.0, 6e-8, rng.uniform(-1e4, 1e4), rng.random()])
    if T.is_decimal(t):
        most = 10 ** rng.randint(1, t.precision) - 1
        return decimal.Decimal(f"{rng.choice([most, -most, rng.randint(-most, most)])}e-{t.scale}")
    if T.is_date(t):
        return rng.randint(-719162, 2932896)
    if T.is_time(t):
        return rng.randrange(86400 * 10**9 // NANOS[t.unit])
    if T.is_timestamp(t):
        return rng.randint(-9 * 10**18, 9 * 10**18) // NANOS[t.unit]
    if t == pa.uuid():
        return uuid.UUID(int=rng.getrandbits(128)).bytes
    if t == pa.json_():
        return json.dumps({"n": [rng.randrange(9), None]})
    if T.is_fixed_size_binary(t):
        return rng.randbytes(t.byte_width)
    text = rng.choice(["", "penstock", "pen", 'é"\n'] * 2 + ["long " * 9]) + "x" * rng.randrange(3)
    return text.encode() if T.is_binary(t) else text


def table(kinds, rows, nulls):
    schema = pa.schema(pa.field(f"c{i}", t, nullable=nulls > 0 or T.is_null(t)) for i, t in enumerate(kinds))
    return pa.table([pa.array([draw(t, nulls) for _ in range(rows)], t) for t in kinds], schema=schema)


def required(t):
    return pa.field("r", t, nullable=False)


INTEGERS = [pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64(), pa.date32()]
INTEGERS += [pa.time32("ms"), pa.time64("us"), pa.time64("ns")]
STAMPS = [pa.timestamp(unit, zone) for unit in ["ms", "us", "ns"] for zone in [None, "UTC"]]
DECIMALS = [pa.decimal128(p, s) for p, s in [(1, 0), (9, 2), (15, 2), (18, 18), (19, 3), (38, 0), (38, 38)]]
FIXED = DECIMALS + [pa.decimal256(39, 0), pa.decimal256(76, 40), pa.binary(3), pa.binary(40), pa.uuid(), pa.float16()]
TEXTS = [pa.string(), pa.binary(), pa.json_()]
FLOATS = [pa.float32(), pa.float64()]
FLAT = [pa.bool_(), pa.null()] + INTEGERS + STAMPS + FIXED + TEXTS + FLOATS
PAIR = pa.struct([("a", pa.int32()), required(pa.string())])
NESTED = [
    PAIR,
    pa.list_(pa.bool_()),
    pa.list_(required(pa.decimal128(20, 2))),
    pa.list_(pa.list_(pa.list_(pa.timestamp("ns")))),
    pa.map_(pa.string(), pa.list_(PAIR)),
    pa.map_(pa.int32(), pa.map_(pa.date32(), pa.float64())),
    pa.struct([required(PAIR), ("l", pa.list_(required(pa.struct([("p", PAIR), ("l", pa.list_(pa.null()))]))))]),
]


def write_with_pyarrow(out):
    def write(name, data, **options):
        pq.write_table(data, out / f"{name}.parquet", store_schema=False, write_page_checksum=True, **options)
        explain(out / f"{name}.parquet", out)

    small_pages = dict(data_page_size=1, write_batch_size=7)
    for version in ["1.0", "2.0"]:
        v = dict(data_page_version=version)
        for nulls in [0, 0.3, 1]:
            data = table(FLAT + NESTED, 40, nulls)
            write(f"dictionary-{version}-{nulls}", data, row_group_size=25, **v)
            write(f"plain-{version}-{nulls}", data, use_dictionary=False, **small_pages, **v)
        write(f"fallback-{version}", table(FLAT + NESTED, 40, 0.1), dictionary_pagesize_limit=40, **small_pages, **v)
        for codec in ["none", "snappy", "gzip", "brotli", "zstd", "lz4"]:
            write(f"{codec}-{version}", table(TEXTS + NESTED[:2], 100, 0.2), compression=codec, **v)
            write(f"{codec}-{version}-null", table(TEXTS, 3, 1), compression=codec, **v)
        for encoding, kinds in {
            "RLE": [pa.bool_(), pa.list_(pa.bool_())],
            "DELTA_BINARY_PACKED": [pa.int8(), pa.int32(), pa.int64(), pa.date32(), pa.list_(pa.uint64())],
            "DELTA_LENGTH_BYTE_ARRAY": TEXTS,
            "DELTA_BYTE_ARRAY": TEXTS + [pa.binary(3), DECIMALS[2]],
            "BYTE_STREAM_SPLIT": FLOATS + [pa.int32(), pa.int64(), pa.float16(), pa.binary(5), DECIMALS[4]],
        }.items():
            options = dict(use_dictionary=False, column_encoding=encoding, **v)
            write(f"{encoding}-{version}", table(kinds, 600, 0.1), **options)
            write(f"{encoding}-{version}-small", table(kinds, 40, 0.7), **small_pages, **options)
    write("integer-decimals", table(DECIMALS, 50, 0.2), store_decimal_as_integer=True)
    write("int96", table(STAMPS, 50, 0.2), use_deprecated_int96_timestamps=True)
    write("old-types", table(INTEGERS[:-1] + NESTED[:3], 50, 0.2), version="1.0", use_compliant_nested_type=False)
    write("no-rows", table(FLAT + NESTED, 0, 0.2))
    write("long-pages", table([pa.int64(), pa.string(), pa.list_(pa.int8())], 5000, 0.01), write_page_index=True)
    write("long-rows", pa.table({"l": [[[1] * 5000, [], list(range(3000))], None, [[2]]], "n": [1, 2, 3]}))


def write_with_duckdb(out):
    import duckdb

    kinds = [pa.bool_(), pa.uuid(), pa.string(), pa.binary()] + INTEGERS[:9] + STAMPS[2:4] + DECIMALS + FLOATS + NESTED[:3]
    kinds += NESTED[4:6]
    db = duckdb.connect(config={"threads": 1})
    data = table(kinds, 150, 0.2)
    db.register("data", data)
    for version, codec, dictionary in [("V1", "snappy", 1000), ("V2", "zstd", 0), ("V2", "lz4", 20), ("V1", "brotli", 0)]:
        options = f"PARQUET_VERSION {version}, COMPRESSION {codec}, DICTIONARY_SIZE_LIMIT {dictionary}"
        path = out / f"duckdb-{version}-{codec}.parquet"
        db.execute(f"COPY data TO ? (FORMAT parquet, {options})", [str(path)])
        expect(data, path, out)  # PyArrow cannot read DuckDB's deltas of 33 bits


def write_arrow_types(out):
    """Writes the types that only the Arrow schema in the footer names."""
    data = pa.table({
        "s": pa.array([90], pa.duration("s")),
        "nested": pa.array([{"n": 5, "l": [1500, None]}], pa.struct([("n", pa.int64()), ("l", pa.list_(pa.duration("ms")))])),
        "map": pa.array([[("k", -1)]], pa.map_(pa.string(), pa.duration("ns"))),
        "flag": pa.ExtensionArray.from_storage(pa.bool8(), pa.array([1], pa.int8())),
        "wall": pa.array([0], pa.timestamp("ns")),
        "instant": pa.array([0], pa.timestamp("ns", "Europe/Paris")),
    })
    pq.write_table(data, out / "arrow-types.parquet", use_deprecated_int96_timestamps=True)
    (out / "arrow-types.parquet.json").write_text(
        '{"s":90.000000000,"nested":{"n":5,"l":[1.500000000,null]},"map":{"k":-0.000000001},"flag":true,'
        '"wall":"1970-01-01T00:00:00","instant":"1970-01-01T00:00:00Z"}\n'
    )


def write_variants(out):
    """DuckDB shreds a VARIANT by its most common shape, and encodes what does not fit."""
    import duckdb

    values = [{"b": "x", "a": i, "l": [i, "é"], "o": {"t": True}} for i in range(5)]
    values += [{"a": "other", "z": [{"q": None, "p": -2.5}]}, {}, [1, [2]], "long " * 20, 7]
    db = duckdb.connect(config={"threads": 1})
    db.register("data", pa.table({"j": [json.dumps(v) for v in values]}))
    db.execute("COPY (SELECT j::JSON::VARIANT AS doc FROM data) TO ? (FORMAT parquet)", [str(out / "variants.parquet")])
    (out / "variants.parquet.json").write_text("".join(json.dumps({"doc": v}) + "\n" for v in values))


def main(out, *files):
    if not files:
        write_with_pyarrow(out)
        write_with_duckdb(out)
        write_arrow_types(out)
        write_variants(out)
    for path in files:
        explain(path, out)


main(*map(pathlib.Path, sys.argv[1:]))
