SELECT TO_BOOLEAN('yes') a, TO_BOOLEAN(0) b, TRY_TO_BOOLEAN('x') c, TO_DOUBLE('1e3') d, TRY_TO_DOUBLE('x') e, TO_DOUBLE('$1.5', '$9.9') f, TO_DOUBLE(NULL) g;
--> A|B|C|D|E|F|G
--> true|false|NULL|1000|NULL|1.5|NULL
SELECT TO_BOOLEAN('x');
--> TO_BOOLEAN('X')
--> error 100037: cannot load "x" as BOOLEAN: write true, t, yes, y, on or 1, or false, f, no, n, off or 0
SELECT TO_NUMBER('1.5') a, TO_DECIMAL('1.25', 5, 1) b, TO_NUMERIC(12.5, 2) c, TRY_TO_NUMBER('x') d, TRY_TO_DECIMAL('100', 2) e, TRY_TO_NUMERIC(NULL) f;
--> A|B|C|D|E|F
--> 2|1.3|13|NULL|NULL|NULL
SELECT TO_NUMBER('$1,234.5', '$9,999.99', 10, 2) a, TO_NUMBER('-$5', '$9,999.99') b, TO_NUMBER('12-', '99MI') c, TO_NUMBER('ff', 'XX') d,
  TO_NUMBER('12.5%', '99.9%', 4, 3) e, TO_NUMBER('1234', '9G999') f, TO_NUMBER('.05', '9D99', 3, 2) g, TO_NUMBER('7', 'TM9') h;
--> A|B|C|D|E|F|G|H
--> 1234.50|-5|-12|255|0.125|1234|0.05|7
SELECT TRY_TO_NUMBER($1, '$9,999.99', 10, 2) a FROM VALUES ('1'), ('$12,34'), ('$12345'), ('$1.234'), ('$'), (''), ('$-1'), ('$1e1'), ('$,123');
--> A
--> NULL
--> NULL
--> NULL
--> NULL
--> NULL
--> NULL
--> NULL
--> NULL
--> NULL
SELECT TO_NUMBER('1.5', '99');
--> TO_NUMBER('1.5', '99')
--> error 100038: "1.5" is not a number in the format "99"
SELECT TO_NUMBER('100', 2);
--> TO_NUMBER('100', 2)
--> error 100039: cannot load "100" as NUMBER(2,0): once rounded, it has more than 2 digits before the point; widen the column
SELECT TO_NUMBER('1', 39);
--> error 100103: line 1, column 8: TO_NUMBER: the precision must be from 1 to 38, and is 39
SELECT TO_NUMBER('1', 5, 2, 1);
--> error 001044: line 1, column 8: TO_NUMBER: of four arguments the second must be a format
SELECT TO_NUMBER('1', '9.9EEEE');
--> error 000002: line 1, column 8: TO_NUMBER: the number format "9.9EEEE" is not supported: it may have FM, a sign as S or MI, $, digits as 9, 0 or X, commas, a point and %
SELECT TO_DECFLOAT('1');
--> error 000002: line 1, column 8: TO_DECFLOAT: the type DECFLOAT is not supported; TO_NUMBER keeps 38 exact digits, and TO_DOUBLE takes any exponent
SELECT TO_CHAR(TO_BINARY('0aFF')) a, TO_CHAR(TO_BINARY('é', 'UTF-8'), 'BASE64') b, TO_VARCHAR(TO_BINARY('w6k=', 'BASE64'), 'utf-8') c, TRY_TO_BINARY('x') d;
--> A|B|C|D
--> 0AFF|w6k=|é|NULL
SELECT TO_BINARY('a', 'OCTAL');
--> error 001044: line 1, column 8: BinaryFormat "OCTAL": it must be HEX, BASE64 or UTF8
SELECT TO_CHAR(X'ff', 'UTF8');
--> TO_CHAR(X'FF', 'UTF8')
--> error 100144: "\xff" is not valid UTF-8
SELECT TO_VARIANT('[1]') a, TO_VARIANT(NULL) b, TO_ARRAY(1) c, TO_ARRAY([1]) d, TO_ARRAY(PARSE_JSON('null')) e, TO_OBJECT(PARSE_JSON('{"a":1}')) f;
--> A|B|C|D|E|F
--> "[1]"|NULL|[1]|[1]|NULL|{"a":1}
SELECT TO_OBJECT(PARSE_JSON('1'));
--> TO_OBJECT(PARSE_JSON('1'))
--> error 100071: cannot load "1" as OBJECT: it is another kind of JSON value; VARIANT holds any kind

-- Dates and times.
SELECT TO_DATE('2024-02-29') a, DATE('01/02/2024', 'DD/MM/YYYY') b, TO_DATE(20240131, 'YYYYMMDD') c, TRY_TO_DATE('2023-02-29') d, TO_DATE(NULL) e,
  TO_DATE(TIMESTAMP '2024-01-02 03:04:05') f, TRY_TO_DATE('2024-01-02', 'DD/MM/YYYY') g;
