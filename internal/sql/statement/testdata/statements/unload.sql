-- COPY into a stage.
CREATE TABLE t (id INT, name STRING, day DATE);
--> Table T successfully created.
--put %t a.csv 1,a\,b,2026-01-01\n2,\N,2026-01-02\n3,c,\n4,d,2026-01-01\n
COPY INTO t PURGE = TRUE;
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> a.csv|LOADED|4|4|1|0|NULL|NULL|NULL|NULL
CREATE STAGE s;
--> Stage area S successfully created.
CREATE FILE FORMAT lines FIELD_DELIMITER = NONE ESCAPE_UNENCLOSED_FIELD = NONE;
--> File format LINES successfully created.
COPY INTO @s/plain/ FROM t DETAILED_OUTPUT = TRUE;
--> FILE_NAME|FILE_SIZE|ROW_COUNT
--> plain/data_0_0_0.csv.gz|81|4
SELECT $1 FROM @s/plain/ (FILE_FORMAT => lines);
--> $1
--> 1,a\,b,2026-01-01
--> 2,\N,2026-01-02
--> 3,c,\N
--> 4,d,2026-01-01
COPY INTO @s/plain/ FROM t;
--> error 000603: line 1, column 1: unload "PENSTOCK.PUBLIC.T": stage "S": "plain/data_0_0_0.csv.gz": file already exists; choose another path, or set OVERWRITE
COPY INTO @s/plain/ FROM t OVERWRITE = TRUE;
--> rows_unloaded|input_bytes|output_bytes
--> 4|56|81
COPY INTO @s/plain/ FROM t INCLUDE_QUERY_ID = TRUE DETAILED_OUTPUT = TRUE;
--> FILE_NAME|FILE_SIZE|ROW_COUNT
--> plain/data_<id>_0_0_0.csv.gz|81|4

CREATE FILE FORMAT headed SKIP_HEADER = 1 FIELD_OPTIONALLY_ENCLOSED_BY = '"' NULL_IF = () COMPRESSION = NONE FILE_EXTENSION = 'txt';
--> File format HEADED successfully created.
COPY INTO @s/headed/out FROM (SELECT id, name, '' AS blank FROM t WHERE id < 3) FILE_FORMAT = headed HEADER DETAILED_OUTPUT = TRUE;
--> FILE_NAME|FILE_SIZE|ROW_COUNT
--> headed/out_0_0_0.txt|31|2
SELECT $1 FROM @s/headed/ (FILE_FORMAT => lines);
--> $1
--> ID,NAME,BLANK
--> 1,"a,b",""
--> 2,,""
COPY INTO @s/one.csv FROM t FILE_FORMAT = headed HEADER = TRUE SINGLE = TRUE DETAILED_OUTPUT = TRUE;
--> FILE_NAME|FILE_SIZE|ROW_COUNT
--> one.csv|65|4
--> notice: FILE_EXTENSION has no meaning with SINGLE, whose file is named by the path alone
COPY INTO @s/small/ FROM t FILE_FORMAT = (COMPRESSION = NONE) MAX_FILE_SIZE = 32 DETAILED_OUTPUT = TRUE;
--> FILE_NAME|FILE_SIZE|ROW_COUNT
--> small/data_0_0_0.csv|18|1
--> small/data_0_0_1.csv|23|2
--> small/data_0_0_2.csv|15|1
COPY INTO @s/none/ FROM (SELECT * FROM t WHERE id > 9);
--> rows_unloaded|input_bytes|output_bytes
--> 0|0|0
COPY INTO @s/none/ FROM (SELECT id FROM t WHERE id = 1) VALIDATION_MODE = RETURN_ROWS;
--> ID
--> 1
LS @s/none;
--> name|size|md5|last_modified

COPY INTO @s/json/ FROM (SELECT OBJECT_CONSTRUCT('id', id) FROM t WHERE id = 1) FILE_FORMAT = (TYPE = JSON STRIP_OUTER_ARRAY = TRUE);
--> rows_unloaded|input_bytes|output_bytes
--> 1|9|34
CREATE VIEW two AS SELECT id, name FROM t WHERE id = 2;
--> View TWO successfully created.
COPY INTO @s/json/view FROM two FILE_FORMAT = (TYPE = JSON);
--> rows_unloaded|input_bytes|output_bytes
--> 1|21|46
--> notice: unloading to JSON anything but one VARIANT column works here, but not in Snowflake
SELECT $1 FROM @s/json/ (FILE_FORMAT => lines);
--> $1
--> {"id":1}
--> {"ID":2,"NAME":null}

