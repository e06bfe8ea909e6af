-- A TIMESTAMP_TZ keeps each value's offset, and its date and hour are local to that.
CREATE TABLE z (id INT, at TIMESTAMP_TZ);
--> Table Z successfully created.
INSERT INTO z VALUES (1, '2026-01-31 23:30:00 -08:00'), (2, '2026-02-01 13:00:00 +05:30'), (3, '2026-02-01 07:00:00Z'), (4, NULL);
--> number of rows inserted
--> 4
SELECT id, at::VARCHAR text, at::DATE day, HOUR(at) hour, at::TIME clock, at::TIMESTAMP_NTZ wall, DATE_PART(tzm, at) tzm FROM z ORDER BY at, id;
--> ID|TEXT|DAY|HOUR|CLOCK|WALL|TZM
--> 3|2026-02-01 07:00:00.000 Z|2026-02-01|7|07:00:00.000000|2026-02-01T07:00:00|0
--> 1|2026-01-31 23:30:00.000 -0800|2026-01-31|23|23:30:00.000000|2026-01-31T23:30:00|0
--> 2|2026-02-01 13:00:00.000 +0530|2026-02-01|13|13:00:00.000000|2026-02-01T13:00:00|30
--> 4|NULL|NULL|NULL|NULL|NULL|NULL
SELECT DATE_TRUNC(day, at)::VARCHAR start, DATEADD(month, 1, at)::VARCHAR later, TO_CHAR(at, 'DD HH24 TZH:TZM') shown, TO_VARIANT(at) v FROM z WHERE id = 1;
--> START|LATER|SHOWN|V
--> 2026-01-31 00:00:00.000 -0800|2026-02-28 23:30:00.000 -0800|31 23 -08:00|"2026-01-31 23:30:00.000 -0800"

-- Values are compared as instants.
SELECT COUNT(DISTINCT at) instants, COUNT(DISTINCT HASH(at)) hashes, MIN(at)::VARCHAR first FROM z WHERE at IS NOT NULL;
--> INSTANTS|HASHES|FIRST
--> 2|2|2026-02-01 07:00:00.000 Z
SELECT id FROM z WHERE at = '2026-02-01 07:30:00Z' ORDER BY id;
--> ID
--> 1
--> 2

-- Text with no offset takes the session's. A TIMESTAMP_LTZ keeps none.
ALTER SESSION SET TIMEZONE = 'Europe/Berlin';
--> Statement executed successfully.
SELECT '2026-07-01 12:00'::TIMESTAMP_TZ::VARCHAR summer, at::VARCHAR own, at::TIMESTAMP_LTZ::VARCHAR ltz,
  at::TIMESTAMP_LTZ::TIMESTAMP_TZ::VARCHAR back FROM z WHERE id = 1;
--> SUMMER|OWN|LTZ|BACK
--> 2026-07-01 12:00:00.000 +0200|2026-01-31 23:30:00.000 -0800|2026-02-01 08:30:00.000 +0100|2026-02-01 08:30:00.000 +0100
SELECT CONVERT_TIMEZONE($1, '2026-01-01 00:00:00.000000001Z')::VARCHAR there FROM VALUES ('Asia/Kathmandu'), ('America/Lima');
--> THERE
--> 2026-01-01 05:45:00.000000001 +0545
--> 2025-12-31 19:00:00.000000001 -0500
SELECT TO_TIMESTAMP_TZ(1700000000)::VARCHAR a, TO_TIMESTAMP_TZ(1700000000000, 3)::VARCHAR b, '1700000000'::TIMESTAMP_TZ::VARCHAR c;
--> A|B|C
--> 2023-11-14 23:13:20.000 +0100|2023-11-14 23:13:20.000 +0100|2023-11-14 23:13:20.000 +0100
ALTER SESSION SET TIMEZONE = 'UTC';
--> Statement executed successfully.

