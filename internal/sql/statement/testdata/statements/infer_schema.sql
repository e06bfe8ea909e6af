CREATE STAGE s;
--> Stage area S successfully created.
CREATE FILE FORMAT headed TYPE = CSV PARSE_HEADER = TRUE;
--> File format HEADED successfully created.
CREATE FILE FORMAT plain TYPE = CSV;
--> File format PLAIN successfully created.
CREATE FILE FORMAT lines TYPE = JSON;
--> File format LINES successfully created.
--put s csv/a.csv id,price,day,ok\n1,1.50,2026-01-31,true\nlate,2,,\n
--put s csv/b.csv id,note\n2,hello\n
--put s json/a.json {"id":1,"full name":"a","at":"2026-01-31 08:00:00","tags":[1],"big":1e300,"none":null}\n
--put s whole/a.json [1,2]\n
SELECT * FROM TABLE(INFER_SCHEMA(LOCATION => '@s/csv/', FILE_FORMAT => 'headed'));
--> COLUMN_NAME|TYPE|NULLABLE|EXPRESSION|FILENAMES|ORDER_ID
--> id|TEXT|true|$1::TEXT|csv/a.csv, csv/b.csv|0
--> price|NUMBER(38, 9)|true|$2::NUMBER(38, 9)|csv/a.csv|1
--> day|DATE|true|$3::DATE|csv/a.csv|2
--> ok|BOOLEAN|true|$4::BOOLEAN|csv/a.csv|3
--> note|TEXT|true|NULL|csv/b.csv|4
--> notice: column "id" is kept as text, because of the value "late"
SELECT column_name, type FROM TABLE(INFER_SCHEMA(LOCATION => '@s/csv/', FILE_FORMAT => 'headed', IGNORE_CASE => TRUE, MAX_FILE_COUNT => 1, MAX_RECORDS_PER_FILE => 1));
--> COLUMN_NAME|TYPE
--> ID|NUMBER(38, 0)
--> PRICE|NUMBER(38, 9)
--> DAY|DATE
--> OK|BOOLEAN
SELECT column_name, filenames FROM TABLE(INFER_SCHEMA('@s/csv', 'plain', FILES => 'b.csv'));
--> COLUMN_NAME|FILENAMES
--> c1|csv/b.csv
--> c2|csv/b.csv
--> notice: column "c1" is kept as text, because of the value "id"
SELECT COUNT(*) FROM TABLE(INFER_SCHEMA('@s', 'headed', FILES => ('csv/a.csv', 'csv/b.csv')));
--> COUNT(*)
--> 5
--> notice: column "id" is kept as text, because of the value "late"
SELECT * FROM TABLE(INFER_SCHEMA(LOCATION => '@s/json', FILE_FORMAT => 'lines', KIND => 'STANDARD'));
--> COLUMN_NAME|TYPE|NULLABLE|EXPRESSION|FILENAMES|ORDER_ID
--> id|NUMBER(38, 0)|true|$1:id::NUMBER(38, 0)|json/a.json|0
--> full name|TEXT|true|$1:"full name"::TEXT|json/a.json|1
--> at|TIMESTAMP_NTZ|true|$1:at::TIMESTAMP_NTZ|json/a.json|2
--> tags|VARIANT|true|$1:tags::VARIANT|json/a.json|3
--> big|REAL|true|$1:big::REAL|json/a.json|4
--> none|VARIANT|true|$1:none::VARIANT|json/a.json|5
SELECT * FROM TABLE(INFER_SCHEMA('@s/whole', 'lines'));
--> COLUMN_NAME|TYPE|NULLABLE|EXPRESSION|FILENAMES|ORDER_ID
--> document|VARIANT|true|$1::VARIANT|whole/a.json|0
--> notice: the records are kept whole, because not all are objects
SELECT COUNT(*) FROM TABLE(INFER_SCHEMA('@s/empty/', 'lines'));
--> COUNT(*)
--> 0
SELECT COUNT(*) FROM TABLE(INFER_SCHEMA('@s/csv/b'));
--> COUNT(*)
--> 2
--> notice: INFER_SCHEMA with no FILE_FORMAT works here, but not in Snowflake
--> notice: column "c1" is kept as text, because of the value "id"
CREATE TABLE made USING TEMPLATE (SELECT ARRAY_AGG(OBJECT_CONSTRUCT(*)) FROM TABLE(INFER_SCHEMA(LOCATION => '@s/json', FILE_FORMAT => 'lines')));
--> Table MADE successfully created.
COPY INTO made FROM @s/json FILE_FORMAT = lines MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE;
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> s/json/a.json|LOADED|1|1|1|0|NULL|NULL|NULL|NULL
SELECT * FROM made;
--> id|full name|at|tags|big|none
--> 1|a|2026-01-31T08:00:00|[1]|1e+300|null

SELECT * FROM TABLE(INFER_SCHEMA('@s', 'headed', FILES => ('missing.csv')));
--> error 091016: line 1, column 1: infer a schema: file "missing.csv": the stage has no such file (error 091016)
SELECT * FROM TABLE(INFER_SCHEMA('@s', 'headed', FILES => ()));
--> error 100103: line 1, column 59: FILES of INFER_SCHEMA must be one or more strings
SELECT * FROM TABLE(INFER_SCHEMA('@s', 'missing'));
--> error 002003: line 1, column 1: file format "MISSING" does not exist
SELECT * FROM TABLE(INFER_SCHEMA('@missing', 'plain'));
--> error 002003: line 1, column 1: stage "MISSING" does not exist
SELECT * FROM TABLE(INFER_SCHEMA(NULL, 'plain'));
--> error 100103: line 1, column 34: LOCATION of INFER_SCHEMA must be other than NULL
SELECT * FROM TABLE(INFER_SCHEMA('@s', 'plain', MAX_FILE_COUNT => 0));
--> error 100103: line 1, column 67: MAX_FILE_COUNT of INFER_SCHEMA must be above zero
SELECT * FROM TABLE(INFER_SCHEMA('@s', 'plain', KIND => 'ICEBERG'));
--> error 000002: line 1, column 57: a KIND other than STANDARD is not supported; leave the argument out; nested values are inferred as VARIANT
SELECT * FROM TABLE(INFER_SCHEMA('@s', 'plain', INFER_NESTED_TYPES => TRUE));
--> error 000002: line 1, column 71: INFER_NESTED_TYPES is not supported; leave the argument out; nested values are inferred as VARIANT
