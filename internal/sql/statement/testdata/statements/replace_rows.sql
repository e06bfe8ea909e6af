-- A pipe that replaces the rows of a corrected file.
CREATE TABLE t (id INT, origin VARCHAR);
--> Table T successfully created.
CREATE STAGE s;
--> Stage area S successfully created.
CREATE PIPE p ON_CHANGE = REPLACE_ROWS AS COPY INTO t FROM @s;
--> error 000603: line 1, column 1: with ON_CHANGE = REPLACE_ROWS, a pipe finds a file's old rows by its name, and no VARCHAR column is loaded unchanged from METADATA$FILENAME; add one to INCLUDE_METADATA or SELECT
CREATE PIPE p ON_CHANGE = REPLACE AS COPY INTO t FROM @s;
--> error 001008: line 1, column 15: ON_CHANGE is "REPLACE", and must be one of SKIP, REPLACE_ROWS
CREATE PIPE p ON_CHANGE = REPLACE_ROWS AS COPY INTO t FROM (SELECT $1, METADATA$FILENAME FROM @s) DEDUP_BY_CONTENT = TRUE;
--> error 000603: line 1, column 1: the options ON_CHANGE = REPLACE_ROWS and DEDUP_BY_CONTENT exclude each other, since a correction of one file would delete the only rows of its duplicates
CREATE PIPE p AUTO_INGEST = TRUE ON_CHANGE = REPLACE_ROWS AS COPY INTO t FROM (SELECT f.$1, f.METADATA$FILENAME FROM @s f);
--> Pipe P successfully created.
--> notice: ON_CHANGE works here, but not in Snowflake
SELECT GET_DDL('PIPE', 'p') AS ddl;
--> DDL
--> CREATE OR REPLACE PIPE P AUTO_INGEST = TRUE ON_CHANGE = REPLACE_ROWS AS COPY INTO t FROM (SELECT f.$1, f.METADATA$FILENAME FROM @s f);
ALTER PIPE p SET ON_CHANGE = SKIP;
--> error 001006: line 1, column 18: ON_CHANGE is a part of the pipe's definition; CREATE OR ALTER PIPE changes it, and keeps the history
CREATE OR ALTER PIPE p AUTO_INGEST = TRUE ON_CHANGE = SKIP AS COPY INTO t FROM (SELECT f.$1, f.METADATA$FILENAME FROM @s f);
--> Pipe P successfully created.
--> notice: ON_CHANGE works here, but not in Snowflake
--> notice: CREATE OR ALTER PIPE that changes more than the comment and PIPE_EXECUTION_PAUSED works here, but not in Snowflake
SELECT GET_DDL('PIPE', 'p') AS ddl;
--> DDL
--> CREATE OR REPLACE PIPE P AUTO_INGEST = TRUE AS COPY INTO t FROM (SELECT f.$1, f.METADATA$FILENAME FROM @s f);
