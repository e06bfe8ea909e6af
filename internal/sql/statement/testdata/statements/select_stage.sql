CREATE FILE FORMAT headed TYPE = CSV SKIP_HEADER = 1;
--> File format HEADED successfully created.
CREATE FILE FORMAT lines TYPE = JSON;
--> File format LINES successfully created.
CREATE STAGE s FILE_FORMAT = headed;
--> Stage area S successfully created.
--put s csv/a.csv id,name\n1,nut\n2,\n
--put s csv/b.csv id,name\n3,bolt,extra\n
--put s json/a.json {"id":1}\n{"id":2,"tags":["x"]}\n
--put s bad/a.json {"id":1}\n{"id":}\n{"id":3}\n
SELECT f.$1, $2, $3, METADATA$FILENAME, f.metadata$file_row_number FROM @s/csv/ f;
--> $1|$2|$3|METADATA$FILENAME|METADATA$FILE_ROW_NUMBER
--> 1|nut|NULL|csv/a.csv|1
--> 2|NULL|NULL|csv/a.csv|2
--> 3|bolt|extra|csv/b.csv|1
SELECT $1::INT AS id, METADATA$FILE_LAST_MODIFIED FROM '@s/csv' (PATTERN => '.*b[.]csv') WHERE id > 0;
--> ID|METADATA$FILE_LAST_MODIFIED
--> 3|2025-03-01T12:00:00
SELECT METADATA$FILENAME, COUNT(*), SUM($1::INT) FROM @s/csv GROUP BY 1;
--> METADATA$FILENAME|COUNT(*)|SUM($1::INT)
--> csv/a.csv|2|3
--> csv/b.csv|1|3
SELECT COUNT(*) FROM @s/csv;
--> COUNT(*)
--> 3
SELECT COUNT(*) FROM @s/nothing;
--> COUNT(*)
--> 0
SELECT * FROM @s/json (FILE_FORMAT => lines);
--> $1
--> {"id":1}
--> {"id":2,"tags":["x"]}
SELECT $1:id::INT, $1:tags[0] FROM @s/json (FILE_FORMAT => 'lines', PATTERN => '.*') j ORDER BY 1 DESC;
--> $1:ID::INT|$1:TAGS[0]
--> 2|"x"
--> 1|NULL

-- A bad record is an error, once it is reached.
SELECT $1 FROM @s/bad (FILE_FORMAT => lines);
--> $1
--> {"id":1}
--> error 100069: file "bad/a.json", line 2, character 7: bad JSON: expected a value, found '}' (error 100069)
SELECT $1 FROM @s/bad (FILE_FORMAT => lines) LIMIT 1;
--> $1
--> {"id":1}

SELECT * FROM @s/csv;
--> $1|$2
--> 1|nut
--> 2|NULL
--> error 100080: file "csv/b.csv", line 2, character 13: the record "3,bolt,extra" has 3 fields, but the columns to load are 2; ERROR_ON_COLUMN_COUNT_MISMATCH = FALSE allows that (error 100080)
SELECT name FROM @s/csv;
--> error 000904: line 1, column 8: there is no column "NAME"
SELECT $2 FROM @s/json (FILE_FORMAT => lines);
--> error 000904: line 1, column 8: a record of this format is one value, $1; reach into it as in $1:name
SELECT $1 FROM @s (FILE_FORMAT => missing);
--> error 002003: line 1, column 1: file format "MISSING" does not exist
SELECT $1 FROM @s (PATTERN => '(');
--> error 001008: line 1, column 20: PATTERN is "'('", and must be a regular expression such as '.*[.]csv'
SELECT $1 FROM @s (PATTERN => 'a', PATTERN => 'b');
--> error 001006: line 1, column 36: the option PATTERN is given twice
SELECT $1 FROM @missing;
--> error 002003: line 1, column 1: stage "MISSING" does not exist

CREATE TABLE t (id INT, name VARCHAR);
--> Table T successfully created.
INSERT INTO t SELECT $1, $2 FROM @s/csv WHERE $2 IS NOT NULL;
--> number of rows inserted
--> 2
SELECT * FROM t;
--> ID|NAME
--> 1|nut
--> 3|bolt

-- An alias may come before the stage's arguments, and SELECT * is a plain COPY.
SELECT j.$1:id FROM @s/json j (FILE_FORMAT => lines);
--> J.$1:ID
--> 1
--> 2
SELECT j.$1:id FROM @s/json AS j (FILE_FORMAT => lines) LIMIT 1;
--> J.$1:ID
--> 1
CREATE TABLE whole (v VARIANT);
--> Table WHOLE successfully created.
COPY INTO whole FROM (SELECT * FROM @s/json (FILE_FORMAT => lines));
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> s/json/a.json|LOADED|2|2|1|0|NULL|NULL|NULL|NULL
COPY INTO whole FROM (SELECT j.* FROM @s/json j (FILE_FORMAT => lines)) FORCE = TRUE;
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> s/json/a.json|LOADED|2|2|1|0|NULL|NULL|NULL|NULL
SELECT v:id FROM whole;
--> V:ID
--> 1
--> 2
--> 1
--> 2
COPY INTO whole FROM (SELECT k.$1 FROM @s/json j);
--> error 000904: line 1, column 30: nothing here is named "K"
COPY INTO whole FROM @s SKIP_HEADER = 1;
--> error 001006: line 1, column 25: there is no option SKIP_HEADER here; it goes within FILE_FORMAT = (...)
CREATE TEMPORARY STAGE brief;
--> Stage area BRIEF successfully created.
CREATE PIPE feed AS COPY INTO whole FROM @brief;
--> error 001008: line 1, column 1: a pipe outlives its session, so it cannot use the temporary stage "BRIEF"