--> A|B|C|D|E|F|G
--> 2024-02-29|2024-02-01|2024-01-31|NULL|NULL|2024-01-02|NULL
SELECT TO_DATE('2024-01-02', 'DD/MM/YYYY');
--> TO_DATE('2024-01-02', 'DD/MM/YYYY')
--> error 100097: cannot load "2024-01-02" as DATE: it does not fit DateFormat "DD/MM/YYYY"
SELECT TO_DATE('1', 'DD DD');
--> error 001044: line 1, column 8: DateFormat "DD DD": DD and DD both give the day; minutes are MI, and literal letters go in double quotes
SELECT TO_DATE('1', $1) FROM VALUES ('DD');
--> error 001044: line 1, column 8: TO_DATE: argument 2 must be a constant VARCHAR
SELECT TO_DATE(CURRENT_DATE, 'YYYY');
--> error 001044: line 1, column 8: TO_DATE: a format is for reading text, and the value is DATE; TO_CHAR writes by one
SELECT TO_TIME('13:30:05') a, TIME('1.30 PM', 'HH12.MI AM') b, TRY_TO_TIME('25:00') c;
--> A|B|C
--> 13:30:05.000000|13:30:00.000000|NULL
SELECT TO_TIMESTAMP('2024-01-02 03:04:05') a, TO_TIMESTAMP_NTZ('02.01.2024 03', 'DD.MM.YYYY HH24') b, TO_TIMESTAMP_TZ('2024-01-02 03:00 +0200') c,
  TO_TIMESTAMP_LTZ('2024-01-02') d;
--> A|B|C|D
--> 2024-01-02T03:04:05|2024-01-02T03:00:00|2024-01-02T01:00:00|2024-01-02T00:00:00
SELECT TO_TIMESTAMP(1700000000) a, TO_TIMESTAMP(1700000000123, 3) b, TO_TIMESTAMP_TZ(1700000000123456789, 9) c, TO_TIMESTAMP('1700000000123') d,
  TO_TIMESTAMP(-1.5, 0) e, TO_TIMESTAMP(PARSE_JSON('1000'), 3) f;
--> A|B|C|D|E|F
--> 2023-11-14T22:13:20|2023-11-14T22:13:20.123|2023-11-14T22:13:20.123456|2023-11-14T22:13:20.123|1969-12-31T23:59:58.5|1970-01-01T00:00:01
SELECT TRY_TO_TIMESTAMP('x') a, TRY_TO_TIMESTAMP_NTZ('x', 'YYYY') b, TRY_TO_TIMESTAMP_LTZ(1700000000123, 0) c, TRY_TO_TIMESTAMP_TZ('x', 3) d;
--> A|B|C|D
--> NULL|NULL|NULL|NULL
SELECT TO_TIMESTAMP(1700000000123, 0);
--> TO_TIMESTAMP(1700000000123, 0)
--> error 100046: the result is outside the years 1 to 9999
SELECT TO_TIMESTAMP(1, 10);
--> error 100103: line 1, column 8: TO_TIMESTAMP: the scale must be from 0 to 9, and is 10
SELECT TO_TIMESTAMP_NTZ(18446744073710);
--> TO_TIMESTAMP_NTZ(18446744073710)
--> error 100035: as seconds since 1970, 18446744073710 is out of range; TO_TIMESTAMP takes a scale for other units

-- Writing by a format.
SELECT TO_CHAR(1.50) a, TO_VARCHAR(DATE '2024-01-31') b, TO_CHAR(NULL, '9') c, TO_CHAR(DATE '2024-01-31', NULL) d;
--> A|B|C|D
--> 1.50|2024-01-31|NULL|NULL
SELECT TO_CHAR(TIMESTAMP '2024-01-31 13:04:05.678', $1) a
FROM VALUES ('YYYY/MM/DD"T"HH24:MI:SS.FF3'), ('Dy,  DD Mon YY'), ('MMMM HH12 AM'), ('YYYY-MM/YYYY');
--> A
--> 2024/01/31T13:04:05.678
--> Wed,  31 Jan 24
--> January 01 PM
--> 2024-01/2024
SELECT TO_CHAR(TIME '13:04:05', 'HH24MI') a, TO_CHAR('2024-01-01 00:00 +0100'::TIMESTAMP_TZ, 'HH24 TZH:TZM') b;
--> A|B
--> 1304|00 +01:00
SELECT '[' || TO_CHAR($1, '$9,999.00') || ']' a, '[' || TO_CHAR($1, '0000.99') || ']' b, '[' || TO_CHAR($1, 'FM9,999.0') || ']' c,
  '[' || TO_CHAR($1, '9999S') || ']' d FROM VALUES (1234.5), (-12.391), (0), (99999);
