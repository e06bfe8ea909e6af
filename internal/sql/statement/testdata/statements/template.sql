CREATE FILE FORMAT headed TYPE = CSV PARSE_HEADER = TRUE;
--> File format HEADED successfully created.
CREATE STAGE s;
--> Stage area S successfully created.
--put s a.csv id,Depot,kilos,day\n1,north,3.5,2026-01-02\n22,,10.25,2026-01-03\n
CREATE TABLE t USING TEMPLATE (
  SELECT ARRAY_AGG(OBJECT_CONSTRUCT(*)) FROM TABLE(INFER_SCHEMA(LOCATION => '@s', FILE_FORMAT => 'headed'))) ENABLE_SCHEMA_EVOLUTION = TRUE;
--> Table T successfully created.
DESC TABLE t;
--> name|type|kind|null?|default|primary key|unique key|check|expression|comment|policy name|privacy domain|schema evolution record
--> id|NUMBER(38,0)|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> Depot|VARCHAR(16777216)|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> kilos|NUMBER(38,9)|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> day|DATE|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
COPY INTO t FROM @s FILE_FORMAT = headed MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE;
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> s/a.csv|LOADED|2|2|1|0|NULL|NULL|NULL|NULL
SELECT * FROM t;
--> id|Depot|kilos|day
--> 1|north|3.500000000|2026-01-02
--> 22|NULL|10.250000000|2026-01-03
CREATE OR REPLACE TABLE t COMMENT = 'in order' USING TEMPLATE (
  SELECT ARRAY_AGG(OBJECT_CONSTRUCT(*)) WITHIN GROUP (ORDER BY order_id)
  FROM TABLE(information_schema.INFER_SCHEMA(LOCATION => '@s/a.csv', FILE_FORMAT => 'headed', IGNORE_CASE => TRUE)));
--> Table T successfully created.
SELECT * FROM t;
--> ID|DEPOT|KILOS|DAY
-- The fields may be expressions, and the rows filtered and sorted.
CREATE OR REPLACE TABLE t USING TEMPLATE
  SELECT ARRAY_AGG(OBJECT_CONSTRUCT('COLUMN_NAME', 'raw_' || LOWER(i.column_name), 'TYPE', IFF(type LIKE 'NUMBER%', 'FLOAT', type),
    'NULLABLE', order_id > 0)) WITHIN GROUP (ORDER BY order_id DESC) AS columns
  FROM TABLE(INFER_SCHEMA(LOCATION => '@s', FILE_FORMAT => 'headed')) i WHERE column_name <> 'day';
--> Table T successfully created.
DESC TABLE t;
--> name|type|kind|null?|default|primary key|unique key|check|expression|comment|policy name|privacy domain|schema evolution record
--> raw_kilos|FLOAT|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> raw_depot|VARCHAR(16777216)|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> raw_id|FLOAT|COLUMN|N|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
CREATE TABLE u USING TEMPLATE (SELECT ARRAY_AGG(OBJECT_CONSTRUCT(*)) FROM TABLE(INFER_SCHEMA(LOCATION => '@s/none', FILE_FORMAT => 'headed')));
--> error 100103: line 1, column 81: the template has no columns; are there files at its location?
CREATE TABLE u USING TEMPLATE (SELECT ARRAY_AGG(OBJECT_CONSTRUCT(*)) FROM TABLE(INFER_SCHEMA(LOCATION => '@s', FILE_FORMAT => 'missing')));
--> error 002003: line 1, column 1: file format "MISSING" does not exist
CREATE TABLE u USING TEMPLATE (
  SELECT ARRAY_AGG(OBJECT_CONSTRUCT('COLUMN_NAME', column_name)) FROM TABLE(INFER_SCHEMA(LOCATION => '@s', FILE_FORMAT => 'headed')));
--> error 000938: line 2, column 20: the objects of a template need the keys COLUMN_NAME, TYPE and NULLABLE
CREATE TABLE u USING TEMPLATE (SELECT ARRAY_AGG(OBJECT_CONSTRUCT('COLUMN_NAME', NULL, 'TYPE', type, 'NULLABLE', nullable))
  FROM TABLE(INFER_SCHEMA(LOCATION => '@s', FILE_FORMAT => 'headed')));
--> error 000603: line 1, column 1: column 1: a name is empty
CREATE TABLE u USING TEMPLATE (SELECT PARSE_JSON('[]'));
--> error 000002: line 1, column 32: a template other than SELECT ARRAY_AGG(OBJECT_CONSTRUCT(...)) FROM TABLE(INFER_SCHEMA(...)) is not supported; for any other choice of columns, read INFER_SCHEMA's result and list them in CREATE TABLE
