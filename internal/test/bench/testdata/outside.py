"""Other programs' part in -parse, and in the workloads parquet, orc, avro and paths. The file's extension picks the format.

write FILE CSV NAME:TYPE...   converts the CSV with the format's usual writer
time FILE                     converts the file to Snappy Parquet with the format's peer, on every
                              core, and prints "peer seconds output_bytes"
parse FILE NAME:TYPE...       prints the same for PyArrow's two ways from the file to Arrow, on one thread

The clock leaves out the peer's start-up, and no peer syncs its output. ClickHouse is the npm
package chdb, which Node.js must find on NODE_PATH.
"""
import os
import subprocess
import sys
import tempfile
import time

import pyarrow
import pyarrow.csv
import pyarrow.json
import pyarrow.orc
import pyarrow.parquet

TYPES = {  # in Arrow, and in Avro
    "INT": (pyarrow.int64(), "long"),
    "FLOAT": (pyarrow.float64(), "double"),
    "BOOLEAN": (pyarrow.bool_(), "boolean"),
    "TIMESTAMP_NTZ": (pyarrow.timestamp("us"), {"type": "long", "logicalType": "local-timestamp-micros"}),
    "VARCHAR": (pyarrow.string(), "string"),
    "DATE": (pyarrow.date32(), {"type": "int", "logicalType": "date"}),
    "NUMBER(15,2)": (pyarrow.decimal128(15, 2), {"type": "bytes", "logicalType": "decimal", "precision": 15, "scale": 2}),
}


def write(path, csv, *declared):
    columns = dict(column.split(":") for column in declared)
    table = pyarrow.csv.read_csv(
        csv,
        read_options=pyarrow.csv.ReadOptions(column_names=list(columns)),
        convert_options=pyarrow.csv.ConvertOptions(column_types={name: TYPES[t][0] for name, t in columns.items()}),
    )
    with open(path, "wb") as file:
        if path.endswith(".parquet"):
            pyarrow.parquet.write_table(table, file, compression="snappy")
        elif path.endswith(".orc"):
            pyarrow.orc.write_table(table, file, compression="snappy")
        else:
            write_avro(table, file, columns)
    os.sync()  # so that writing it back does not compete with a timed run


def write_avro(table, file, columns):
    import fastavro

    # Every field admits null, as in the other two formats and in what Spark writes.
    fields = [{"name": name, "type": [TYPES[t][1], "null"]} for name, t in columns.items()]
    rows = (row for batch in table.to_batches() for row in batch.to_pylist())
    fastavro.writer(file, {"type": "record", "name": "row", "fields": fields}, rows, codec="snappy", sync_marker=bytes(range(16)))


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def by_duckdb(path, output):
    import duckdb

    db = duckdb.connect()
    db.execute("SET enable_progress_bar = false")
    return timed(lambda: db.read_parquet(path).write_parquet(output, compression="snappy"))


def paths_by_duckdb(path, output):
    """Declares just what is wanted, which is DuckDB's quickest way to those paths."""
    import duckdb

    db = duckdb.connect()
    db.execute("SET enable_progress_bar = false")
    columns = {
        "id": "BIGINT",
        "placed": "TIMESTAMP",
        "customer": "STRUCT(name VARCHAR, address STRUCT(lat DOUBLE))",
        "items": "STRUCT(price DECIMAL(15,2))[]",
        "tags": "VARCHAR[]",
    }
    paths = "id, placed, customer.name, customer.address.lat, items[1].price, tags[1]"
    return timed(
        lambda: db.read_json(path, format="newline_delimited", columns=columns).project(paths).write_parquet(output, compression="snappy")
    )


def by_pyarrow(path, output):
    return timed(lambda: pyarrow.parquet.write_table(pyarrow.orc.read_table(path), output, compression="snappy"))


CLICKHOUSE = """
const { Session } = require("chdb");
const session = new Session();
session.query("SET output_format_parquet_compression_method = 'snappy'");
const start = process.hrtime.bigint();
session.query(process.argv[1]);
console.log(Number(process.hrtime.bigint() - start) / 1e9);
session.cleanup();
"""


def by_clickhouse(path, output):
    def literal(text):
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"

    query = f"INSERT INTO FUNCTION file({literal(output)}, Parquet) SELECT * FROM file({literal(path)}, Avro)"
    return float(subprocess.run(["node", "-e", CLICKHOUSE, query], check=True, stdout=subprocess.PIPE).stdout)


PEERS = {
    ".parquet": ("duckdb", by_duckdb),
    ".orc": ("pyarrow", by_pyarrow),
    ".avro": ("clickhouse", by_clickhouse),
    ".ndjson": ("duckdb", paths_by_duckdb),
}


def time_peer(path):
    peer, convert = PEERS[os.path.splitext(path)[1]]
    with tempfile.TemporaryDirectory() as folder:
        output = os.path.join(folder, "output.parquet")
        seconds = convert(os.path.abspath(path), output)
        codec = pyarrow.parquet.read_metadata(output).row_group(0).column(0).compression
        if codec != "SNAPPY":
            sys.exit(f"{peer} wrote {codec}, not Snappy")
        print(peer, f"{seconds:.4f}", os.path.getsize(output))


def parse(path, *declared):
    schema = pyarrow.schema((name, TYPES[t][0]) for name, t in (column.split(":") for column in declared))
    if path.endswith(".csv"):
        whole, streaming = pyarrow.csv.read_csv, pyarrow.csv.open_csv
        options = dict(
            read_options=pyarrow.csv.ReadOptions(use_threads=False, column_names=schema.names),
            parse_options=pyarrow.csv.ParseOptions(newlines_in_values="reviews" in os.path.basename(path)),
            convert_options=pyarrow.csv.ConvertOptions(column_types=schema),
        )
    else:
        whole, streaming = pyarrow.json.read_json, pyarrow.json.open_json
        options = dict(read_options=pyarrow.json.ReadOptions(use_threads=False), parse_options=pyarrow.json.ParseOptions(explicit_schema=schema))
    print("pyarrow-streaming", timed(lambda: sum(batch.num_rows for batch in streaming(path, **options))), 0)
    print("pyarrow-whole", timed(lambda: whole(path, **options)), 0)


{"write": write, "parse": parse, "time": time_peer}[sys.argv[1]](*sys.argv[2:])
