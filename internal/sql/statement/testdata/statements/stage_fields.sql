CREATE STAGE s;
--> Stage area S successfully created.
CREATE FILE FORMAT lines TYPE = JSON;
--> File format LINES successfully created.
CREATE FILE FORMAT ragged ERROR_ON_COLUMN_COUNT_MISMATCH = FALSE;
--> File format RAGGED successfully created.
--put s a.csv 1,Ann\n2,Bo\n
--put s wide.csv 3,Cy\n4,Di,extra\n
--put s a.json {"id":1,"$1":"key"}\n

-- A * beside other expressions, in a query.
SELECT t.*, METADATA$FILENAME FROM @s/a.csv t;
--> $1|$2|METADATA$FILENAME
--> 1|Ann|a.csv
--> 2|Bo|a.csv
SELECT METADATA$FILE_ROW_NUMBER, $2 || '!' AS loud, * FROM @s/a.csv WHERE "$1" = 2;
--> METADATA$FILE_ROW_NUMBER|LOUD|$1|$2
--> 2|Bo!|2|Bo
SELECT t.*, METADATA$FILENAME FROM @s/a.json (FILE_FORMAT => lines) t;
--> $1|METADATA$FILENAME
--> {"id":1,"$1":"key"}|a.json
SELECT * FROM @s/wide.csv;
--> $1|$2
--> 3|Cy
--> error 100016: file "wide.csv", line 2, character 5: the record "4,Di,extra" has 3 fields, but the columns to load are 2; ERROR_ON_COLUMN_COUNT_MISMATCH = FALSE allows that (error 100016)
SELECT * FROM @s (FILE_FORMAT => ragged, PATTERN => '.*csv');
--> $1|$2|$3
--> 1|Ann|NULL
--> 2|Bo|NULL
--> 3|Cy|NULL
--> 4|Di|extra
SELECT * FROM @s/nothing;
--> error 000904: line 1, column 8: there are no columns here for *; the fields of a staged file are $1, $2 and so on

-- The same in a COPY. No field of CSV is dropped.
CREATE TABLE people (id INT, name STRING, origin STRING);
--> Table PEOPLE successfully created.
COPY INTO people FROM (SELECT t.*, METADATA$FILENAME FROM @s t) PATTERN = '.*csv' ON_ERROR = CONTINUE;
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> s/a.csv|LOADED|2|2|2|0|NULL|NULL|NULL|NULL
--> s/wide.csv|PARTIALLY_LOADED|2|1|2|1|the record "4,Di,extra" has 3 fields, but the columns to load are 2; ERROR_ON_COLUMN_COUNT_MISMATCH = FALSE allows that|2|5|NULL
COPY INTO people (origin, id, name) FROM (SELECT METADATA$FILENAME, * FROM @s/a.csv) FORCE = TRUE;
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> s/a.csv|LOADED|2|2|1|0|NULL|NULL|NULL|NULL
SELECT * FROM people ORDER BY id;
--> ID|NAME|ORIGIN
--> 1|Ann|a.csv
--> 1|Ann|a.csv
--> 2|Bo|a.csv
--> 2|Bo|a.csv
--> 3|Cy|wide.csv
COPY INTO people FROM (SELECT *, CURRENT_DATE FROM @s/a.csv);
--> error 000002: line 1, column 1: in a COPY of CSV, * goes only with METADATA$ columns, and not with "CURRENT_DATE"; list the fields as $1, $2 and so on
COPY INTO people FROM (SELECT u.*, METADATA$FILENAME FROM @s/a.csv t);
--> error 000904: line 1, column 31: nothing here is named "U"
COPY INTO people (id) FROM (SELECT *, METADATA$FILENAME FROM @s/a.csv);
--> error 001789: line 1, column 1: the SELECT has 2 items, for 1 columns
CREATE TABLE documents (v VARIANT, origin STRING, id INT);
--> Table DOCUMENTS successfully created.
COPY INTO documents FROM (SELECT t.*, METADATA$FILENAME, t."$1":id FROM @s/a.json (FILE_FORMAT => lines) t);
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> s/a.json|LOADED|1|1|1|0|NULL|NULL|NULL|NULL
SELECT * FROM documents;
--> V|ORIGIN|ID
--> {"id":1,"$1":"key"}|a.json|1
CREATE TABLE piped LIKE people;
--> Table PIPED successfully created.
CREATE PIPE p AS COPY INTO piped FROM (SELECT t.*, METADATA$FILENAME FROM @s t) PATTERN = 'a.csv';
--> Pipe P successfully created.
ALTER PIPE p REFRESH;
--> File|Status
--> a.csv|SENT
SELECT * FROM piped;
--> ID|NAME|ORIGIN
--> 1|Ann|a.csv
--> 2|Bo|a.csv

-- A field in double quotes.
SELECT stg."$2", "$1"::INT + 1 AS next FROM @s/a.csv stg;
--> $2|NEXT
--> Ann|2
--> Bo|3
SELECT stg."$1":"$1" AS v FROM @s/a.json (FILE_FORMAT => lines) stg;
--> V
--> "key"
TRUNCATE people;
--> Statement executed successfully.
COPY INTO people FROM (SELECT stg."$1", "$2", '"$3"' FROM @s/a.csv stg);
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> s/a.csv|LOADED|2|2|1|0|NULL|NULL|NULL|NULL
SELECT * FROM people;
--> ID|NAME|ORIGIN
--> 1|Ann|"$3"
--> 2|Bo|"$3"

-- A table's stage with the % inside the quotes.
CREATE TABLE t (id INT, name STRING);
--> Table T successfully created.
--put %t own.csv 7,Eve\n
LIST @"PUBLIC"."%T";
--> name|size|md5|last_modified
--> own.csv|6|ffdd32ee9a918b1af951e6f31caba58f|Sat, 1 Mar 2025 12:00:00 GMT
SELECT $2 FROM @"%T"/own;
--> $2
--> Eve
COPY INTO t FROM '@"PENSTOCK"."PUBLIC"."%T"';
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> own.csv|LOADED|1|1|1|0|NULL|NULL|NULL|NULL
COPY INTO @"%T"/out/ FROM t DETAILED_OUTPUT = TRUE VALIDATION_MODE = RETURN_ROWS;
--> ID|NAME
--> 7|Eve
REMOVE @"PUBLIC"."%T";
--> name|result
--> own.csv|removed
-- A stage that has such a name comes first.
CREATE STAGE "%T";
--> Stage area %T successfully created.
--put "%T" named.csv 8,Flo\n
SELECT $2 FROM @"%T";
--> $2
--> Flo

-- A Parquet file names its own codec, so a load takes any COMPRESSION that Parquet has.
COPY INTO @s/out/ FROM t FILE_FORMAT = (TYPE = PARQUET COMPRESSION = ZSTD) HEADER = TRUE;
--> rows_unloaded|input_bytes|output_bytes
--> 1|362|362
CREATE FILE FORMAT zipped TYPE = PARQUET COMPRESSION = gzip;
--> File format ZIPPED successfully created.
SELECT $1:NAME FROM @s/out/ (FILE_FORMAT => zipped);
--> $1:NAME
--> "Eve"
COPY INTO @s/refused/ FROM t FILE_FORMAT = zipped;
--> error 000603: line 1, column 1: unload "PENSTOCK.PUBLIC.T": the option COMPRESSION is "GZIP": it must be SNAPPY, ZSTD or NONE
