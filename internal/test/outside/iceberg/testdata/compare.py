"""Checks that PyIceberg reads what Scan gave. The cases come as JSON on standard input."""
import json
import sys

import pyarrow
from pyiceberg.table import StaticTable


def rows(table):
    # Zones differ in their class, and NaN is not equal to itself, so values are compared as text.
    return sorted(json.dumps(row, default=str) for row in table.to_pylist())


request = json.load(sys.stdin)
failures = []
for case in request["Cases"]:
    want = pyarrow.ipc.open_stream(case["Rows"]).read_all()
    table = StaticTable.from_metadata(case["Location"], request["Properties"] or {})
    got = table.scan().to_arrow()
    columns = [[(f.name, str(f.type).removeprefix("large_"), f.nullable) for f in t.schema] for t in (got, want)]
    if columns[0] != columns[1] or rows(got) != rows(want):
        failures.append(f"{case['Name']}:\n got {columns[0]} {rows(got)}\nwant {columns[1]} {rows(want)}")
    for condition, files in (case["Plans"] or {}).items():
        if (planned := len(list(table.scan(row_filter=condition).plan_files()))) != files:
            failures.append(f"{case['Name']}: {condition} reads {planned} files, not {files}")
sys.exit("\n".join(failures) or None)
