"""The other programs' part in the benchmark. outside.go runs it, with a command and a request in JSON.

version   prints the version of the request's peer, or says what is missing
time      has the peer do the workload once, and prints its seconds and the size of its output
write     converts the CSV at the request's origin to its path, with the usual writer of its format

A peer converts the input to one file of Snappy Parquet, on every core. It is told the dialect and the
types, so it detects nothing. Before the clock starts, it is loaded and writes an empty table. It does not
sync its output. After the clock stops, the output's count of rows and its codec are checked.
"""
import glob
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import namedtuple
from types import SimpleNamespace

try:
    import pyarrow
    import pyarrow.csv
    import pyarrow.json
    import pyarrow.orc
    import pyarrow.parquet
except ImportError as error:
    sys.exit(f"{sys.executable} needs PyArrow, which checks every peer's output: {error}")

Spelling = namedtuple("Spelling", "arrow duckdb clickhouse avro")
TYPES = {
    "INT": Spelling(pyarrow.int64(), "BIGINT", "Int64", "long"),
    "FLOAT": Spelling(pyarrow.float64(), "DOUBLE", "Float64", "double"),
    "BOOLEAN": Spelling(pyarrow.bool_(), "BOOLEAN", "Bool", "boolean"),
    "VARCHAR": Spelling(pyarrow.string(), "VARCHAR", "String", "string"),
    "VARIANT": Spelling(pyarrow.string(), "JSON", "String", "string"),
    "DATE": Spelling(pyarrow.date32(), "DATE", "Date32", {"type": "int", "logicalType": "date"}),
    "TIMESTAMP_NTZ": Spelling(
        pyarrow.timestamp("us"), "TIMESTAMP", "DateTime64(6)", {"type": "long", "logicalType": "local-timestamp-micros"}
    ),
    "NUMBER(15,2)": Spelling(
        pyarrow.decimal128(15, 2), "DECIMAL(15,2)", "Decimal(15,2)",
        {"type": "bytes", "logicalType": "decimal", "precision": 15, "scale": 2},
    ),
}


def arrow_schema(request):
    return pyarrow.schema((column.name, TYPES[column.type].arrow) for column in request.columns)


def wants_whole_documents(request):
    return [column.type for column in request.columns] == ["VARIANT"]


def input_pattern(request):
    return os.path.join(request.path, "*.csv") if os.path.isdir(request.path) else request.path


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


class DuckDB:
    ELEMENT = "[]"  # in a tree of types, the key of a list's elements

    def __init__(self):
        import duckdb

        self.version = duckdb.__version__
        self.db = duckdb.connect()
        self.db.execute("SET enable_progress_bar = false")

    def convert(self, request, output):
        self.copy("SELECT 1 WHERE false", output + ".empty")
        select = self.select(request)
        return timed(lambda: self.copy(select, output))

    def copy(self, select, output):
        self.db.execute(f"COPY ({select}) TO {self.literal(output)} (FORMAT parquet, COMPRESSION snappy)")

    def select(self, request):
        files = self.literal(input_pattern(request))
        if request.format == "Parquet":
            return f"SELECT * FROM read_parquet({files})"
        if wants_whole_documents(request):
            return f"SELECT * FROM read_ndjson_objects({files})"
        if request.columns[0].path:
            return self.select_paths(request, files)
        types = {column.name: TYPES[column.type].duckdb for column in request.columns}  # Python prints it as a struct of DuckDB's
        if request.format == "JSON":
            return f"SELECT * FROM read_ndjson({files}, columns = {types})"
        return f"""SELECT * FROM read_csv({files}, columns = {types}, auto_detect = false, header = false, quote = '"', escape = '"')"""

    def select_paths(self, request, files):
        """Declares just what the paths reach, which is DuckDB's quickest way to them."""
        tree = {}
        for column in request.columns:
            *parents, leaf = re.sub(r"\[\d+\]", "." + self.ELEMENT, column.path).split(".")
            branch = tree
            for step in parents:
                branch = branch.setdefault(step, {})
            branch[leaf] = TYPES[column.type].duckdb
        types = {key: self.nested_type(branch) for key, branch in tree.items()}
        paths = ", ".join(column.path for column in request.columns)
        counted_from_one = re.sub(r"\[(\d+)\]", lambda index: f"[{int(index[1]) + 1}]", paths)
        return f"SELECT {counted_from_one} FROM read_ndjson({files}, columns = {types})"

    def nested_type(self, tree):
        if isinstance(tree, str):
            return tree
        if self.ELEMENT in tree:
            return self.nested_type(tree[self.ELEMENT]) + "[]"
        fields = ", ".join(f"{key} {self.nested_type(branch)}" for key, branch in tree.items())
        return f"STRUCT({fields})"

    @staticmethod
    def literal(text):
        return "'" + text.replace("'", "''") + "'"