CREATE FILE FORMAT columnar TYPE = PARQUET;
--> File format COLUMNAR successfully created.
COPY INTO @s/parquet/generic FROM two FILE_FORMAT = columnar;
--> rows_unloaded|input_bytes|output_bytes
--> 1|322|322
COPY INTO @s/parquet/named FROM two FILE_FORMAT = (TYPE = PARQUET COMPRESSION = NONE) HEADER = TRUE;
--> rows_unloaded|input_bytes|output_bytes
--> 1|314|314
SELECT METADATA$FILENAME, $1 FROM @s/parquet/ (FILE_FORMAT => columnar);
--> METADATA$FILENAME|$1
--> parquet/generic_0_0_0.snappy.parquet|{"col1":2,"col2":null}
--> parquet/named_0_0_0.parquet|{"ID":2,"NAME":null}

COPY INTO @%t FROM t PARTITION BY ('day=' || TO_VARCHAR(day, 'YYYY/MM-DD')) FILE_FORMAT = (COMPRESSION = NONE) DETAILED_OUTPUT = TRUE;
--> FILE_NAME|FILE_SIZE|ROW_COUNT
--> __NULL__/data_<id>_0_0_0.csv|7|1
--> day=2026/01-01/data_<id>_0_0_1.csv|33|2
--> day=2026/01-02/data_<id>_0_0_2.csv|16|1
COPY INTO @s/parts FROM (SELECT '../../up' AS p UNION ALL SELECT '/root//./x/' UNION ALL SELECT '..\\up') PARTITION BY p
  FILE_FORMAT = (COMPRESSION = NONE) DETAILED_OUTPUT = TRUE;
--> FILE_NAME|FILE_SIZE|ROW_COUNT
--> parts/%2E%2E%5Cup/data_<id>_0_0_0.csv|7|1
--> parts/%2E%2E/%2E%2E/up/data_<id>_0_0_1.csv|9|1
--> parts/root/%2E/x/data_<id>_0_0_2.csv|12|1
COPY INTO 'test://out/t' FROM t FILE_FORMAT = (COMPRESSION = NONE) DETAILED_OUTPUT = TRUE;
--> FILE_NAME|FILE_SIZE|ROW_COUNT
--> t_0_0_0.csv|56|4
SELECT relative_path FROM DIRECTORY(@in);
--> RELATIVE_PATH
--> out/t_0_0_0.csv

-- What is refused leaves no file.
COPY INTO @s/bad/ FROM t PARTITION BY name SINGLE = TRUE;
--> error 000603: line 1, column 1: unload "PENSTOCK.PUBLIC.T": the option PARTITION BY goes with neither SINGLE nor OVERWRITE
COPY INTO @s/bad/ FROM t PARTITION BY name INCLUDE_QUERY_ID = FALSE;
--> error 001008: line 1, column 44: INCLUDE_QUERY_ID is "FALSE", and must be TRUE with PARTITION BY
COPY INTO @s/bad/ FROM t PARTITION BY nam;
--> error 000904: line 1, column 1: unload "PENSTOCK.PUBLIC.T": the option PARTITION BY: line 1, column 1: there is no column "NAM"; did you mean NAME?
COPY INTO @s/bad/ FROM t PARTITION BY (1 / (id - 3))::STRING;
--> error 100051: line 1, column 1: unload "PENSTOCK.PUBLIC.T": row 3: the option PARTITION BY: division by zero
COPY INTO @s/bad/ FROM t INCLUDE_QUERY_ID = TRUE OVERWRITE = TRUE;
--> error 000603: line 1, column 1: unload "PENSTOCK.PUBLIC.T": the option INCLUDE_QUERY_ID goes with neither SINGLE nor OVERWRITE
COPY INTO @s/bad/ FROM t SINGLE = TRUE MAX_FILE_SIZE = 10;
--> error 000603: line 1, column 1: unload "PENSTOCK.PUBLIC.T": the file is over the MAX_FILE_SIZE of 10 bytes; raise that, or unset SINGLE
COPY INTO @s/bad/ FROM t FILE_FORMAT = (TYPE = AVRO);
--> error 000603: line 1, column 1: unload "PENSTOCK.PUBLIC.T": the format Avro cannot be written; CSV, JSON and Parquet can
COPY INTO @s/bad/ FROM t FILE_FORMAT = (TYPE = PARQUET COMPRESSION = LZO);
--> error 000603: line 1, column 1: unload "PENSTOCK.PUBLIC.T": the option COMPRESSION is "LZO": it must be SNAPPY, ZSTD or NONE
COPY INTO @s/bad/ FROM t FILE_FORMAT = (FILE_EXTENSION = '/../x');
--> error 000603: line 1, column 1: unload "PENSTOCK.PUBLIC.T": the option FILE_EXTENSION is "/../x", and must have no slash
COPY INTO @s/bad/ FROM (SELECT '');
--> error 000603: line 1, column 1: unload: row 1: column "col1": the empty value would not load back as such; set FIELD_OPTIONALLY_ENCLOSED_BY, or EMPTY_FIELD_AS_NULL = FALSE without SKIP_BLANK_LINES
COPY INTO @s/bad/ FROM (SELECT 1 / (id - 3) FROM t);
--> error 100051: line 1, column 1: unload: reading the query: division by zero
COPY INTO @s/bad/ FROM t HEADER = TRUE HEADER;
--> error 001006: line 1, column 40: the option HEADER is given twice
COPY INTO @s/bad/ FROM t PURGE = TRUE;
--> error 001006: line 1, column 26: there is no option PURGE here
COPY INTO @s/bad/ FROM nothing;
--> error 002003: line 1, column 1: table or view "NOTHING" does not exist
COPY INTO 'file:///data/' FROM t;
--> error 000603: line 1, column 11: the path "/data/" does not lead into a folder that Options.LocalFolders allows statements to touch
LS @s/bad;
--> name|size|md5|last_modified

