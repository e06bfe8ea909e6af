-- As GET_DDL prints a table.
create or replace TRANSIENT TABLE PENSTOCK.PUBLIC.ORDERS cluster by LINEAR(to_date(PLACED), depot)(
	ID NUMBER(38,0) NOT NULL autoincrement start 10 increment 5 noorder,
	CODE VARCHAR(16777216) NOT NULL DEFAULT 'n/a' COMMENT 'the customer''s own',
	DEPOT VARCHAR(8) DEFAULT UPPER('north') NOT NULL,
	PLACED TIMESTAMP_NTZ(9) DEFAULT CURRENT_TIMESTAMP(),
	"Kilos" NUMBER(8,2) NULL DEFAULT -1,
	constraint ORDERS_PK primary key (ID) rely ,
	unique (CODE, DEPOT),
	constraint FK foreign key (DEPOT) references PENSTOCK.PUBLIC.DEPOTS(NAME) on delete no action
)COMMENT='one row an order'
;
--> Table ORDERS successfully created.
--> notice: RELY does nothing, since keys are recorded and not enforced
--> notice: ON DELETE does nothing, since keys are recorded and not enforced
DESC TABLE orders;
--> name|type|kind|null?|default|primary key|unique key|check|expression|comment|policy name|privacy domain|schema evolution record|foreign key
--> ID|NUMBER(38,0)|COLUMN|N|IDENTITY START 10 INCREMENT 5 NOORDER|Y|N|NULL|NULL|NULL|NULL|NULL|NULL|NULL
--> CODE|VARCHAR(16777216)|COLUMN|N|'n/a'|N|Y|NULL|NULL|the customer's own|NULL|NULL|NULL|NULL
--> DEPOT|VARCHAR(8)|COLUMN|N|UPPER('north')|N|Y|NULL|NULL|NULL|NULL|NULL|NULL|PENSTOCK.PUBLIC.DEPOTS(NAME)
--> PLACED|TIMESTAMP_NTZ(9)|COLUMN|Y|CURRENT_TIMESTAMP()|N|N|NULL|NULL|NULL|NULL|NULL|NULL|NULL
--> Kilos|NUMBER(8,2)|COLUMN|Y|-1|N|N|NULL|NULL|NULL|NULL|NULL|NULL|NULL
SHOW TABLES;
--> created_on|name|database_name|schema_name|kind|comment|cluster_by|rows|bytes|owner|retention_time|enable_schema_evolution|error_logging|is_iceberg
--> 2025-03-01T12:00:00|ORDERS|PENSTOCK|PUBLIC|TRANSIENT|one row an order|LINEAR(to_date(PLACED), depot)|0|0||0|N|N|N
-- Defaults and numbers are filled in, and keys are not enforced.
--put in a.csv same\nsame\n
COPY INTO orders (code) FROM @"in"/a.csv;
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> test://a.csv|LOADED|2|2|1|0|NULL|NULL|NULL|NULL
SELECT * FROM orders ORDER BY id;
--> ID|CODE|DEPOT|PLACED|Kilos
--> 10|same|NORTH|2025-03-01T12:00:00|-1.00
--> 15|same|NORTH|2025-03-01T12:00:00|-1.00
-- Types
CREATE TABLE every (a INT, b BYTEINT, c DECIMAL(5), d NUMERIC, e DOUBLE PRECISION, f REAL, g BOOLEAN, h CHAR, i CHARACTER VARYING(3),
  j TEXT, k VARBINARY(4), l DATE, m TIME(3), n DATETIME, o TIMESTAMP(3) WITH TIME ZONE, p TIMESTAMP_LTZ, q VARIANT, r OBJECT, s ARRAY);
--> Table EVERY successfully created.
DESCRIBE TABLE every;
--> name|type|kind|null?|default|primary key|unique key|check|expression|comment|policy name|privacy domain|schema evolution record
--> A|NUMBER(38,0)|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> B|NUMBER(38,0)|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> C|NUMBER(5,0)|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> D|NUMBER(38,0)|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> E|FLOAT|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> F|FLOAT|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> G|BOOLEAN|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> H|VARCHAR(1)|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> I|VARCHAR(3)|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> J|VARCHAR(16777216)|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> K|BINARY(4)|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> L|DATE|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> M|TIME(3)|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> N|TIMESTAMP_NTZ(6)|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> O|TIMESTAMP_TZ(3)|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> P|TIMESTAMP_LTZ(6)|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> Q|VARIANT|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> R|OBJECT|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
--> S|ARRAY|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
CREATE TABLE numbered (a INT IDENTITY, b INT IDENTITY(100, -1), c INT AUTOINCREMENT START WITH 3 INCREMENT BY 2 ORDER,
  d INT PRIMARY KEY, e INT UNIQUE NOT ENFORCED, f INT REFERENCES orders);
