SELECT * FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()));
--> error 100103: line 1, column 33: QUERY_ID of RESULT_SCAN must be other than NULL
CREATE TABLE t (id INT);
--> Table T successfully created.
CREATE STAGE s;
--> Stage area S successfully created.
--put s a.csv 1\nx\n
--put s b.csv 2\n
LIST @s PATTERN = 'none';
--> name|size|md5|last_modified
SELECT COUNT(*) FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()));
--> COUNT(*)
--> 0
COPY INTO t FROM @s VALIDATION_MODE = RETURN_ALL_ERRORS;
--> ERROR|FILE|LINE|CHARACTER|BYTE_OFFSET|CATEGORY|CODE|SQL_STATE|COLUMN_NAME|ROW_NUMBER|ROW_START_LINE|REJECTED_RECORD
--> cannot load "x" as INT: it is not a number|a.csv|2|1|2|conversion|100038|22018|"T"["ID":1]|2|2|x\n
COPY INTO @~/errors FROM (SELECT rejected_record FROM TABLE(RESULT_SCAN(LAST_QUERY_ID())));
--> rows_unloaded|input_bytes|output_bytes
--> 1|4|29
COPY INTO t FROM @s ON_ERROR = CONTINUE;
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> s/a.csv|PARTIALLY_LOADED|2|1|2|1|cannot load "x" as INT: it is not a number|2|1|"T"["ID":1]
--> s/b.csv|LOADED|1|1|1|0|NULL|NULL|NULL|NULL
SELECT SUM("rows_loaded"), SUM($6) FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()));
--> SUM("ROWS_LOADED")|SUM($6)
--> 2|1
SELECT "file" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID(-2))) WHERE "status" <> 'LOADED';
--> file
--> s/a.csv
SELECT * FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()));
--> file
--> s/a.csv
SELECT line FROM TABLE(VALIDATE(t, LAST_QUERY_ID(-4)));
--> LINE
--> 2
SELECT * FROM TABLE(RESULT_SCAN(-2));
--> file
--> s/a.csv

-- A COPY that aborted is the last one too, and has neither errors nor a result.
COPY INTO t FROM @s FORCE = TRUE;
--> error 100038: line 1, column 1: copy into "PENSTOCK.PUBLIC.T": file "a.csv", line 2, character 1, column "ID": cannot load "x" as INT: it is not a number (error 100038)
SELECT COUNT(*) FROM TABLE(VALIDATE(t, '_last'));
--> COUNT(*)
--> 0
SELECT * FROM TABLE(RESULT_SCAN(LAST_QUERY_ID(-2)));
--> error 100103: line 1, column 33: QUERY_ID of RESULT_SCAN must be that of one of this connection's last 8 statements, whose result was read to its end and is within 1 MiB

SELECT * FROM TABLE(RESULT_SCAN('none'));
--> error 100103: line 1, column 33: QUERY_ID of RESULT_SCAN must be that of one of this connection's last 8 statements, whose result was read to its end and is within 1 MiB
SELECT LAST_QUERY_ID(-9);
--> error 100103: line 1, column 22: INDEX of LAST_QUERY_ID must be from -1 to -8
SELECT LAST_QUERY_ID(1);
--> error 100103: line 1, column 22: INDEX of LAST_QUERY_ID must be from -1 to -8
--reopen
SELECT LAST_QUERY_ID();
--> LAST_QUERY_ID()
--> NULL
