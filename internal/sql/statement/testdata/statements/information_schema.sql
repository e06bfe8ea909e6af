CREATE TRANSIENT TABLE t (id INT AUTOINCREMENT, name VARCHAR(9) NOT NULL COMMENT 'in full', price NUMBER(8, 2) DEFAULT 0, at TIMESTAMP) COMMENT = 'parts';
--> Table T successfully created.
INSERT INTO t (name) VALUES ('nut'), ('bolt');
--> number of rows inserted
--> 2
CREATE VIEW v AS SELECT name FROM t;
--> View V successfully created.
SELECT table_catalog, table_schema, table_name, table_type, is_transient, row_count, bytes > 0, comment FROM information_schema.tables;
--> TABLE_CATALOG|TABLE_SCHEMA|TABLE_NAME|TABLE_TYPE|IS_TRANSIENT|ROW_COUNT|BYTES > 0|COMMENT
--> PENSTOCK|PUBLIC|T|BASE TABLE|YES|2|true|parts
--> PENSTOCK|PUBLIC|V|VIEW|NULL|NULL|NULL|NULL
SELECT * FROM information_schema.columns WHERE table_name = 'T' ORDER BY ordinal_position;
--> TABLE_CATALOG|TABLE_SCHEMA|TABLE_NAME|COLUMN_NAME|ORDINAL_POSITION|COLUMN_DEFAULT|IS_NULLABLE|DATA_TYPE|CHARACTER_MAXIMUM_LENGTH|NUMERIC_PRECISION|NUMERIC_SCALE|IS_IDENTITY|COMMENT|SCHEMA_EVOLUTION_RECORD
--> PENSTOCK|PUBLIC|T|ID|1|NULL|YES|NUMBER|NULL|38|0|YES|NULL|NULL
--> PENSTOCK|PUBLIC|T|NAME|2|NULL|NO|TEXT|9|NULL|NULL|NO|in full|NULL
--> PENSTOCK|PUBLIC|T|PRICE|3|0|YES|NUMBER|NULL|8|2|NO|NULL|NULL
--> PENSTOCK|PUBLIC|T|AT|4|NULL|YES|TIMESTAMP_NTZ|NULL|NULL|NULL|NO|NULL|NULL
CREATE DATABASE other;
--> Database OTHER successfully created.
SELECT COUNT(*) FROM information_schema.tables;
--> COUNT(*)
--> 0
SELECT COUNT(*) FROM penstock.information_schema.columns;
--> COUNT(*)
--> 4
SELECT * FROM missing.information_schema.tables;
--> error 002003: line 1, column 1: database "MISSING" does not exist
SELECT * FROM information_schema.sequences;
--> error 000002: line 1, column 1: the view INFORMATION_SCHEMA.SEQUENCES is not supported; INFORMATION_SCHEMA has TABLES, COLUMNS, STAGES, PIPES and LOAD_HISTORY, and ACCOUNT_USAGE has COPY_HISTORY, LOAD_HISTORY and PIPE_USAGE_HISTORY

-- The account's view goes further back.
--put %penstock.public.t a.csv nut\n
COPY INTO penstock.public.t (name);
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> a.csv|LOADED|1|1|1|0|NULL|NULL|NULL|NULL
--advance 480h
SELECT COUNT(*) FROM penstock.information_schema.load_history;
--> COUNT(*)
--> 0
SELECT table_name, status FROM snowflake.account_usage.load_history;
--> TABLE_NAME|STATUS
--> T|LOADED
