SET name = 'or' || 'ders';
--> Statement executed successfully.
CREATE TABLE IDENTIFIER($name) (n INT, day DATE);
--> Table ORDERS successfully created.
SET Day = DATEADD(day, 1, '2026-01-31'::DATE);
--> Statement executed successfully.
INSERT INTO orders VALUES (1, $day), (2, NULL);
--> number of rows inserted
--> 2
SET total = (SELECT SUM(n) FROM orders);
--> Statement executed successfully.
SET nothing = (SELECT n FROM orders WHERE n > 2);
--> Statement executed successfully.
SELECT $total * 2 AS twice, $DAY AS day, $nothing AS nothing;
--> TWICE|DAY|NOTHING
--> 6|2026-02-01|NULL
-- A definition keeps the value, not the variable.
CREATE VIEW that_day AS SELECT n FROM orders WHERE day = $day AND n = 1;
--> View THAT_DAY successfully created.
UNSET day;
--> Statement executed successfully.
SELECT * FROM that_day;
--> N
--> 1
SELECT $day;
--> error 000904: line 1, column 8: the session variable $day is not set
SET total = (SELECT n FROM orders);
--> error 001789: line 1, column 1: a variable takes one value, and the query gives several
SET total = 1 / 0;
--> error 100051: line 1, column 1: division by zero
SELECT $total AS total;
--> TOTAL
--> 3
-- Snowflake's way to save rejected records.
--put %orders a.csv x,2026-01-01\n
COPY INTO orders VALIDATION_MODE = RETURN_ALL_ERRORS;
--> ERROR|FILE|LINE|CHARACTER|BYTE_OFFSET|CATEGORY|CODE|SQL_STATE|COLUMN_NAME|ROW_NUMBER|ROW_START_LINE|REJECTED_RECORD
--> cannot load "x" as INT: it is not a number|a.csv|1|1|0|conversion|100038|22018|"ORDERS"["N":1]|1|1|x,2026-01-01\n
SET qid = LAST_QUERY_ID();
--> Statement executed successfully.
SELECT rejected_record FROM TABLE(RESULT_SCAN($qid));
--> REJECTED_RECORD
--> x,2026-01-01\n