class ClickHouse:
    """ClickHouse's engine, as the npm package chdb, which Node.js must find on NODE_PATH."""

    # Runs the statements in its arguments, and prints the answer and the seconds of the last.
    PROGRAM = """
    const { Session } = require("chdb");
    const session = new Session();
    let last;
    try {
        for (const statement of process.argv.slice(1)) {
            const start = process.hrtime.bigint();
            const answer = session.query(statement, "TSV");
            last = { answer, seconds: Number(process.hrtime.bigint() - start) / 1e9 };
        }
    } finally {
        session.cleanup();
    }
    console.log(JSON.stringify(last));
    """

    @property
    def version(self):
        return self.run("SELECT version()")["answer"].strip()

    def convert(self, request, output):
        return self.run(
            "SET output_format_parquet_compression_method = 'snappy', input_format_csv_detect_header = 0",
            f"INSERT INTO FUNCTION file({self.literal(output + '.empty')}, Parquet) SELECT 1 WHERE false",
            f"INSERT INTO FUNCTION file({self.literal(output)}, Parquet) {self.select(request)}",
        )["seconds"]

    def select(self, request):
        files = self.literal(input_pattern(request))
        if request.format == "Avro":
            return f"SELECT * FROM file({files}, Avro)"
        if wants_whole_documents(request):
            return f"SELECT line FROM file({files}, LineAsString) WHERE isValidJSON(line)"
        syntax = {"CSV": "CSV", "JSON": "JSONEachRow"}[request.format]
        types = ", ".join(f"{column.name} Nullable({TYPES[column.type].clickhouse})" for column in request.columns)
        return f"SELECT * FROM file({files}, {syntax}, {self.literal(types)})"

    def run(self, *statements):
        node = subprocess.run(["node", "-e", self.PROGRAM, *statements], capture_output=True, text=True)
        if node.returncode != 0:
            sys.exit(f"Node.js failed to run the package chdb, with NODE_PATH={os.environ.get('NODE_PATH', '')}:\n{node.stderr}")
        return json.loads(node.stdout)

    @staticmethod
    def literal(text):
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


class Polars:
    def __init__(self):
        import polars

        self.version = polars.__version__
        self.polars = polars

    def convert(self, request, output):
        empty = self.polars.from_arrow(arrow_schema(request).empty_table())
        empty.lazy().sink_parquet(output + ".empty")
        return timed(lambda: self.scan(request, empty.schema).sink_parquet(output, compression="snappy"))

    def scan(self, request, schema):
        if request.format == "JSON":
            return self.polars.scan_ndjson(request.path, schema=schema)
        return self.polars.scan_csv(input_pattern(request), schema=schema, has_header=False)