--> Table NUMBERED successfully created.
--> notice: AUTOINCREMENT values are unique here, but ORDER does not make them rise in the order of the rows
DESC TABLE numbered;
--> name|type|kind|null?|default|primary key|unique key|check|expression|comment|policy name|privacy domain|schema evolution record|foreign key
--> A|NUMBER(38,0)|COLUMN|Y|IDENTITY START 1 INCREMENT 1 NOORDER|N|N|NULL|NULL|NULL|NULL|NULL|NULL|NULL
--> B|NUMBER(38,0)|COLUMN|Y|IDENTITY START 100 INCREMENT -1 NOORDER|N|N|NULL|NULL|NULL|NULL|NULL|NULL|NULL
--> C|NUMBER(38,0)|COLUMN|Y|IDENTITY START 3 INCREMENT 2 NOORDER|N|N|NULL|NULL|NULL|NULL|NULL|NULL|NULL
--> D|NUMBER(38,0)|COLUMN|N|NULL|Y|N|NULL|NULL|NULL|NULL|NULL|NULL|NULL
--> E|NUMBER(38,0)|COLUMN|Y|NULL|N|Y|NULL|NULL|NULL|NULL|NULL|NULL|NULL
--> F|NUMBER(38,0)|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL|PENSTOCK.PUBLIC.ORDERS
CREATE TABLE dated (due DATE DEFAULT DATEADD(day, 1, CURRENT_DATE)) CLUSTER BY (DATE_TRUNC(month, due));
--> Table DATED successfully created.
-- LIKE takes all but the rows.
CREATE TABLE again LIKE orders;
--> Table AGAIN successfully created.
--reopen
SHOW TABLES LIKE '%r%' IN SCHEMA public;
--> created_on|name|database_name|schema_name|kind|comment|cluster_by|rows|bytes|owner|retention_time|enable_schema_evolution|error_logging|is_iceberg
--> 2025-03-01T12:00:00|EVERY|PENSTOCK|PUBLIC|TABLE|||0|0||0|N|N|N
--> 2025-03-01T12:00:00|NUMBERED|PENSTOCK|PUBLIC|TABLE|||0|0||0|N|N|N
--> 2025-03-01T12:00:00|ORDERS|PENSTOCK|PUBLIC|TRANSIENT|one row an order|LINEAR(to_date(PLACED), depot)|2|815||0|N|N|N
SHOW TABLES LIKE 'again';
--> created_on|name|database_name|schema_name|kind|comment|cluster_by|rows|bytes|owner|retention_time|enable_schema_evolution|error_logging|is_iceberg
--> 2025-03-01T12:00:00|AGAIN|PENSTOCK|PUBLIC|TABLE|one row an order|LINEAR(to_date(PLACED), depot)|0|0||0|N|N|N
DESC TABLE again;
--> name|type|kind|null?|default|primary key|unique key|check|expression|comment|policy name|privacy domain|schema evolution record|foreign key
--> ID|NUMBER(38,0)|COLUMN|N|IDENTITY START 10 INCREMENT 5 NOORDER|Y|N|NULL|NULL|NULL|NULL|NULL|NULL|NULL
--> CODE|VARCHAR(16777216)|COLUMN|N|'n/a'|N|Y|NULL|NULL|the customer's own|NULL|NULL|NULL|NULL
--> DEPOT|VARCHAR(8)|COLUMN|N|UPPER('north')|N|Y|NULL|NULL|NULL|NULL|NULL|NULL|PENSTOCK.PUBLIC.DEPOTS(NAME)
--> PLACED|TIMESTAMP_NTZ(9)|COLUMN|Y|CURRENT_TIMESTAMP()|N|N|NULL|NULL|NULL|NULL|NULL|NULL|NULL
--> Kilos|NUMBER(8,2)|COLUMN|Y|-1|N|N|NULL|NULL|NULL|NULL|NULL|NULL|NULL
-- A replacement that is refused leaves the table alone.
CREATE OR REPLACE TABLE orders (a INT, A INT);
--> error 000603: line 1, column 1: column "A" is given twice
CREATE OR REPLACE TABLE orders (a INT DEFAULT 'x');
--> error 100038: line 1, column 1: column "A": default: cannot load "x" as INT: it is not a number
CREATE OR REPLACE TABLE orders (a INT) ENABLE_SCHEMA_EVOLUTON = TRUE;
--> error 001006: line 1, column 40: there is no option ENABLE_SCHEMA_EVOLUTON here; did you mean ENABLE_SCHEMA_EVOLUTION?
CREATE OR REPLACE TABLE orders (a INT) CLUSTER BY (b);
--> error 000904: line 1, column 1: CLUSTER BY (b) needs column "B"
CREATE OR REPLACE TABLE orders (a INT, PRIMARY KEY (b));
--> error 000904: line 1, column 1: in PRIMARY KEY, there is no column "B"
CREATE OR REPLACE TABLE orders (a INT PRIMARY KEY, b INT PRIMARY KEY);
--> error 002002: line 1, column 1: the table already has a primary key
CREATE OR REPLACE TABLE orders (a INT) STAGE_FILE_FORMAT = (TYPE = CSV SKIP_HEADERS = 1);
--> error 001006: line 1, column 72: there is no option SKIP_HEADERS here; did you mean SKIP_HEADER?
CREATE OR REPLACE TABLE orders (a INT) STAGE_COPY_OPTIONS = (ON_ERROR = 'NEVER');
--> error 001008: line 1, column 62: ON_ERROR is "'NEVER'", and must be ABORT_STATEMENT, CONTINUE, SKIP_FILE, SKIP_FILE_n or 'SKIP_FILE_n%'
CREATE OR REPLACE TEMPORARY TABLE orders (a INT);
--> Table ORDERS successfully created.
SHOW TABLES LIKE 'orders';
--> created_on|name|database_name|schema_name|kind|comment|cluster_by|rows|bytes|owner|retention_time|enable_schema_evolution|error_logging|is_iceberg
--> 2025-03-01T12:00:00|ORDERS|PENSTOCK|PUBLIC|TRANSIENT|one row an order|LINEAR(to_date(PLACED), depot)|2|815||0|N|N|N
--> 2025-03-01T12:00:00|ORDERS|PENSTOCK|PUBLIC|TEMPORARY|||0|0||0|N|N|N
DROP TABLE orders;
--> ORDERS successfully dropped.
CREATE TABLE orders (a INT);
--> error 002002: line 1, column 1: table "ORDERS" already exists
CREATE TABLE IF NOT EXISTS orders (a INT);
--> ORDERS already exists, statement succeeded.
SELECT COUNT(*) FROM orders;
--> COUNT(*)
--> 2
-- TRUNCATE forgets the files too.
TRUNCATE orders;
--> Statement executed successfully.
COPY INTO orders (code) FROM @"in"/a.csv;
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> test://a.csv|LOADED|2|2|1|0|NULL|NULL|NULL|NULL
TRUNCATE TABLE IF EXISTS missing;
--> Statement executed successfully.
TRUNCATE TABLE missing;
--> error 002003: line 1, column 1: table "MISSING" does not exist
CREATE OR REPLACE TABLE orders (a INT) COPY GRANTS WITH TAG (cost = 'low') CHANGE_TRACKING = TRUE ERROR_LOGGING = TRUE;
--> Table ORDERS successfully created.
--> notice: COPY GRANTS has no meaning here, and does nothing
--> notice: TAG has no meaning here, and does nothing
--> notice: CHANGE_TRACKING has no meaning here, and does nothing
SHOW TABLES LIKE 'orders';
--> created_on|name|database_name|schema_name|kind|comment|cluster_by|rows|bytes|owner|retention_time|enable_schema_evolution|error_logging|is_iceberg
--> 2025-03-01T12:00:00|ORDERS|PENSTOCK|PUBLIC|TABLE|||0|0||0|N|Y|N
DROP TABLE orders;
--> ORDERS successfully dropped.
DROP TABLE orders;
--> error 002003: line 1, column 1: table "ORDERS" does not exist
DESC TABLE orders;
--> error 002003: line 1, column 1: table "ORDERS" does not exist
CREATE LOCAL TEMP TABLE scratch (a INT);
--> Table SCRATCH successfully created.
CREATE OR REPLACE TEMPORARY TABLE scratch (b INT);
--> Table SCRATCH successfully created.
-- A table's own format and copy options.
CREATE TABLE piped (a INT, b INT) STAGE_FILE_FORMAT = (TYPE = CSV FIELD_DELIMITER = '|') STAGE_COPY_OPTIONS = (ON_ERROR = CONTINUE);
--> Table PIPED successfully created.
--put %piped p.csv 1|2\nx|3\n
COPY INTO piped;
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> p.csv|PARTIALLY_LOADED|2|1|2|1|cannot load "x" as INT: it is not a number|2|1|"PIPED"["A":1]
SELECT * FROM piped;
--> A|B
--> 1|2
-- Refused
CREATE TABLE t;
--> error 001003: line 1, column 15: syntax error: expected columns in parentheses, LIKE, USING TEMPLATE or AS SELECT, found the end of the statement
CREATE TABLE t ();
--> error 001003: line 1, column 17: syntax error: expected a name, found ")"
CREATE TABLE t (a);
--> error 001003: line 1, column 18: syntax error: expected a type, found ")"
CREATE TABLE t (a LONG);
--> Table T successfully created.
CREATE TABLE t (a GEOGRAPHY);
--> error 000002: line 1, column 19: the type GEOGRAPHY is not supported; keep such values in a VARCHAR or VARIANT column
CREATE TABLE t (a INT DEFAULT s.NEXTVAL);
--> error 000002: line 1, column 31: a sequence's NEXTVAL is not supported; use an AUTOINCREMENT column
CREATE TABLE t (a INT, b INT DEFAULT a);
--> error 000002: line 1, column 38: a default that refers to a column is not supported; work the value out in the COPY's SELECT, or in a view
CREATE TABLE t (a TEXT AUTOINCREMENT);
--> error 000603: line 1, column 1: column "A": AUTOINCREMENT needs an exact number with no default, and a step other than zero
CREATE TABLE t (a INT IDENTITY(0, 0));
--> error 001008: line 1, column 31: the step of AUTOINCREMENT is zero
CREATE TABLE t (a INT IDENTITY(1.5, 1));
--> error 001008: line 1, column 32: AUTOINCREMENT takes whole numbers of 64 bits, not "1.5"
CREATE TABLE t (a TEXT COLLATE 'en-ci');
--> error 000002: line 1, column 24: a collation is not supported; text is compared by its bytes, so use UPPER or ILIKE to ignore case
CREATE TABLE t (a INT CHECK (a > 0));
--> error 000002: line 1, column 23: a CHECK constraint is not supported; leave it out, and check the rows with a query after the load
CREATE TABLE t (a INT, b INT AS (a + 1));
--> error 000002: line 1, column 30: a computed column is not supported; work the value out in the COPY's SELECT, or in a view
CREATE TABLE t (a INT WITH MASKING POLICY hide);
--> error 000002: line 1, column 23: MASKING POLICY is not supported; nothing here hides data from a query, so leave such data out as it is loaded
CREATE TABLE t (a INT) COMMENT = 'a' CLUSTER BY (a) COMMENT = 'b';
--> error 001006: line 1, column 53: the option COMMENT is given twice
CREATE TABLE t CLONE again;
--> error 000002: line 1, column 16: CLONE is not supported; GET_DDL gives the statements that make the object, and INSERT ... SELECT copies a table's rows
CREATE TABLE t LIKE missing;
--> error 002003: line 1, column 1: table "MISSING" does not exist
CREATE OR ALTER TABLE t (a INT);
--> error 000002: line 1, column 1: CREATE OR ALTER TABLE is not supported; use CREATE ... IF NOT EXISTS, and then ALTER