-- A precision of 7 to 9 keeps its digits, up to the year 9999. With none, a type has 6.
CREATE TABLE n (nine TIMESTAMP_NTZ(9), seven TIMESTAMP_LTZ(7), clock TIME(9), bare TIMESTAMP);
--> Table N successfully created.
INSERT INTO n SELECT $1, $1, SUBSTR($1, 12), $1 FROM VALUES
  ('9999-12-31 23:59:59.999999999'), ('1969-12-31 23:59:59.000000002'), ('1969-12-31 23:59:59.000000001'), ('0001-01-01 00:00:00.123456789');
--> number of rows inserted
--> 4
SELECT nine::VARCHAR a, seven::VARCHAR b, clock::VARCHAR c, bare::VARCHAR d FROM n ORDER BY nine;
--> A|B|C|D
--> 0001-01-01 00:00:00.123456789|0001-01-01 00:00:00.123456700 Z|00:00:00.123456789|0001-01-01 00:00:00.123456
--> 1969-12-31 23:59:59.000000001|1969-12-31 23:59:59.000 Z|23:59:59.000000001|1969-12-31 23:59:59.000
--> 1969-12-31 23:59:59.000000002|1969-12-31 23:59:59.000 Z|23:59:59.000000002|1969-12-31 23:59:59.000
--> 9999-12-31 23:59:59.999999999|9999-12-31 23:59:59.999999900 Z|23:59:59.999999999|9999-12-31 23:59:59.999999
SELECT COUNT(DISTINCT nine) a, COUNT(DISTINCT seven) b, COUNT(DISTINCT clock) c, COUNT(DISTINCT HASH(nine)) d, MAX(clock)::VARCHAR e FROM n;
--> A|B|C|D|E
--> 4|3|4|4|23:59:59.999999999
SELECT COUNT_IF(nine = '1969-12-31 23:59:59.000000001') a, COUNT_IF(nine IN ('1969-12-31 23:59:59.000000002', '2000-01-01')) b,
  COUNT_IF(nine > bare) c, COUNT_IF(nine = seven) d FROM n;
--> A|B|C|D
--> 1|1|4|0
SELECT DATEADD(ns, -2, nine)::VARCHAR a, DATEADD(hour, 1, nine)::VARCHAR b, DATEDIFF(ns, bare, nine) c, DATE_PART(epoch_nanosecond, nine) d,
  DATE_TRUNC(us, nine)::VARCHAR e, TO_CHAR(nine, 'FF9') f FROM n WHERE DATE_PART(ns, nine) = 1;
--> A|B|C|D|E|F
--> 1969-12-31 23:59:58.999999999|1970-01-01 00:59:59.000000001|1|-999999999|1969-12-31 23:59:59.000|000000001
SELECT TO_TIMESTAMP(1700000000123456789, 9)::VARCHAR a, TO_TIMESTAMP(-0.000000001)::VARCHAR b, TO_TIME('10:00:00.123456789')::VARCHAR c,
  (TIMESTAMP '2026-01-01 10:00:00.123456789')::VARCHAR d;
--> A|B|C|D
--> 2023-11-14 22:13:20.123456789|1969-12-31 23:59:59.999999999|10:00:00.123456789|2026-01-01 10:00:00.123456789
SELECT DATEDIFF(ns, MIN(nine), MAX(nine)) FROM n;
--> DATEDIFF(NS, MIN(NINE), MAX(NINE))
--> error 100046: the difference is too many nanoseconds for an INT

-- So do defaults, in the rows that a table has and in new rows.
ALTER TABLE z ADD COLUMN due TIMESTAMP_TZ(9) DEFAULT '2026-03-01 09:00:00.000000007 +09:00';
--> Statement executed successfully.
INSERT INTO z (id) VALUES (5);
--> number of rows inserted
--> 1
SELECT id, due::VARCHAR due FROM z WHERE id > 3;
--> ID|DUE
--> 4|2026-03-01 09:00:00.000000007 +0900
--> 5|2026-03-01 09:00:00.000000007 +0900