class PyArrow:
    version = pyarrow.__version__

    def convert(self, request, output):
        pyarrow.parquet.write_table(arrow_schema(request).empty_table(), output + ".empty")
        return timed(lambda: pyarrow.parquet.write_table(self.read(request), output, compression="snappy"))

    def read(self, request):
        if request.format == "ORC":
            return pyarrow.orc.read_table(request.path)
        if request.format == "JSON":
            return pyarrow.json.read_json(request.path, **json_options(request))
        # On small files, this loop takes half the CPU time of pyarrow.dataset.
        options = csv_options(request)
        return pyarrow.concat_tables([pyarrow.csv.read_csv(path, **options) for path in sorted(glob.glob(input_pattern(request)))])


def csv_options(request):
    schema = arrow_schema(request)
    return {
        "read_options": pyarrow.csv.ReadOptions(column_names=schema.names, use_threads=not request.parseOnly),
        "parse_options": pyarrow.csv.ParseOptions(newlines_in_values=request.multiline),
        "convert_options": pyarrow.csv.ConvertOptions(column_types=schema),
    }


def json_options(request):
    return {
        "read_options": pyarrow.json.ReadOptions(use_threads=not request.parseOnly),
        "parse_options": pyarrow.json.ParseOptions(explicit_schema=arrow_schema(request)),
    }


class PyArrowStreaming(PyArrow):
    def parse(self, request):
        if request.format == "JSON":
            batches = pyarrow.json.open_json(request.path, **json_options(request))
        else:
            batches = pyarrow.csv.open_csv(request.path, **csv_options(request))
        return sum(batch.num_rows for batch in batches)


class PyArrowWhole(PyArrow):
    def parse(self, request):
        self.table = self.read(request)  # kept, so that freeing it is not timed
        return self.table.num_rows


PEERS = {
    "DuckDB": DuckDB,
    "ClickHouse": ClickHouse,
    "Polars": Polars,
    "PyArrow": PyArrow,
    "PyArrow, streaming": PyArrowStreaming,
    "PyArrow, whole table": PyArrowWhole,
}


def print_version(request):
    try:
        print(PEERS[request.peer]().version)
    except (ImportError, FileNotFoundError) as error:
        sys.exit(f"{sys.executable}: {error}")


def time_peer(request):
    peer = PEERS[request.peer]()
    if request.parseOnly:
        seconds, size = timed(lambda: check_rows(request, peer.parse(request))), 0
    else:
        seconds, size = convert_and_check(peer, request)
    print(json.dumps({"Seconds": seconds, "OutputBytes": size}))


def convert_and_check(peer, request):
    with tempfile.TemporaryDirectory() as folder:
        output = os.path.join(folder, "output.parquet")
        seconds = peer.convert(request, output)
        footer = pyarrow.parquet.read_metadata(output)
        check_rows(request, footer.num_rows)
        codec = footer.row_group(0).column(0).compression
        if codec != "SNAPPY":
            sys.exit(f"the output is compressed with {codec}, not Snappy")
        return seconds, os.path.getsize(output)


def check_rows(request, rows):
    if rows != request.rows:
        sys.exit(f"want {request.rows} rows, but the peer gave {rows}")


def write_input(request):
    table = pyarrow.csv.read_csv(request.origin, **csv_options(request))
    with open(request.path, "wb") as file:
        if request.format == "Parquet":
            pyarrow.parquet.write_table(table, file, compression="snappy")
        elif request.format == "ORC":
            pyarrow.orc.write_table(table, file, compression="snappy")
        else:
            write_avro(table, file, request.columns)
    os.sync()  # so that writing it back does not compete with a timed run


def write_avro(table, file, columns):
    import fastavro

    # Every field admits null, as in the other two formats and in what Spark writes.
    fields = [{"name": column.name, "type": [TYPES[column.type].avro, "null"]} for column in columns]
    rows = (row for batch in table.to_batches() for row in batch.to_pylist())
    fastavro.writer(file, {"type": "record", "name": "row", "fields": fields}, rows, codec="snappy", sync_marker=bytes(range(16)))


COMMANDS = {"version": print_version, "time": time_peer, "write": write_input}
COMMANDS[sys.argv[1]](json.loads(sys.argv[2], object_hook=lambda fields: SimpleNamespace(**fields)))