-- Options that are for loading bind an unload too, so that the same file format reads the same rows back.
COPY INTO @s/spaces/ FROM (SELECT ' x ') FILE_FORMAT = (TRIM_SPACE = TRUE FIELD_OPTIONALLY_ENCLOSED_BY = '"');
--> rows_unloaded|input_bytes|output_bytes
--> 1|6|31
SELECT $1 FROM @s/spaces/ (FILE_FORMAT => lines);
--> $1
--> " x "
COPY INTO @s/bad/ FROM (SELECT ' x ') FILE_FORMAT = (TRIM_SPACE = TRUE);
--> error 000603: line 1, column 1: unload: row 1: column "col1": " x " would load back without the white space around it; set FIELD_OPTIONALLY_ENCLOSED_BY, or unset TRIM_SPACE
COPY INTO @s/bad/ FROM t FILE_FORMAT = headed;
--> error 000603: line 1, column 1: the option SKIP_HEADER would skip a row of each file as it loads back; set HEADER = TRUE, or leave SKIP_HEADER out
COPY INTO @s/bad/ FROM t FILE_FORMAT = (PARSE_HEADER = TRUE);
--> error 000603: line 1, column 1: the option PARSE_HEADER would take a row of each file for its header; set HEADER = TRUE, or leave PARSE_HEADER out
COPY INTO @s/bad/ FROM t FILE_FORMAT = (SKIP_HEADER = 2) HEADER = TRUE;
--> error 000603: line 1, column 1: unload "PENSTOCK.PUBLIC.T": the option SKIP_HEADER would pass over rows as they load back; a header, if one is written, is a single line
COPY INTO @s/bad/ FROM t FILE_FORMAT = (SKIP_HEADER = 1 RECORD_DELIMITER = ';') HEADER = TRUE;
--> error 000603: line 1, column 1: the option SKIP_HEADER counts lines, and with these delimiters the header is not a line; use PARSE_HEADER
COPY INTO @s/bad/ FROM (SELECT '') FILE_FORMAT = (NULL_IF = ('') FIELD_OPTIONALLY_ENCLOSED_BY = '"');
--> error 000603: line 1, column 1: unload: row 1: column "col1": the empty value would load back as NULL, because NULL_IF has it; with FIELD_OPTIONALLY_ENCLOSED_BY and an empty NULL_IF, NULL is still an empty field
COPY INTO @s/bad/ FROM t FILE_FORMAT = (ENCODING = 'ISO88591');
--> error 000603: line 1, column 1: unload "PENSTOCK.PUBLIC.T": the option ENCODING is "ISO88591", and files are written only in UTF-8
COPY INTO @s/bad/ FROM (SELECT PARSE_JSON('{"a": null}')) FILE_FORMAT = (TYPE = JSON STRIP_NULL_VALUES = TRUE);
--> error 000603: line 1, column 1: unload: row 1: column "col1": it would load back without its JSON null; unset STRIP_NULL_VALUES
COPY INTO @s/bad/ FROM t FILE_FORMAT = (TYPE = PARQUET TRIM_SPACE = TRUE);
--> error 000603: line 1, column 1: unload "PENSTOCK.PUBLIC.T": the option TRIM_SPACE would change strings as they load back

-- Formulas are guarded, unless the file format says otherwise.
COPY INTO @s/guarded/ FROM (SELECT '=1+1' AS "=2+2") HEADER = TRUE;
--> rows_unloaded|input_bytes|output_bytes
--> 1|12|37
SELECT $1 FROM @s/guarded/;
--> $1
--> =2+2
--> =1+1
CREATE FILE FORMAT as_written ESCAPE_FORMULAS = FALSE;
--> File format AS_WRITTEN successfully created.
--> notice: ESCAPE_FORMULAS with TYPE = CSV works here, but not in Snowflake
SELECT $1 FROM @s/guarded/ (FILE_FORMAT => as_written);
--> $1
--> '=2+2
--> '=1+1
COPY INTO @s/unguarded/ FROM (SELECT '=1+1') FILE_FORMAT = as_written;
--> rows_unloaded|input_bytes|output_bytes
--> 1|5|30
SELECT $1 FROM @s/unguarded/ (FILE_FORMAT => as_written);
--> $1
--> =1+1