-- An Exact column refuses what an assignment would change. A cast asks for the change.
CREATE TABLE e (day DATE EXACT, wall TIMESTAMP_NTZ EXACT, clock TIME EXACT, f FLOAT EXACT, n NUMBER(5,2) EXACT, b BOOLEAN EXACT);
--> Table E successfully created.
--> notice: EXACT works here, but not in Snowflake
INSERT INTO e (day) VALUES ('2026-01-02 13:45:00');
--> error 100040: line 1, column 29: column "DAY": cannot load "2026-01-02 13:45:00" as DATE: its time of day would be dropped, and the column is Exact, as every inferred column is; cast the value, or declare the column yourself
INSERT INTO e (wall) SELECT at FROM z;
--> error 100035: line 1, column 1: column "WALL": cannot load "2026-01-31 23:30:00.000 -0800" as TIMESTAMP_NTZ: its offset from UTC would be dropped, and the column is Exact, as every inferred column is; cast the value, or declare the column yourself
INSERT INTO e (wall) SELECT nine FROM n;
--> error 100035: line 1, column 1: column "WALL": cannot load "9999-12-31 23:59:59.999999999" as TIMESTAMP_NTZ: its fraction of a second would be cut to 6 digits, and the column is Exact, as every inferred column is; cast the value, or declare the column yourself
INSERT INTO e (clock) SELECT bare FROM n;
--> error 100071: line 1, column 1: column "CLOCK": TIME would change the value "9999-12-31 23:59:59.999999", and the column is Exact, as every inferred column is; cast the value
INSERT INTO e (f) VALUES (9007199254740993);
--> error 100039: line 1, column 27: column "F": cannot load "9007199254740993" as FLOAT: a FLOAT cannot hold all its digits, and the column is Exact, as every inferred column is; cast the value, or declare the column yourself
INSERT INTO e (n) SELECT 1.005;
--> error 100039: line 1, column 1: column "N": cannot load "1.005" as NUMBER(5,2): its fraction would be rounded to 2 digits, and the column is Exact, as every inferred column is; cast the value, or declare the column yourself
INSERT INTO e (n) VALUES ('007');
--> error 100039: line 1, column 27: column "N": cannot load "007" as NUMBER(5,2): its leading zeros or plus sign would be dropped, and the column is Exact, as every inferred column is; cast the value, or declare the column yourself
INSERT INTO e (b) VALUES (2);
--> error 100071: line 1, column 27: column "B": BOOLEAN would change the value "2", and the column is Exact, as every inferred column is; cast the value
INSERT INTO e SELECT at::DATE, at::TIMESTAMP_NTZ, at::TIME, 0.1, 1.500, 1 FROM z WHERE id = 1;
--> number of rows inserted
--> 1
SELECT * FROM e;
--> DAY|WALL|CLOCK|F|N|B
--> 2026-01-31|2026-01-31T23:30:00|23:30:00.000000|0.1|1.50|true

-- A statement reads any integer as time since 1970, as Snowflake does, unless it says otherwise.
CREATE TABLE days (day DATE);
--> Table DAYS successfully created.
--put %days a.csv 20240115\n
COPY INTO days;
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> a.csv|LOADED|1|1|1|0|NULL|NULL|NULL|NULL
--> notice: file "a.csv": values were rounded or cut to fit their type in: "DAY"
COPY INTO days FORCE = TRUE ANY_EPOCH = FALSE;
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> a.csv|LOADED|1|1|1|0|NULL|NULL|NULL|NULL
--> notice: ANY_EPOCH works here, but not in Snowflake
SELECT * FROM days;
--> DAY
--> 1970-08-23
--> 2024-01-15

-- YYYY takes four digits.
SELECT TO_DATE('01/02/26', 'MM/DD/YYYY');
--> TO_DATE('01/02/26', 'MM/DD/YYYY')
--> error 100097: cannot load "01/02/26" as DATE: it does not fit DateFormat "MM/DD/YYYY", whose year has four digits; YY reads a year of two digits as 1970 to 2069