-- A table from a query, which may read the table that it replaces, and leaves it alone by failing.
CREATE SCHEMA filled;
--> Schema FILLED successfully created.
CREATE TABLE t AS SELECT 1 AS a, 'x' AS b, 1.5 AS c, NULL AS d, PARSE_JSON('[1]') AS e;
--> Table T successfully created.
SELECT * FROM t;
--> A|B|C|D|E
--> 1|x|1.5|NULL|[1]
CREATE OR REPLACE TABLE t (n, m) AS SELECT a + 1, b FROM t;
--> Table T successfully created.
CREATE OR REPLACE TABLE t AS SELECT m::INT AS m FROM t;
--> error 100038: line 1, column 1: cannot load "x" as INT: it is not a number
CREATE TABLE IF NOT EXISTS t AS SELECT m::INT AS m FROM t;
--> T already exists, statement succeeded.
CREATE TABLE t AS SELECT 1 AS a;
--> error 002002: line 1, column 1: table "T" already exists
SELECT * FROM t;
--> N|M
--> 2|x
CREATE TABLE typed (a TEXT, b DATE) COMMENT = 'c' AS (SELECT n, '2026-01-02' FROM t);
--> Table TYPED successfully created.
SELECT * FROM typed;
--> A|B
--> 2|2026-01-02
CREATE TABLE u (a, b) AS SELECT 1;
--> error 001789: line 1, column 23: there are 1 values in a row, for 2 columns
CREATE TABLE u AS SELECT 1 AS a, 2 AS a;
--> error 000603: line 1, column 1: column "A" is given twice
SHOW TABLES;
--> created_on|name|database_name|schema_name|kind|comment|cluster_by|rows|bytes|owner|retention_time|enable_schema_evolution|error_logging|is_iceberg
--> 2025-03-01T12:00:00|T|PENSTOCK|FILLED|TABLE|||1|330||0|N|N|N
--> 2025-03-01T12:00:00|TYPED|PENSTOCK|FILLED|TABLE|c||1|324||0|N|N|N
