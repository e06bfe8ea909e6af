CREATE TABLE t (id INT, name TEXT);
--> Table T successfully created.
--put in a.csv 1,one\n2,\n
COPY INTO t FROM @"in";
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> test://a.csv|LOADED|2|2|1|0|NULL|NULL|NULL|NULL
-- A view's names resolve in its own schema, whichever is current.
CREATE SCHEMA other;
--> Schema OTHER successfully created.
CREATE TABLE t (different INT);
--> Table T successfully created.
CREATE SECURE VIEW public.v (n COMMENT 'twice the id', "Its, Name") COMMENT = 'doubles' AS SELECT id * 2, name FROM t;
--> View V successfully created.
--> notice: SECURE hides nothing here, since there are no roles
SELECT * FROM public.v;
--> N|Its, Name
--> 2|one
--> 4|NULL
CREATE VIEW w AS (SELECT n FROM public.v WHERE n > 2);
--> View W successfully created.
COMMENT ON VIEW w IS 'the large ones';
--> Statement executed successfully.
--reopen
SELECT * FROM other.w;
--> N
--> 4
SHOW VIEWS IN DATABASE;
--> created_on|name|reserved|database_name|schema_name|owner|comment|text|is_secure|is_materialized
--> 2025-03-01T12:00:00|W||PENSTOCK|OTHER||the large ones|CREATE VIEW "W" AS (SELECT n FROM public.v WHERE n > 2)|false|false
--> 2025-03-01T12:00:00|V||PENSTOCK|PUBLIC||doubles|CREATE VIEW "V" ("N", "Its, Name") AS SELECT id * 2, name FROM t|true|false
DESC VIEW v;
--> name|type|kind|null?|default|primary key|unique key|check|expression|comment|policy name|privacy domain|schema evolution record
--> N|NUMBER(38,0)|COLUMN|Y|NULL|N|N|NULL|NULL|twice the id|NULL|NULL|NULL
--> Its, Name|VARCHAR(16777216)|COLUMN|Y|NULL|N|N|NULL|NULL|NULL|NULL|NULL|NULL
DESC SCHEMA other;
--> created_on|name|kind
--> 2025-03-01T12:00:00|W|VIEW
--> 2025-03-01T12:00:00|T|TABLE
-- Tables and views share their names.
CREATE OR REPLACE VIEW t AS SELECT 1 AS a;
--> error 002002: line 1, column 1: table "T" already exists
CREATE OR REPLACE TABLE v (a INT);
--> error 002002: line 1, column 1: view "V" already exists
ALTER TABLE t RENAME TO v;
--> error 002002: line 1, column 1: view "V" already exists
ALTER VIEW v RENAME TO t;
--> error 002002: line 1, column 1: table "T" already exists
DROP TABLE v;
--> error 002003: line 1, column 1: table "V" does not exist
DROP VIEW t;
--> error 002003: line 1, column 1: view "T" does not exist
-- A view is checked as it is made.
CREATE OR REPLACE VIEW v AS SELECT nam FROM t;
--> error 000904: line 1, column 36: there is no column "NAM"; did you mean NAME?
CREATE OR REPLACE VIEW v AS SELECT * FROM missing;
--> error 002003: line 1, column 43: table or view "MISSING" does not exist
CREATE OR REPLACE VIEW v (a) AS SELECT * FROM t;
--> error 001789: line 1, column 1: the view must name all 2 columns of its query, not 1
CREATE OR REPLACE VIEW v AS SELECT id, id FROM t;
--> error 000904: line 1, column 1: in the view, column "ID" is given twice
CREATE VIEW nowhere.v AS SELECT 1 AS a;
--> error 002003: line 1, column 1: schema "PENSTOCK.NOWHERE" does not exist
CREATE VIEW v AS SELECT 1 AS a;
--> error 002002: line 1, column 1: view "V" already exists
CREATE VIEW IF NOT EXISTS v AS SELECT 1 AS a;
--> V already exists, statement succeeded.
SELECT COUNT(*) FROM v;
--> COUNT(*)
--> 2
CREATE OR REPLACE VIEW v AS SELECT 7 AS n;
--> View V successfully created.
SELECT * FROM other.w;
--> N
--> 7
ALTER VIEW other.w RENAME TO w;
--> Statement executed successfully.
ALTER VIEW w UNSET COMMENT;
--> Statement executed successfully.
SHOW VIEWS LIKE 'w';
--> created_on|name|reserved|database_name|schema_name|owner|comment|text|is_secure|is_materialized
--> 2025-03-01T12:00:00|W||PENSTOCK|PUBLIC|||CREATE VIEW "W" AS (SELECT n FROM public.v WHERE n > 2)|false|false
DROP VIEW v;
--> V successfully dropped.
DESC VIEW w;
--> error 002003: line 1, column 1: in view "W": line 1, column 16: table or view "V" does not exist
DESC VIEW v;
--> error 002003: line 1, column 1: view "V" does not exist
DROP VIEW IF EXISTS v;
--> Drop statement executed successfully (V already dropped).
CREATE MATERIALIZED VIEW m AS SELECT * FROM t;
--> error 000002: line 1, column 8: CREATE MATERIALIZED VIEW is not supported; use a plain view, or run CREATE OR REPLACE TABLE ... AS SELECT after each load
CREATE TEMPORARY VIEW m AS SELECT * FROM t;
--> error 000002: line 1, column 1: CREATE TEMPORARY VIEW is not supported; leave out the word after CREATE, and DROP the object when it is no longer needed
-- A database takes everything in it along.
CREATE DATABASE d;
--> Database D successfully created.
CREATE TABLE t (a INT);
--> Table T successfully created.
CREATE VIEW v AS SELECT * FROM t;
--> View V successfully created.
CREATE FILE FORMAT f;
--> File format F successfully created.
CREATE STAGE s FILE_FORMAT = f;
--> Stage area S successfully created.
COMMENT ON DATABASE d IS 'short-lived';
--> Statement executed successfully.
ALTER SCHEMA public SET COMMENT = 'so is this';
--> Statement executed successfully.
SHOW DATABASES LIKE 'd';
--> created_on|name|is_default|is_current|origin|owner|comment|options|retention_time|kind
--> 2025-03-01T12:00:00|D|N|Y|||short-lived||0|STANDARD
SHOW SCHEMAS;
--> created_on|name|is_default|is_current|database_name|owner|comment|options|retention_time
--> 2025-03-01T12:00:00|PUBLIC|N|Y|D||so is this||0
ALTER DATABASE d RENAME TO e;
--> error 000002: line 1, column 18: ALTER ... RENAME TO for "D" is not supported; create it under the new name, and move its tables with ALTER TABLE ... RENAME TO
DROP DATABASE d;
--> D successfully dropped.
SHOW VIEWS IN ACCOUNT;
--> created_on|name|reserved|database_name|schema_name|owner|comment|text|is_secure|is_materialized
--> 2025-03-01T12:00:00|W||PENSTOCK|PUBLIC|||CREATE VIEW "W" AS (SELECT n FROM public.v WHERE n > 2)|false|false
SHOW FILE FORMATS IN ACCOUNT;
--> created_on|name|database_name|schema_name|type|owner|comment|format_options|owner_role_type