--> A|B|C|D
--> [ $1,234.50]|[ 1234.5 ]|[1,234.5]|[1235+]
--> [   -$12.39]|[-0012.39]|[-12.4]|[  12-]
--> [     $0.00]|[ 0000.  ]|[0.0]|[   0+]
--> [ $#,###.##]|[ ####.##]|[#,###.#]|[####+]
SELECT TO_CHAR(255, '0XXX') a, TO_CHAR(255, 'xx') b, TO_CHAR(0.256e0, 'FM99.0%') c, TO_CHAR('inf'::FLOAT, '9') d, TO_CHAR(1.5, 'TM9') e;
--> A|B|C|D|E
--> 00FF|ff|25.6%|inf|1.5
SELECT TO_CHAR('a', '9');
--> error 001044: line 1, column 8: TO_CHAR: a format is for a number, a date, a time or BINARY, and the value is VARCHAR; cast it first
SELECT TO_CHAR(CURRENT_DATE, '"a');
--> error 100103: line 1, column 8: TO_CHAR: the format "\"a" has a double quote that is not closed

-- A cast follows the file format, and TO_DATE does not.
CREATE STAGE s;
--> Stage area S successfully created.
--put s a.csv 01/02/2024
CREATE TABLE t (a DATE, b DATE, c DATE);
--> Table T successfully created.
COPY INTO t FROM (SELECT $1::DATE, TO_DATE($1), TO_DATE($1, 'DD/MM/YYYY') FROM @s) FILE_FORMAT = (TYPE = CSV DATE_FORMAT = 'DD/MM/YYYY');
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> s/a.csv|LOADED|1|1|1|0|NULL|NULL|NULL|NULL
SELECT * FROM t;
--> A|B|C
--> 2024-02-01|2024-01-02|2024-02-01
SELECT TRY_TO_DECFLOAT('1');
--> error 000002: line 1, column 8: TRY_TO_DECFLOAT: the type DECFLOAT is not supported; TO_NUMBER keeps 38 exact digits, and TO_DOUBLE takes any exponent
SELECT TRY_TO_DECIMAL('- 0.1', '99.9', 9, 5) a, TO_NUMBER('12 -', '99MI') b, TRY_TO_NUMBER('1 2', '999') c;
--> A|B|C
--> -0.10000|-12|NULL
SELECT TO_CHAR(-12, '0XXX') a, TO_CHAR(-12, 'S0XXX') b, TO_CHAR(-128, 'XX') c, TO_CHAR(-129, 'XX') d;
--> A|B|C|D
--> FFF4|-000C|80|##
SELECT TRY_TO_BOOLEAN('inf'::FLOAT) a, TO_BOOLEAN(0.5e0) b;
--> A|B
--> NULL|true
SELECT TO_BOOLEAN('NaN'::FLOAT) a;
--> A
--> error 100037: the FLOAT NaN is neither true nor false
-- A JSON number with a fraction is seconds since 1970.
SELECT PARSE_JSON($1)::TIMESTAMP a FROM VALUES ('1700000000.5'), ('1.70000000025E9'), ('-1.5'), ('1700000000500');
--> A
--> 2023-11-14T22:13:20.5
--> 2023-11-14T22:13:20.25
--> 1969-12-31T23:59:58.5
--> 2023-11-14T22:13:20.5
SELECT TRY_TO_TIMESTAMP(PARSE_JSON('1e400')) a, TRY_TO_TIMESTAMP('1700000000.5') b, TO_TIMESTAMP(PARSE_JSON('20240131.10'), 'YYYYMMDD.HH24') c;
--> A|B|C
--> NULL|NULL|2024-01-31T10:00:00
CREATE TABLE epochs (ts TIMESTAMP);
--> Table EPOCHS successfully created.
CREATE STAGE epochs FILE_FORMAT = (TYPE = JSON);
--> Stage area EPOCHS successfully created.
--put epochs a.json {"ts":1700000000.5}\n{"ts":1.70000000125E9}\n{"ts":46053.5}\n
COPY INTO epochs FROM @epochs MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE ON_ERROR = CONTINUE;
--> file|status|rows_parsed|rows_loaded|error_limit|errors_seen|first_error|first_error_line|first_error_character|first_error_column_name
--> epochs/a.json|PARTIALLY_LOADED|3|2|3|1|cannot load "46053.5" as TIMESTAMP_NTZ: write it like 2024-01-31 13:45:00, or set TIMESTAMP_FORMAT to its layout, such as DD.MM.YYYY HH24:MI|3|7|"EPOCHS"["TS":1]
SELECT ts FROM epochs ORDER BY ts;
--> TS
--> 2023-11-14T22:13:20.5
--> 2023-11-14T22:13:21.25
